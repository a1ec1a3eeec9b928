"""A room's git config: what git resolves in the user's checkout, less what is true only of that repository."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillgen.rooms.plumbing import call_git, fields

_NO_PUSH = "a-skillgen-room-cannot-push/"
_NOT_COPIED = re.compile(
    r"""
    (include | includeif | safe | maintenance) \..* | extensions\.(?!objectformat$).* | remote\..*\.pushurl
    | core\.(bare | worktree | hookspath)
    """,
    re.VERBOSE,
)
_FIXED = {
    "core.repositoryformatversion": "1",
    "core.bare": "false",
    # Cleaning must notice every change, and leave no daemon or shared index behind.
    "core.fsmonitor": "false",
    "core.ignorestat": "false",
    "core.checkstat": "default",
    "core.trustctime": "true",
    "core.splitindex": "false",
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    f"url.{_NO_PUSH}.pushinsteadof": "",
    # LFS takes what the user's store has, and leaves a pointer for the rest.
    "lfs.url": "file:///a-skillgen-room-downloads-nothing",
    "lfs.skipdownloaderrors": "true",
}


class Setting(NamedTuple):
    key: str
    value: str


def read_settings(top: Path) -> list[Setting]:
    settings = []
    for entry in fields(call_git(top, ["config", "--list", "-z"])):
        key, has_value, value = entry.partition("\n")
        settings.append(Setting(key, value if has_value else "true"))
    return settings


def room_config(settings: list[Setting], common: Path, hooks: str) -> str:
    """`common` is the user's git folder, and `hooks` the room's value of core.hooksPath, if it needs one."""
    copied = [setting for setting in settings if not _NOT_COPIED.fullmatch(setting.key)]
    own = dict(_FIXED)
    own["lfs.storage"] = str(common / dict(settings).get("lfs.storage", "lfs"))
    if hooks:
        own["core.hookspath"] = hooks
    for key, _ in settings:
        if key.startswith("remote.") and key.endswith(".url"):
            own[f"{key.removesuffix('url')}pushurl"] = _NO_PUSH
    return _as_text([*copied, *own.items()])


def _as_text(settings: Iterable[tuple[str, str]]) -> str:
    lines = []
    for key, value in settings:
        section, _, rest = key.partition(".")
        subsection, has_subsection, name = rest.rpartition(".")
        header = f"{section} {quoted(subsection)}" if has_subsection else section
        lines.append(f"[{header}]\n\t{name} = {quoted(value)}\n")
    return "".join(lines)


def quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
