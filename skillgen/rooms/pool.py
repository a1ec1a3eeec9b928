"""Handing out rooms, and removing the idle ones."""

import itertools
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from skillgen.config import Config
from skillgen.files import cache_folder
from skillgen.repo.git import Git
from skillgen.repo.lock import Busy, locked
from skillgen.rooms.disk import is_folder, remove, size_of
from skillgen.rooms.origin import Origin
from skillgen.rooms.space import explained
lazy from skillgen.rooms.room import Room

_LOCKS = ".locks"


class Rooms:
    """The rooms of one project. `store` is a folder of git objects that they see beside the user's."""

    def __init__(self, git: Git, config: Config, store: Path) -> None:
        self._origin = Origin(git, config, store)

    def forget(self) -> None:
        """Read the user's refs, config and ignored files again at the next entry."""
        self._origin.forget()

    def has_hook(self, name: str) -> bool:
        return self._origin.source().has_hook(name)

    @contextmanager
    def take(self, kind: Literal["check", "agent"]) -> Iterator[Room]:
        """A room that no other thread or process has. Each kind has its own, since agents install things."""
        project = self._origin.top / self._origin.project
        series = f"{zlib.crc32(bytes(project)):08x}-{kind}"
        with ExitStack() as held:
            with explained():
                rooms_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
                number = _lock_first_free(series, held)
                slot = _lock_first_free("slot", held)
            room = Room(self._origin, rooms_folder() / f"{series}-{number}", slot)
            held.callback(room.close)
            yield room


def rooms_folder() -> Path:
    return (cache_folder() / "rooms").resolve()


def _lock_first_free(series: str, held: ExitStack) -> int:
    for number in itertools.count(1):
        with suppress(Busy):
            held.enter_context(locked(rooms_folder() / _LOCKS / f"{series}-{number}", patience=0))
            break
    return number


def _all_rooms() -> list[Path]:
    return [path for path in rooms_folder().glob("*-*-*") if is_folder(path)]


def size() -> int:
    """The bytes that the rooms of all projects take."""
    return sum(map(size_of, _all_rooms()))


class Cleaned(NamedTuple):
    removed: int
    busy: int
    bytes: int


def remove_idle() -> Cleaned:
    """Remove the rooms, of any project, that nobody is using."""
    removed = busy = freed = 0
    for folder in _all_rooms():
        try:
            with locked(rooms_folder() / _LOCKS / folder.name, patience=0):
                freed += size_of(folder)
                remove(folder)
                removed += 1
        except Busy:
            busy += 1
    return Cleaned(removed, busy, freed)
