"""The user's environment variables, pointed at a room."""

import os
import re
from pathlib import Path

from skillgen.repo.shell import environment

_DROPPED = ("CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT", "OLDPWD", "PWD")
# These stay as they are when the checkout is the home folder, or holds it.
_PERSONAL = re.compile(r"HOME|USERPROFILE|TMPDIR|XDG_.*|GIT_CONFIG_.*|GNUPGHOME|SSH_AUTH_SOCK")


def repoint(text: str, old: Path, new: Path) -> str:
    """Replace a folder's path, but not where it is a part of another folder's name or path."""
    return re.sub(rf"(?<![\w.~-]){re.escape(str(old))}(?![\w.+@~-])", lambda _: str(new), text)


def room_variables(checkout: Path, room: Path, slot: int) -> dict[str, str]:
    spellings = {checkout, *_as_typed(checkout)}

    def in_room(value: str) -> str:
        for spelling in spellings:
            if str(spelling) in value:
                return repoint(value, spelling, room)
        return value

    variables = {}
    for name, value in environment().items():
        if name == "PATH":
            variables[name] = os.pathsep.join(_usable(in_room(entry), entry) for entry in value.split(os.pathsep))
        elif _PERSONAL.fullmatch(name):
            variables[name] = value
        elif name not in _DROPPED:
            variables[name] = in_room(value)
    ceilings = [str(room.parent), variables.get("GIT_CEILING_DIRECTORIES", "")]
    variables["GIT_CEILING_DIRECTORIES"] = os.pathsep.join(filter(None, ceilings))
    variables["SKILLGEN_SLOT"] = str(slot)
    return variables


def _as_typed(checkout: Path) -> list[Path]:
    """The checkout's path through a link, if the user's shell came that way."""
    typed = Path(os.environ.get("PWD", checkout))
    return [folder for folder in (typed, *typed.parents) if folder.is_absolute() and folder.resolve() == checkout]


def _usable(in_room: str, original: str) -> str:
    """A folder of tools that the checkout ignores is not in the room, so the user's own is kept on PATH."""
    if in_room == original or os.path.isdir(in_room):
        return in_room
    is_furnished = "node_modules" in Path(original).parts or Path(original).with_name("pyvenv.cfg").exists()
    return in_room if is_furnished else original
