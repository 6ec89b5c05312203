"""Where the bundled template came from, so that plain `copier update` can carry on from there."""

import json
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from . import SOURCE

REPOSITORY = "gh:jezweb/roo-commander"


def origin(template: str = "") -> dict[str, str]:
    """Copier's `_src_path` and `_commit`. Nothing is needed where SOURCE is the repository."""
    if not (SOURCE / "COMMIT").exists():
        return {"_src_path": address(template)} if template else {}
    installed = json.loads(
        metadata.distribution("roo-commander").read_text("direct_url.json") or "{}"
    )
    url = installed.get("url", "")
    source = REPOSITORY
    if "vcs_info" in installed:
        source = f"git+{url}"
    elif "dir_info" in installed:
        folder = Path(url2pathname(urlsplit(url).path))
        source = str(folder) if (folder / ".git").exists() else source
    commit = (SOURCE / "COMMIT").read_text().strip() or installed.get("vcs_info", {}).get(
        "commit_id"
    )
    return {"_src_path": address(template) or source, **({"_commit": commit} if commit else {})}


def address(template: str) -> str:
    """A folder or URL, spelled so that Copier takes it for a git repository from anywhere."""
    if template and Path(template).expanduser().is_dir():
        return str(Path(template).expanduser().resolve())
    return f"git+{template}" if "://" in template and not template.startswith("git+") else template
