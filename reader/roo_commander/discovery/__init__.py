"""Find every skill, and give each a name of its own.

`locations` gives the search path, `walk` the skill folders in each place, and `scan` what their
files say and which are `copies`. `catalogue` gives them `names`, and `lookup` finds the one that a
user means. `passed_over` explains each SKILL.md that the walk did not reach.
"""
