"""Settings that were read before, because loading the YAML parser is a fifth of a short command's time.

They are kept in the user's own cache folder. A copy in the project, such as the one in the pack's manifest, could be
made to hold commands that skillgen.yaml does not show.
"""

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgen import __version__
from skillgen.files import cache_folder
from skillgen.project import shown
lazy from skillgen.config.settings import parse_settings


def cached_settings(source: str, path: Path) -> dict[str, Any]:
    """The keys that `source`, the text of the file at `path`, sets."""
    entry = cache_folder() / "settings" / f"{zlib.crc32(bytes(path)):08x}.json"
    key = [__version__, source]
    with suppress(OSError, ValueError, TypeError):
        known_key, known_settings = json.loads(entry.read_bytes())
        if known_key == key:
            return dict(known_settings)
    settings = parse_settings(source, shown(path))
    with suppress(OSError):  # An entry that is missing or cut short only costs the next command some time.
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry.write_bytes(json.dumps([key, settings]).encode())
    return settings
