"""List, search and read Agent Skills. Only `cli.main` is public.

An agent starts this program for every page that it reads. So YAML, SQLite and other slow imports
sit inside the functions that need them.
"""

__version__ = "11.0.0"
