"""Ending all that a command started, on Linux and macOS.

A process group is not enough: agent hosts and test servers start sessions of their own. So each command gets a
variable with a unique name, its tag, which its descendants inherit.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import NamedTuple


class _Process(NamedTuple):
    pid: int
    parent: int
    tagged: bool


def census() -> set[tuple[int, int]]:
    """Each process on Linux, by its id and its inode in /proc, which one that reuses the id does not share."""
    if sys.platform == "linux":
        return {(int(entry.name), entry.inode()) for entry in os.scandir("/proc") if entry.name.isdigit()}
    return set()


def end_descendants(tag: str, group: int | None, older: Set[tuple[int, int]] = frozenset()) -> None:
    """Kill the process group, the processes that have the tag, and their children.

    `older` is a census from before the tag was made. Those processes need not be read.
    """
    if sys.platform == "win32":
        raise NotImplementedError
    ended: set[int] = set()
    while True:  # One of them may start another between the listing and the kill.
        found = _family(tag, older) - ended
        for pid in found:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        if not found:
            break
        ended |= found
    if group:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


def _family(tag: str, older: Set[tuple[int, int]]) -> set[int]:
    marker = f"{tag}=".encode()
    processes = list(_from_proc(marker, older) if sys.platform == "linux" else _from_ps(marker))
    family = {process.pid for process in processes if process.tagged}
    while True:
        children = {process.pid for process in processes if process.parent in family}
        if children <= family:
            return family
        family |= children


def _from_proc(marker: bytes, older: Set[tuple[int, int]]) -> Iterator[_Process]:
    pids = [pid for pid, _ in census() - older]
    tagged = {pid for pid in pids if marker in _read(f"/proc/{pid}/environ")}
    if not tagged:
        return
    for pid in pids:
        fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        if fields:
            yield _Process(pid, int(fields[1]), pid in tagged)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:  # The process has ended, or is another user's.
        return b""


def _from_ps(marker: bytes) -> Iterator[_Process]:
    listed = subprocess.run(["/bin/ps", "-AEww", "-o", "pid=,ppid=,command="], capture_output=True)
    for line in listed.stdout.splitlines():
        pid, parent, *_ = line.split(None, 2)
        yield _Process(int(pid), int(parent), marker in line)
