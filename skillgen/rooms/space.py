"""Telling a full or unwritable disk from a failure of the work, so that no task pays for it."""

import errno
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.repo.shell import Exit, run_command, tail

_FULL_BYTES = 256 * 1024
_NEARLY_FULL_BYTES = 1024**3  # A tool that ran out of space removes what it had written.
_SAYS_FULL = re.compile(r"No space left on device|ENOSPC|not enough space on the disk")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            fix = "free some space, as `skillgen clean` does, or set XDG_CACHE_HOME to a folder on another disk"
        else:
            fix = "allow writing there, or set XDG_CACHE_HOME to a folder that can be written"
        place = f"{error.filename}: " if error.filename else ""
        raise SkillgenError(
            f"cannot work in a room: {place}{error.strerror or error}. Nothing is lost; {fix}"
        ) from error


def run_in_room(
    command: str | Sequence[str],
    folder: Path,
    log: Path,
    seconds: float,
    variables: Mapping[str, str],
    *,
    linger: bool = False,
) -> Exit:
    """As `run_command`, but raises SkillgenError if the command failed for want of space."""
    with explained():
        outcome = run_command(command, folder, log, seconds, variables, linger=linger)
        if not outcome.ok and folder.exists() and _ran_out_of_space(folder, log):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))
    return outcome


def _ran_out_of_space(folder: Path, log: Path) -> bool:
    free = shutil.disk_usage(folder).free
    return free < _FULL_BYTES or (free < _NEARLY_FULL_BYTES and bool(_SAYS_FULL.search(tail(log))))
