"""The user's cache folder."""

from __future__ import annotations

import os


def cache_path() -> str:
    chosen = os.environ.get("XDG_CACHE_HOME", "")
    if os.path.isabs(chosen):
        return os.path.join(chosen, "skillgen")
    if os.name == "nt" and "LOCALAPPDATA" in os.environ:
        return os.path.join(os.environ["LOCALAPPDATA"], "skillgen")
    return os.path.join(os.path.expanduser("~"), ".cache", "skillgen")


def private_folder(name: str) -> str | None:
    """A folder in the cache for what will be run later, or None if it cannot be made or others could write to it."""
    folder = os.path.join(cache_path(), name)
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.stat(folder)
    except OSError:
        return None
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return None
    return folder
