"""Claude Code's settings."""

import os
from functools import reduce
from pathlib import Path

from skillgen.hosts.jsonc import Settings, merged, read_settings
from skillgen.hosts.program import folders_up


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def project_settings(folder: Path) -> Settings:
    names = ("settings.json", "settings.local.json")
    return reduce(merged, [read_settings(each / ".claude" / name) for each in folders_up(folder) for name in names])


def all_settings(folder: Path) -> Settings:
    return merged(read_settings(user_folder() / "settings.json"), project_settings(folder))
