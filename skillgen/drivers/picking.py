"""Which of the changed files in the user's checkout are a unit's work."""

import posixpath
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skillgen import vendored
from skillgen.drivers.session import Session
from skillgen.engine.ownership import paths_of
from skillgen.engine.steps import some
from skillgen.engine.units import Unit
from skillgen.repo import disk
from skillgen.repo.git import Git
from skillgen.repo.store import is_file
from skillgen.repo.writing import export

LARGEST_FILE = 100 * 1024 * 1024  # GitHub refuses a push that holds a larger one.
_RULES = ".gitignore"


class Picked(NamedTuple):
    paths: list[str]
    uncovered: list[str]  # The user's files, which git ignored until the work changed its rules.
    huge: list[str]
    nested: list[str]  # New repositories inside this one.


def pick(session: Session, unit: Unit) -> Picked:
    change, repository = session.change, session.repository
    changed = paths_of(change.layout, unit, {*repository.dirty, *change.state.on_disk, *_overlooked(session, unit)})
    changed += vendored.companions(change.root, changed)
    repositories = [path for path in changed if (change.root / path / ".git").exists()]
    nested = [path for path in repositories if path not in repository.dirty_then(unit.dirty)]
    uncovered = _uncovered(session, unit, changed)
    huge = too_large(change.git, change.git.top, changed)
    paths = set(changed).difference(repositories, uncovered, huge)
    return Picked(sorted(paths), uncovered, huge, nested)


def why_refused(picked: Picked) -> str:
    if picked.nested:
        return f"{some(picked.nested)} is a git repository of its own, which cannot be committed; delete its .git"
    return too_large_reason(picked.huge) if picked.huge else ""


def too_large(git: Git, top: Path, paths: Collection[str]) -> list[str]:
    large = []
    for path in paths:
        name = git.in_repository(path)
        is_large = is_file(top, name) and (top / name).lstat().st_size > LARGEST_FILE
        if is_large and not git("check-attr", "filter", "--", name).endswith(": lfs"):
            large.append(path)
    return large


def too_large_reason(paths: Collection[str]) -> str:
    return f"{some(list(paths))} is larger than {LARGEST_FILE >> 20} MB; delete it, ignore it or track it with git-lfs"


def _overlooked(session: Session, unit: Unit) -> list[str]:
    """A new file that a task names is its work, even in a folder that is otherwise passed over as a cache."""
    change, repository = session.change, session.repository
    unlisted = [file for file in unit.files if file not in repository.dirty and (change.root / file).is_file()]
    return disk.new_files(change.git, unlisted)


def _uncovered(session: Session, unit: Unit, changed: Collection[str]) -> list[str]:
    """What git ignored at the dispatch, and has not been written since, is the user's unless it is named itself."""
    change, repository = session.change, session.repository
    if not any(posixpath.basename(path) == _RULES for path in repository.dirty):
        return []
    old = []
    for path, entry in repository.at_tip(changed).items():
        is_unclaimed = not entry and path not in unit.files and path not in change.state.on_disk
        is_there = is_unclaimed and is_file(change.git.top, change.git.in_repository(path))
        if is_there and (change.root / path).lstat().st_ctime < unit.started:
            old.append(path)
    return _ignored_at_tip(session, old) if old else []


def _ignored_at_tip(session: Session, paths: Collection[str]) -> list[str]:
    git, store = session.change.git, session.store
    folders = {folder for path in paths for folder in PurePosixPath(git.in_repository(path)).parents}
    rules = session.repository.at_tip([git.in_project(str(folder / _RULES)) for folder in folders])
    top = store.scratch / "rules"
    export(store, rules, top)
    place = {"GIT_DIR": str(git.dir), "GIT_WORK_TREE": str(top)}
    command = ("check-ignore", "--no-index", "-z", "--stdin")
    return [git.in_project(name) for name in git.fields(*command, input=git.listing(paths), env=place, check=False)]
