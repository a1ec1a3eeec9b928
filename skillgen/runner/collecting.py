"""Reading what an agent changed in its room. Nothing in the room's own .git is trusted, or needed."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skillgen.drivers.picking import LARGEST_FILE, too_large
from skillgen.engine.secrets import MASK, is_secret_file
from skillgen.engine.work import Edit
from skillgen.files import write_atomic
from skillgen.repo.disk import EXCLUDES
from skillgen.repo.store import Store, is_file
from skillgen.rooms.room import Room


class Collected(NamedTuple):
    edits: dict[str, Edit]
    left_out: list[str]
    huge: list[str]
    leaks: dict[str, str]  # Each file in which a key was masked, with the name of that key's variable.


class Collector:
    """Made as soon as the room has been entered, while its index and its ignore rules are still ours."""

    def __init__(self, store: Store, room: Room, index: Path, ignored: Path) -> None:
        self._store, self._top = store, room.top
        self._variables = store.variables_for(index, room.top)
        self._ignored = ignored
        self._identity = room.top.stat().st_ino
        self._furnished: dict[str, int | None] = {}
        shutil.copy2(room.git_dir / "index", index)
        shutil.copy(room.git_dir / "info/exclude", ignored)

    def note_furnishings(self) -> None:
        """What `setup` has written is not the agent's work, unless the agent writes it again."""
        self._furnished = {name: self._written_at(name) for name in self._changed()}

    def collect(
        self, head: str, start: str, is_taken: Callable[[str], bool], keys: Mapping[str, bytes]
    ) -> Collected | None:
        """How the files differ from the commit `head`. The room was entered at `start`. None if the room is gone."""
        if not self._top.is_dir() or self._top.stat().st_ino != self._identity:
            return None
        store = self._store
        untouched = {name for name, time in self._furnished.items() if time == self._written_at(name)}
        paths = set(map(store.git.in_project, self._changed() - untouched))
        if head != start:
            paths.update(store.diff(head, start))
        taken = set(filter(is_taken, paths))
        huge = too_large(store.git, self._top, taken)
        known = store.entries(head, taken.difference(huge))
        # The user is asked about a new file that is named like a secret.
        leaks = self._mask([path for path, old in known.items() if old or not is_secret_file(path)], keys, head)
        entries = store.capture(known, self._top)
        edits = {path: Edit(old, entries[path]) for path, old in sorted(known.items()) if old != entries[path]}
        return Collected(edits, sorted(paths - taken), huge, leaks)

    def _changed(self) -> set[str]:
        git = self._store.git
        changed = git.fields("diff-files", "-z", "--name-only", "--ignore-submodules=all", env=self._variables)
        listing = ("ls-files", "-z", "--others", "--exclude-standard", f"--exclude-from={self._ignored}", *EXCLUDES)
        new = [name for name in git.fields(*listing, env=self._variables) if not name.endswith("/")]
        return {*changed, *new}

    def _written_at(self, name: str) -> int | None:
        file = self._top / name
        return file.lstat().st_mtime_ns if os.path.lexists(file) else None

    def _mask(self, paths: Collection[str], keys: Mapping[str, bytes], head: str) -> dict[str, str]:
        """Before git reads the files, so that no key reaches even a stash."""
        leaks = {}
        for path in paths if keys else ():
            name = self._store.git.in_repository(path)
            file = self._top / name
            if not is_file(self._top, name) or file.is_symlink() or file.stat().st_size > LARGEST_FILE:
                continue
            content = file.read_bytes()
            for variable, key in keys.items():
                if key in content and not self._is_committed(key, head):
                    content = content.replace(key, MASK.encode())
                    leaks[path] = variable
            if path in leaks:
                write_atomic(file, content)
        return leaks

    def _is_committed(self, key: bytes, head: str) -> bool:
        """As a key for tests may be."""
        search = ("grep", "--files-with-matches", "--fixed-strings", "-f", "-", head)
        return bool(self._store.git(*search, input=key, env=self._store.variables, check=False))


@contextmanager
def collector(store: Store, room: Room) -> Iterator[Collector]:
    with store.scratch_file() as index, store.scratch_file() as ignored:
        yield Collector(store, room, index, ignored)
