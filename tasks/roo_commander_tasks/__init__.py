"""Install, upgrade and remove Roo Commander in a project. None of this goes into the zipapp."""

from pathlib import Path

# The template: bundled in a wheel, or else the repository that this file lies in.
BUNDLE = Path(__file__).resolve().parent / "bundle"
SOURCE = BUNDLE if BUNDLE.is_dir() else Path(__file__).resolve().parents[2]
