"""The files that the reader writes: the index, and what a host needs beside it.

`index` words the index, `places` knows where the files lie, `plan` writes them, and `privacy` keeps
the personal ones out of git. `freshness` does all that as a side effect of any answer.
"""
