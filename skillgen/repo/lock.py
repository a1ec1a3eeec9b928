"""One helper at a time writes in a checkout. The lock is the operating system's, so it dies with its holders."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillgen.errors import SkillgenError

_PATIENCE_SECONDS = 90  # Less than the hosts give a command by default.


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Yields the lock's descriptor, for a child process that must keep it held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not _acquire(descriptor):
            if time.monotonic() > deadline:
                raise SkillgenError("another skillgen is still at work in this checkout; run this again when it ends")
            time.sleep(0.01)
        yield descriptor
    finally:
        os.close(descriptor)


def _acquire(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        return False
    return True
