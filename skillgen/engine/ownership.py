"""Whose each changed path is. Only what a task names or a worker claims is ever taken."""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from skillgen.engine.state import State
from skillgen.engine.units import Unit
from skillgen.hosts import HOST_FILES
from skillgen.plan.paths import footprint, owns, with_lock_files


class Layout(NamedTuple):
    """Where a change's own files are."""

    plan: str
    record: str
    config: str
    own: Sequence[str]  # The change's folder, or just its plan and record, as patterns.

    @property
    def in_openspec(self) -> bool:
        """Only there does a change own a whole folder."""
        return self.plan not in self.own

    @property
    def attributes(self) -> str:
        """The file that tells git how to merge the record."""
        return posixpath.join(posixpath.dirname(self.record), ".gitattributes")

    def is_guarded(self, path: str) -> bool:
        """Whether a path belongs to a task only if that points right at it, never by way of a broad pattern."""
        return bool(self._guards(path))

    def _guards(self, path: str) -> list[str]:
        return [guard for guard in (*self.own, "openspec/", self.config, *HOST_FILES) if owns([guard], path)]

    def named(self, files: Iterable[str], paths: Iterable[str]) -> list[str]:
        """Those of `paths` that a task with these files may change. One in another case may be another file."""
        patterns = with_lock_files(files)
        return [path for path in paths if owns(patterns, path, exact_case=True) and self._may_take(patterns, path)]

    def _may_take(self, patterns: Sequence[str], path: str) -> bool:
        if path in (self.plan, self.record):
            return False
        guards = self._guards(path)
        pointed = [each for each in patterns if owns(guards, each) or owns(guards, f"{each.rstrip('/')}/x")]
        return not guards or owns(pointed, path)


def paths_of(layout: Layout, unit: Unit, changed: Iterable[str]) -> list[str]:
    """Those of the changed paths that are a unit's work."""
    return [path for path in layout.named(unit.files, changed) if not is_disowned(unit.disowned, unit.files, path)]


def is_disowned(disowned: Iterable[str], files: Sequence[str], path: str) -> bool:
    """The narrower word wins, so disowning a folder gives up none of the job's own files in it."""
    for pattern in disowned:
        if owns([pattern], path, exact_case=True):
            inside = [file for file in files if owns([pattern], file) and not owns([file], pattern)]
            if not owns(with_lock_files(inside), path):
                return True
    return False


def still_disowned(state: State, unit: Unit, files: Sequence[str]) -> list[str]:
    """A retry gets the paths that it names. One that the user kept out, as a secret, stays out."""
    return [path for path in unit.disowned if path not in files or path in state.on_disk]


def unowned(layout: Layout, state: State, unit: Unit, dirty: Mapping[str, str], then: Mapping[str, str]) -> list[str]:
    """What has changed since a unit's first dispatch, that no job owns and that its worker has not disowned."""
    changed = {path for path, mark in dirty.items() if then.get(path) != mark}
    for other in state.units.values():
        if other.is_under_way:
            changed.difference_update(layout.named(other.files, changed))
    settled = [*layout.own, layout.config, *unit.disowned]
    return sorted(
        path for path in changed if not owns(settled, path, exact_case=True) and not _is_set_by(state, path, then)
    )


def _is_set_by(state: State, path: str, then: Mapping[str, str]) -> bool:
    """Whether it is another unit's work that appeared after this unit's first dispatch, and so explains the change."""
    return path in state.on_disk and path not in then


def users_edits(state: State, task: str, paths: Iterable[str], edited_since: Collection[str] = ()) -> list[str]:
    """Those of the uncommitted paths that are neither given to this task nor as an agent left them."""
    theirs = [path for path in paths if path not in state.on_disk or path in edited_since]
    return [path for path in theirs if not owns(state.tasks[task].included, path)]


def overlap(ours: Iterable[str], theirs: Iterable[str]) -> str:
    """The first of our patterns that may name a file which one of theirs names."""
    prints = [footprint(each) for each in with_lock_files(theirs)]
    for pattern in with_lock_files(ours):
        if any(map(footprint(pattern).overlaps, prints)):
            return pattern
    return ""
