"""The manifest in which `build` records a pack."""

import json
from pathlib import Path
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.project import MANIFEST, shown

MANIFEST_FORMAT = 1


def read_manifest(pack: Path) -> dict[str, Any]:
    """What the last build recorded. A missing or damaged manifest vouches for nothing."""
    try:
        manifest = dict(json.loads((pack / MANIFEST).read_bytes()))
    except FileNotFoundError, NotADirectoryError, ValueError, TypeError:
        return {}
    if manifest.get("format", MANIFEST_FORMAT) != MANIFEST_FORMAT:
        raise SkillgenError(f"{shown(pack / MANIFEST)} was written by a newer skillgen; upgrade skillgen")
    is_whole = all(isinstance(manifest.get(key, {}), dict) for key in ("config", "files"))
    return manifest if is_whole else {}


def packs_in(home: Path) -> list[Path]:
    """The folders of the packs that were built beside the config in `home`, for any host."""
    return sorted(path.parent for path in home.glob(f".*/skills/{MANIFEST}"))
