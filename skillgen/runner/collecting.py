"""Reading what an agent changed in its room. Nothing in the room's own .git is trusted, or needed."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skillgen.drivers.picking import too_large
from skillgen.engine.work import Edit
from skillgen.repo.disk import EXCLUDES
from skillgen.repo.store import Store
from skillgen.rooms.room import Room


class Collected(NamedTuple):
    edits: dict[str, Edit]
    left_out: list[str]
    huge: list[str]


class Collector:
    """Made as soon as the room has been entered, while its index and its ignore rules are still ours."""

    def __init__(self, store: Store, room: Room, index: Path, ignored: Path) -> None:
        self._store, self._top = store, room.top
        self._variables = store.variables_for(index, room.top)
        self._ignored = ignored
        self._identity = room.top.stat().st_ino
        shutil.copy2(room.git_dir / "index", index)
        shutil.copy(room.git_dir / "info/exclude", ignored)

    def collect(self, head: str, start: str, is_taken: Callable[[str], bool]) -> Collected | None:
        """How the files differ from the commit `head`. The room was entered at `start`. None if the room is gone."""
        if not self._top.is_dir() or self._top.stat().st_ino != self._identity:
            return None
        store, git = self._store, self._store.git
        changed = git.fields("diff-files", "-z", "--name-only", "--ignore-submodules=all", env=self._variables)
        listing = ("ls-files", "-z", "--others", "--exclude-standard", f"--exclude-from={self._ignored}", *EXCLUDES)
        new = [name for name in git.fields(*listing, env=self._variables) if not name.endswith("/")]
        paths = {*map(git.in_project, [*changed, *new]), *(store.diff(head, start) if head != start else ())}
        taken = set(filter(is_taken, paths))
        huge = too_large(git, self._top, taken)
        known = store.entries(head, taken.difference(huge))
        entries = store.capture(known, self._top)
        edits = {path: Edit(old, entries[path]) for path, old in sorted(known.items()) if old != entries[path]}
        return Collected(edits, sorted(paths - taken), huge)


@contextmanager
def collector(store: Store, room: Room) -> Iterator[Collector]:
    with store.scratch_file() as index, store.scratch_file() as ignored:
        yield Collector(store, room, index, ignored)
