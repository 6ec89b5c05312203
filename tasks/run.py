"""What Copier runs, in the project's folder, with nothing but Copier's own packages."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reader"))

from roo_commander_tasks.hooks import main

sys.exit(main())
