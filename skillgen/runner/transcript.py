"""Following an agent's output, however much there is, into a log that holds no key and no terminal escape."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from skillgen.engine.secrets import MASK, masked
from skillgen.hosts.events import printable

_LARGEST_BACKLOG = 8 * 1024 * 1024  # Beyond this the agent is flooding, and only the end is read.
_LONGEST_LINE = 1024 * 1024
_MOST_LINES_AT_ONCE = 2000
_LOGGED_WIDTH = 4000
_LARGEST_LOG = 4 * 1024 * 1024
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH(?!OR|_SOCK)", re.IGNORECASE)
_SHORTEST_SECRET = 8


class Scrubber:
    """Masks the values of the environment's secrets, and whatever else has the form of one."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        secrets = [value for name, value in variables.items() if _SECRET_NAME.search(name)]
        self._secrets = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return masked(text)


class Transcript:
    """The agent writes to a file, since a host can exit without flushing a full pipe. That file has no name."""

    def __init__(self, written: IO[bytes], read: IO[bytes], log: IO[str], scrub: Scrubber) -> None:
        self.output = written
        self._read, self._log, self._scrub = read, log, scrub
        self._partial = b""
        self._logged = 0

    @property
    def has_more(self) -> bool:
        return os.fstat(self._read.fileno()).st_size > self._read.tell()

    def new_lines(self, *, is_last: bool = False) -> list[str]:
        start, size = self._read.tell(), self._read.seek(0, 2)
        if size - start > _LARGEST_BACKLOG:
            start, self._partial = size - _LONGEST_LINE, b""
        self._read.seek(start)
        chunk = self._partial + self._read.read(size - start)
        if size > _LARGEST_BACKLOG:
            self.output.truncate(0)
            self._read.seek(0)
        *whole, self._partial = chunk.rsplit(b"\n", _MOST_LINES_AT_ONCE)
        if is_last:
            whole.append(self._partial)
        if is_last or len(self._partial) > _LONGEST_LINE:
            self._partial = b""
        lines = [line.decode(errors="replace") for line in whole if 0 < len(line) <= _LONGEST_LINE]
        for line in lines:
            self.note(line)
        return lines

    def note(self, line: str) -> None:
        if self._logged > _LARGEST_LOG:
            return
        # Twice the width is scrubbed, so that no key is cut in two and missed.
        text = printable(self._scrub(line[: 2 * _LOGGED_WIDTH]), _LOGGED_WIDTH)
        self._logged += max(len(text), 80)
        self._log.write(f"{text}\n" if self._logged <= _LARGEST_LOG else "[the rest is left out]\n")


@contextmanager
def transcript(scratch: Path, log: Path, scrub: Scrubber) -> Iterator[Transcript]:
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        scratch.open("ab", buffering=0) as written,
        scratch.open("rb", buffering=0) as read,
        log.open("a", buffering=1, encoding="utf-8", errors="replace") as logged,
    ):
        with suppress(PermissionError):  # Windows keeps the name of an open file.
            scratch.unlink()
        yield Transcript(written, read, logged, scrub)
