"""Where the vendored helper lives, and how skills and briefs call it."""

import re
import shlex
from pathlib import Path

from skillgen.project import find_project

REBUILD = "run `skillgen build` with the installed skillgen (distribution opsx-skillgen), and commit the result"
ARCHIVE = "scripts/skillgen.pyz"


def _archive() -> Path | None:
    path = Path(__file__).parent.parent
    return path.resolve() if path.suffix == ".pyz" else None


def pack_folder() -> Path | None:
    """The pack that holds the running helper, if it is a vendored one."""
    archive = _archive()
    return archive.parents[min(2, len(archive.parents) - 1)] if archive else None


def command_for(archive: Path) -> str:
    """A shell command for the helper at `archive` that works from any clone and any subfolder."""
    project = find_project(archive.parent)
    base = project.top or find_project().home
    if archive.is_relative_to(base):
        inside = archive.relative_to(base)
    elif not re.match(r"\.\w+/skills/", (inside := Path(*archive.parts[-5:])).as_posix()):  # Else, another project's.
        return f"python3 {shlex.quote(archive.as_posix())}"
    return 'python3 "$(git rev-parse --show-toplevel)/{}"'.format(re.sub(r'(["$`\\])', r"\\\1", inside.as_posix()))


def helper() -> str:
    """The command that starts the running helper."""
    archive = _archive()
    return command_for(archive) if archive else "skillgen"
