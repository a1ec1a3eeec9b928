"""File locks. They are the operating system's, so they die with their holders."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillgen.errors import SkillgenError

if sys.platform == "win32":
    import msvcrt
else:
    lazy import fcntl

_PATIENCE_SECONDS = 90  # Less than the hosts give a command by default.
_BUSY = "another skillgen is still at work in this checkout; run this again when it ends"


class Busy(SkillgenError):
    """Someone else holds the lock."""


@contextmanager
def locked(path: Path, *, patience: float = _PATIENCE_SECONDS, busy: str = _BUSY) -> Iterator[int]:
    """Yields the lock's descriptor, for a child process that must keep it held. It excludes other threads too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + patience
        while not _acquire(descriptor):
            if time.monotonic() >= deadline:
                raise Busy(busy)
            time.sleep(0.01)
        yield descriptor
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not _acquire(descriptor, shared=True)
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, *, shared: bool = False) -> bool:
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        return False
    return True
