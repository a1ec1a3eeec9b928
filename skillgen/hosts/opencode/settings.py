"""OpenCode's settings, from all the places in which it looks."""

import os
import re
from functools import reduce
from pathlib import Path

from skillgen.hosts.jsonc import Settings, merged, parse_settings, read_settings
from skillgen.hosts.program import folders_up

FILES = ("opencode.json", "opencode.jsonc")

# OMO's two package names, alone, with a version, or as a folder. `oh-my-opencode-slim` is another plugin.
OMO_PACKAGE = re.compile(r"(?<![\w-])oh-my-open(?:agent|code)(?![\w-])")


def user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def config_folders(folder: Path) -> list[Path]:
    """Those that may hold settings, agents, plugins and skills, the weakest first."""
    folders = [user_folder(), *(each / ".opencode" for each in folders_up(folder)), Path.home() / ".opencode"]
    if os.environ.get("OPENCODE_CONFIG_DIR"):
        folders.append(Path(os.environ["OPENCODE_CONFIG_DIR"]))
    return folders


def project_files(folder: Path) -> list[Path]:
    paths = [each / name for each in folders_up(folder) for name in FILES]
    return [path for path in paths if path.is_file()]


def all_settings(folder: Path) -> Settings:
    """What holds for a session that starts in `folder`."""
    users, *others = config_folders(folder)
    paths = [users / name for name in ("config.json", *FILES)]
    if os.environ.get("OPENCODE_CONFIG"):
        paths.append(Path(os.environ["OPENCODE_CONFIG"]))
    paths += project_files(folder)
    paths += [each / name for each in others for name in FILES]
    return reduce(merged, [*map(read_settings, paths), inline_settings()])


def loads_omo(settings: Settings) -> bool:
    return bool(OMO_PACKAGE.search(str(settings.get("plugin"))))


def inline_settings() -> Settings:
    return parse_settings(os.environ.get("OPENCODE_CONFIG_CONTENT", ""), "OPENCODE_CONFIG_CONTENT")
