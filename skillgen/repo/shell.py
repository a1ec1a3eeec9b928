"""Running the project's commands: into a log of limited size, with a time limit, and leaving nothing behind."""

import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

lazy from skillgen.engine.secrets import MASK, keys_in
lazy from skillgen.repo.processes import ProcessTree

TIMED_OUT = 124
NOT_STARTED = 127
KEPT_BYTES = 512 * 1024  # Of the start of a command's output, and again of its end.

_FIRST_PROGRESS_SECONDS = 10
_PROGRESS_SECONDS = 30
_REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX", "NAMESPACE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH", "SHALLOW_FILE", "GRAFT_FILE"),
    )
)


class Exit(NamedTuple):
    code: int
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


def environment(**more: str) -> dict[str, str]:
    """Ours, without what a git hook that started us would have set."""
    return {key: value for key, value in os.environ.items() if key not in _REPOSITORY_VARIABLES} | more


def as_text(command: str | Sequence[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def run_command(
    command: str | Sequence[str],
    folder: Path,
    log: Path,
    seconds: float,
    variables: Mapping[str, str] | None = None,
    *,
    linger: bool = False,
) -> Exit:
    """Run a shell command, or a program with arguments, and add its output to `log`.

    `variables` is the whole environment. With `linger`, what the command leaves in the background lives on.
    """
    if variables is None:
        variables = environment()
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab", buffering=0) as file:
        try:
            # What lingers would die of a closed pipe, so it writes to the log itself.
            tree = ProcessTree(command, folder, variables, stdout=file if linger else subprocess.PIPE)
        except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
            file.write(os.fsencode(f"{error.filename}: {error.strerror}\n"))
            return Exit(NOT_STARTED)
        with tree:
            copier = _Copier(tree.process.stdout, file)
            copier.start()
            outcome = _wait(tree.process, as_text(command), seconds)
            if linger and not outcome.timed_out:
                tree.release()
        copier.finish(log)
    _mask_keys(log, variables)
    return outcome


def _mask_keys(log: Path, variables: Mapping[str, str]) -> None:
    """A failing test may print its environment, and the end of a log goes into briefs and reports."""
    keys = keys_in(variables).values()
    if not keys or not log.is_file():
        return
    content = printed = log.read_bytes()
    for key in keys:
        content = content.replace(key, MASK.encode())
    if content != printed:
        log.write_bytes(content)


def _wait(process: subprocess.Popen[bytes], label: str, seconds: float) -> Exit:
    started = time.monotonic()
    next_stop = min(seconds, _FIRST_PROGRESS_SECONDS)
    while True:
        try:
            return Exit(process.wait(max(0, started + next_stop - time.monotonic())))
        except subprocess.TimeoutExpired:
            if next_stop >= seconds:
                return Exit(TIMED_OUT, timed_out=True)
        printable = "".join(letter if letter.isprintable() else " " for letter in label[:100])
        print(f"still running after {next_stop:.0f} s: {printable}", file=sys.stderr, flush=True)
        next_stop = min(seconds, next_stop + _PROGRESS_SECONDS)


class _Copier(threading.Thread):
    """Writes the start of the output as it comes, and keeps the end for `finish`."""

    def __init__(self, pipe: IO[bytes] | None, file: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._file = file
        self._seen = 0
        self._end = bytearray()
        self._error: OSError | None = None

    def run(self) -> None:
        if self._pipe is None:
            return
        with self._pipe:
            while chunk := os.read(self._pipe.fileno(), 65536):
                space = max(0, KEPT_BYTES - self._seen)
                self._seen += len(chunk)
                self._write(chunk[:space])
                self._end += chunk[space:]
                del self._end[:-KEPT_BYTES]

    def finish(self, log: Path) -> None:
        self.join(2)  # A process that we cannot end, such as another user's, may hold the pipe open.
        left_out = self._seen - 2 * KEPT_BYTES
        if left_out > 0:
            self._write(f"\n[{left_out} bytes left out]\n".encode())
        self._write(bytes(self._end))
        if self._error:
            raise OSError(self._error.errno, self._error.strerror, str(log))

    def _write(self, content: bytes) -> None:
        try:
            if content and not self._file.closed:
                self._file.write(content)
        except OSError as error:
            self._error = error


def tail(log: Path, size: int = 3000) -> str:
    """The end of a log, or nothing if it has been deleted."""
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read().decode(errors="replace").strip()
