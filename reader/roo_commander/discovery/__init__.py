"""Find every skill, and give each a name of its own.

`locations` gives the search path, `walk` the skill folders in each place, and `survey` what their
files say and which are `copies`. `scan` keeps that until something on `disk` changes. `catalogue`
gives the skills `names`, and `lookup` finds the one that a user means. `passed_over` explains each
SKILL.md that the walk did not reach.
"""
