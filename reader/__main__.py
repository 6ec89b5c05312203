"""The zipapp's entry point. Any Python can run this file, so an old one gets a plain message."""

import gc
import os
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("Roo Commander needs Python 3.9 or later, and this is " + sys.version.split()[0] + ".")

sys.path[0] = os.path.join(os.path.dirname(os.path.abspath(__file__)), "site-packages")

from roo_commander.support.importer import ArchiveImporter  # noqa: E402

# Each run is short. Collecting garbage as usual, and at exit, would make a `read` 15% slower.
gc.set_threshold(100000)

with ArchiveImporter():
    from roo_commander.cli import main

    status = main()
os._exit(status)
