"""Knowing that a command left a room untouched, which saves cleaning it: in a large tree that is most of the cost."""

import ctypes
import os
import sys
from pathlib import Path

# From inotify(7): modify, attrib, close_write, moved_from, moved_to, create, delete, delete_self and move_self.
_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800


class Watch:
    """Linux reports every change. Elsewhere, and past its limits, any use of the room counts as one."""

    def __init__(self, top: Path) -> None:
        self.unwatched: list[Path] = []  # Folders that cleaning leaves as they are.
        self._top = top
        self._descriptor = -1
        self._sees_all = False
        self._changed = True

    def start(self) -> None:
        """The room is pristine now."""
        self._changed = False
        if sys.platform == "linux":
            library = ctypes.CDLL(None)
            if self._descriptor < 0:
                self._descriptor = library.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            results = (library.inotify_add_watch(self._descriptor, folder, _CHANGES) for folder in self._folders())
            self._sees_all = all(result >= 0 for result in results)
            self._read_events()

    def note_use(self) -> None:
        if not self._sees_all:
            self._changed = True

    def stop(self) -> None:
        """The room is about to change."""
        self._changed = True

    def is_pristine(self) -> bool:
        if self._read_events():
            self._changed = True
        return not self._changed

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = -1
        self._changed = True

    def _folders(self) -> list[bytes]:
        found = []
        pending = [bytes(self._top)]
        skipped = {bytes(folder) for folder in (self._top / ".git/objects", *self.unwatched)}
        while pending:
            folder = pending.pop()
            if folder in skipped:
                continue
            found.append(folder)
            with os.scandir(folder) as entries:
                pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        return found

    def _read_events(self) -> bool:
        seen = False
        try:
            while self._descriptor >= 0 and os.read(self._descriptor, 1 << 16):
                seen = True
        except BlockingIOError:
            pass
        return seen
