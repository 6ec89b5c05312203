"""Find every skill, and give each a unique name.

Start at `catalogue.discover`. It returns its cached result until something on disk changes. Then
`survey` builds a new one: `locations` gives the search path, `walk` finds the skill folders,
`copies` and `own` mark the copies and the user's own skills, and `names` names them.
`lookup` finds the skill that a user means by a name.
"""
