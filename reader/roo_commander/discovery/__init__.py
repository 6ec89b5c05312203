"""Find every skill, and give each a name of its own.

`locations` gives the search path, `walk` the skill folders in each place, and `scan` what their
files say. `catalogue` names them, and `lookup` finds the one that a user means.
"""
