"""Finding the project, and a change in it, from any subfolder."""

import os
from pathlib import Path
from typing import NamedTuple

from skillgen.errors import SkillgenError, nearest
from skillgen.rules import MAX_PLAN_BYTES, PLAN

CONFIG = "skillgen.yaml"
PACK = ".opencode/skills"
MANIFEST = ".skillgen-pack.json"


class Project(NamedTuple):
    root: Path  # Holds openspec/. Task paths are relative to it, and commands run in it.
    home: Path  # Holds skillgen.yaml and the pack; usually the same folder.
    top: Path | None  # The top of the git checkout.

    @property
    def changes(self) -> Path:
        return self.root / "openspec/changes"

    @property
    def depth(self) -> int:
        return len(self.root.relative_to(self.top or self.root).parts)

    def active_plans(self) -> list[Path]:
        return sorted(path for path in self.changes.glob(f"*/{PLAN}") if path.parent.name != "archive")


def find_project(start: Path | None = None) -> Project:
    folders = [(start or Path()).resolve()]
    folders += folders[0].parents
    top = next((folder for folder in folders if (folder / ".git").exists()), None)
    if top:
        folders = folders[: folders.index(top) + 1]
    root = next((folder for folder in folders if _is_openspec(folder / "openspec")), None)
    home = next((each for each in folders if (each / CONFIG).exists() or (each / PACK / MANIFEST).exists()), None)
    default = root or home or top or folders[0]
    return Project(default, home or default, top)


def _is_openspec(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("changes", "specs", "config.yaml", "config.yml"))


def plan_path(argument: str) -> Path:
    """Where the plan is, or will be, for a change name, a folder or a file."""
    given, named = Path(argument), find_project().changes / argument
    if given.name == argument and (named.is_dir() or not (given.is_file() or (given / PLAN).is_file())):
        return given.absolute() if given.suffix == ".md" and not named.is_dir() else named / PLAN
    if given.is_dir():
        return given.resolve() / PLAN
    return given.parent.resolve() / given.name if given.suffix or given.exists() else given.resolve() / PLAN


def read_plan(path: Path) -> bytes:
    """At most one byte more than a plan may hold."""
    if not path.is_file():
        names = [plan.parent.name for plan in find_project().active_plans()]
        known = f"changes with a plan: {', '.join(names[:12])}" if names else "the propose skill writes one"
        hint = "" if path.parent.is_dir() else nearest(path.parent.name, names)
        raise SkillgenError(f"{shown(path)}: no such plan{hint}; {known}")
    with path.open("rb") as file:
        return file.read(MAX_PLAN_BYTES + 1)


def read_text(path: Path) -> str:
    """A user's UTF-8 file, with plain line ends."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SkillgenError(f"{shown(path)}:1: not UTF-8 text; save the file as UTF-8") from None


def shown(path: Path) -> str:
    """A path as the user would type it from here."""
    return Path(os.path.relpath(path)).as_posix() if path.anchor == Path.cwd().anchor else str(path)
