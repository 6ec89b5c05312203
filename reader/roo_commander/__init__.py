"""List, search and read Agent Skills.

Data flows one way: `places` and `walk` find folders, `parse` reads each, `catalogue` names them,
and `search`, `index` or `reading` answer. `cli` and `mcp` are the two doors.

An agent starts this program for every page it reads, so start-up time is a feature. A warm `read`,
`list` or plain `search` imports none of re, json, argparse, typing, pathlib or yaml, which
together cost more than the interpreter does. That is why some imports sit inside functions.
"""

__version__ = "10.0.0"
