"""Finding the project, and a change in it, from any subfolder."""

import os
import re
from pathlib import Path
from typing import NamedTuple
lazy from glob import escape

from skillgen.errors import SkillgenError, nearest
from skillgen.hosts import PACKS, PLANS
from skillgen.rules import MAX_PLAN_BYTES, PLAN

CONFIG = "skillgen.yaml"
MANIFEST = ".skillgen-pack.json"

_OTHER_PLANS = ("specs/{}/tasks.md", ".kiro/specs/{}/tasks.md", *PLANS)  # Spec Kit, Kiro and cc-sdd, the hosts.
_CONSTITUTION = ".specify/memory/constitution.md"
_MOST_DOCUMENTS = 30
_DATE = r"^\d{4}-\d\d-\d\d-"  # OpenSpec puts it before an archived change's name.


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

    def archived_plan(self, name: str) -> Path | None:
        """The latest archived change of that name, which may be given with its date."""
        plans = sorted(self.changes.glob(f"archive/*/{PLAN}"), reverse=True)
        return next((plan for plan in plans if name in (plan.parent.name, undated(plan.parent.name))), None)

    def other_plans(self) -> list[Path]:
        """The plans that other tools keep in this project."""
        found = [path for pattern in _OTHER_PLANS for path in self.root.glob(pattern.format("*"))]
        return sorted(path for path in found if path.is_file())

    def all_plans(self) -> list[Path]:
        return [*self.active_plans(), *self.other_plans()]

    def is_found_by_name(self, plan: Path) -> bool:
        """Whether another tool's plan has a name that means nothing else here."""
        name = change_name(plan)
        namesakes = [each for each in self.other_plans() if change_name(each) == name]
        return namesakes == [plan] and not (self.changes / name).exists() and not (self.root / name).exists()

    def documents_beside(self, plan: Path) -> list[Path]:
        """What a plan outside OpenSpec was written from: its spec, design, contracts and constitution."""
        folder = plan.parent
        if plan.name != PLAN:  # Its neighbours are other plans, so only namesakes count, here or in a folder beside.
            stem = escape(plan.stem)
            patterns = [f"{stem}[-._]design.md", f"{stem}[-._]spec.md", f"../drafts/{stem}.md", f"../specs/{stem}*.md"]
        elif plan in self.other_plans():
            patterns = ["*.md", "contracts/**/*"]
        else:
            patterns = ["*.md"]
        found = [Path(os.path.normpath(path)) for pattern in patterns for path in sorted(folder.glob(pattern))]
        documents = [path for path in found if path != plan and path.is_relative_to(self.root)][:_MOST_DOCUMENTS]
        return [path for path in (*documents, self.root / _CONSTITUTION) if path.is_file()]


def find_project(start: Path | None = None) -> Project:
    here = (start or Path()).resolve()
    folders = [here, *here.parents]
    top = next(filter(_has_git, folders), None)
    if top:
        folders = folders[: folders.index(top) + 1]
    root = next(filter(_has_openspec, folders), None)
    home = next(filter(_has_skillgen, folders), None)
    default = root or home or top or here
    return Project(default, home or default, top)


def _has_git(folder: Path) -> bool:
    """An empty .git is no repository. A sandbox that is killed can leave one."""
    return (folder / ".git").is_file() or (folder / ".git/HEAD").exists()


def _has_openspec(folder: Path) -> bool:
    return any((folder / "openspec" / name).exists() for name in ("changes", "specs", "config.yaml", "config.yml"))


def _has_skillgen(folder: Path) -> bool:
    return (folder / CONFIG).exists() or any((folder / pack / MANIFEST).exists() for pack in PACKS)


def change_name(plan: Path) -> str:
    return plan.parent.name if plan.name == PLAN else plan.stem


def undated(folder: str) -> str:
    return re.sub(_DATE, "", folder)


def plan_path(argument: str) -> Path:
    """Where the plan is, or will be, for a change name, a folder or a file."""
    given = Path(argument)
    if given.name == argument:
        named = _named_plan(argument)
        if named:
            return named
    if given.is_dir():
        return given.resolve() / PLAN
    if given.suffix or given.exists():
        return given.parent.resolve() / given.name
    return given.resolve() / PLAN


def _named_plan(name: str) -> Path | None:
    """An OpenSpec change comes first, then a file or folder that is here, then another tool's change."""
    project = find_project()
    in_openspec = project.changes / name / PLAN
    if in_openspec.parent.is_dir():
        return in_openspec
    if Path(name).is_file() or Path(name, PLAN).is_file():
        return None
    candidates = [project.root / pattern.format(name) for pattern in _OTHER_PLANS]
    found = [path for path in candidates if path.is_file()]
    if len(found) > 1:
        raise SkillgenError(f"{name} is the name of {' and of '.join(map(shown, found))}; give the path of one")
    if found:
        return found[0]
    return None if name.endswith(".md") else in_openspec


def read_plan(path: Path) -> bytes:
    """At most one byte more than a plan may hold."""
    if not path.is_file():
        names = [change_name(plan) for plan in find_project().all_plans()]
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
