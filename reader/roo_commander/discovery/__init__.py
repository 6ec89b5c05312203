"""Find every skill, and give each a name of its own.

`catalogue` is the way in. Once something on `disk` has changed, `survey` makes it afresh: it takes
the search path from `locations`, has `walk` find the skill folders, marks `copies` and the user's
`own` skills, and gives out `names`. `lookup` finds the skill that a user means by a name.
"""
