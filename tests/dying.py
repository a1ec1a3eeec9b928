"""Killing skillgen before one of its steps: the start of a process, or a write, move or removal of a file."""

import hashlib
import itertools
import os
import shutil
import signal
import sys
import threading
import traceback
import warnings
from pathlib import Path

_WRITING = os.O_WRONLY | os.O_RDWR


def _is_step(event, arguments):
    if event == "open":
        return isinstance(arguments[0], str | Path) and bool(arguments[2] & _WRITING)
    return event in ("subprocess.Popen", "os.rename", "os.remove", "os.rmdir")


def _run_in_child(repo, arguments, before_step):
    """In a fork, which is many times faster than a new process. It gives the exit code, or minus the signal."""
    with warnings.catch_warnings(action="ignore"):  # Of forking beside the threads of pytest-xdist.
        child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    busy = threading.local()

    def audit(event, details):
        if _is_step(event, details) and not getattr(busy, "now", False):
            busy.now = True
            before_step()
            busy.now = False

    code = 99
    try:
        os.setsid()
        sys.addaudithook(audit)
        code = repo.run(*arguments).code
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def kill(repo, step, *arguments):
    """Run a command, and SIGKILL its process group just before its step of that number, if it has so many."""
    steps = itertools.count(1)
    code = _run_in_child(repo, arguments, lambda: next(steps) == step and os.killpg(0, signal.SIGKILL))
    assert code in (0, 1, 3, -signal.SIGKILL)


def killed_at_each_step(repo, *arguments):
    """Put `repo` in each state in which a kill can leave it, and last in that of the undisturbed command.

    A kill leaves the disk as it is, so one run that copies the repository before each step stands for them all.
    """
    copies = repo.path.with_name(f"{repo.path.name}-killed")
    seen = {}

    def copy():
        state = _state(repo.path)
        if state not in seen:
            seen[state] = shutil.copytree(repo.path, copies / f"{len(seen):03}", symlinks=True)

    assert _run_in_child(repo, arguments, copy) in (0, 1)
    repo.path.rename(copies / "end")
    states = sorted(copies.iterdir())
    assert len(states) > 3
    for state in states:
        shutil.rmtree(repo.path, ignore_errors=True)
        state.rename(repo.path)
        yield state.name != "end"


def _state(top):
    """A digest of all that the next call goes by. Logs, scratch files and new objects are only ever added to that."""
    found = hashlib.sha256()
    for folder, inner, names in top.walk():
        inner[:] = sorted(set(inner) - {"objects", "scratch", ".skillgen"})
        for path in (folder / name for name in sorted(names)):
            found.update(bytes(path) + path.read_bytes())
    return found.digest()
