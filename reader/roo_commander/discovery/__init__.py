"""Find every skill, and give each a unique name.

Start at `catalogue.discover`. `locations` and `claude_code` give the places to search, and `walk`
finds the skills in each. `own` tells downloads from the user's own skills, and `lists` stars and
hides them. Only the walk is cached, by `disk`: once for each place, whichever project asks.
`lookup` finds the skill that a user means by a name, or says why there is none.
"""
