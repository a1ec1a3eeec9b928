"""A command and all that it starts, as one thing that can be ended and that never outlives the helper."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Self
lazy import tempfile

if sys.platform == "win32":
    from skillgen.repo.windows import Guard
else:
    from skillgen.repo.descendants import census, end_descendants

    class Guard:
        """A shell that waits on a pipe which only the helper holds, and ends the command if the helper dies."""

        _WAIT = 'read -r group; read -r _; exec "$@" "$group"'
        _END = (
            "import sys; sys.path.insert(0, sys.argv[1]); from skillgen.repo.descendants import end_descendants; "
            "end_descendants(sys.argv[2], int(sys.argv[3] or 0))"
        )

        def __init__(self) -> None:
            self._tag = f"SKILLGEN_PROCESS_{os.urandom(6).hex()}"
            self._group: int | None = None
            self._older = census()
            self.variables = {self._tag: "1"}
            ending = [sys.executable, "-ISBc", self._END, str(Path(__file__).parents[2]), self._tag]
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", self._WAIT, "sh", *ending],
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )

        def adopt(self, pid: int) -> None:
            assert self._shell.stdin
            self._group = pid
            self._shell.stdin.write(f"{pid}\n".encode())

        def end(self) -> None:
            end_descendants(self._tag, self._group, self._older)
            self.release()

        def release(self) -> None:
            self._shell.kill()
            self._shell.communicate()


class ProcessTree:
    """Starts a command: text goes to the shell, and a sequence is a program with its arguments.

    `stdout` and `stderr` are as for `subprocess.Popen`; by default both can be read from `process.stdout`.
    Leaving the `with` block ends the tree. Raises OSError if the program cannot be started.
    """

    def __init__(
        self,
        command: str | Sequence[str],
        folder: Path,
        variables: Mapping[str, str],
        *,
        input: str = "",
        stdout: int | IO[bytes] = subprocess.PIPE,
        stderr: int | IO[bytes] = subprocess.STDOUT,
    ) -> None:
        self._closing = threading.Lock()
        self._closed = False
        self._guard = Guard()
        self.thread = threading.current_thread()
        try:
            with _as_file(input) as stdin:
                self.process = subprocess.Popen(
                    _arguments(command, variables),
                    shell=sys.platform == "win32" and isinstance(command, str),
                    cwd=folder,
                    env={**variables, **self._guard.variables},
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            self._guard.adopt(self.process.pid)
        except BaseException:
            self._guard.end()
            raise
        _running.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        _running.discard(self)
        self.end()

    def end(self) -> None:
        """Kill whatever still runs. Any thread may call this, any number of times."""
        with self._closing:
            if not self._closed:
                self._guard.end()
                self._closed = True
        self.process.wait()

    def release(self) -> None:
        """Let what the finished command left in the background live on."""
        with self._closing:
            self._guard.release()
            self._closed = True


_running: set[ProcessTree] = set()


def end_trees_of(thread: threading.Thread) -> None:
    """End the commands that another thread is waiting for."""
    for tree in _running.copy():
        if tree.thread is thread:
            tree.end()


def _as_file(text: str) -> IO[bytes]:
    """A file, not a pipe: writing to a pipe would block on a command that does not read it."""
    if not text:
        return open(os.devnull, "rb")
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(text.encode(errors="replace"))
    file.seek(0)
    return file


def _arguments(command: str | Sequence[str], variables: Mapping[str, str]) -> str | list[str]:
    if sys.platform == "win32":
        if isinstance(command, str):
            return command
        return [shutil.which(command[0], path=variables.get("PATH")) or command[0], *command[1:]]  # Finds npm.cmd.
    if isinstance(command, str):
        # Workers try a command in bash, so it should mean the same here.
        return [shutil.which("bash") or "/bin/sh", "-c", command]
    return list(command)
