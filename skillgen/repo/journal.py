"""The append-only journal in the git directory: what is in flight in this checkout."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillgen.engine.events import Checked, Published
from skillgen.engine.facts import Event, Fact, Landed
from skillgen.project import shown
from skillgen.repo.codec import encode
from skillgen.repo.lines import read_lines
from skillgen.repo.lock import locked


def stamped[E: Event](event: E, after: float = 0) -> E:
    """Times rise even if the clock is put back, since they order the journal's events among the record's."""
    return replace(event, id=os.urandom(6).hex(), at=round(max(time.time(), after + 0.001), 3))


class Journal:
    """Each line holds the events of one append, so they are all there or, if the line is torn, none is."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.events: list[Event] = []
        self.published: set[str] = set()
        self.old: list[dict[str, Any]] = []  # Its events of format 1, as they were written.
        self._size = self._lines = 0
        self._is_locked = False
        self.read_more()

    @property
    def latest(self) -> float:
        return self.events[-1].at if self.events else 0

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held only to read the last events and add some, never while a command runs."""
        if self._is_locked:
            yield
            return
        with locked(self.path.with_suffix(".lock")):
            self._is_locked = True
            try:
                self.read_more()
                yield
            finally:
                self._is_locked = False

    def read_more(self) -> None:
        """Take in what other processes have appended."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._size)
            *lines, _torn = file.read().split(b"\n")
        for line in read_lines(lines, shown(self.path), "delete it", self._lines + 1):
            self._take(line.events)
            if line.format == 1:
                self.old += json.loads(line.text)
        self._size += sum(len(line) + 1 for line in lines)
        self._lines += len(lines)

    def append(self, events: Sequence[Event]) -> list[Event]:
        if not events:
            return []
        with self.lock():
            batch: list[Event] = []
            for event in events:
                batch.append(stamped(event, batch[-1].at if batch else self.latest))
            line = json.dumps(encode(batch)).encode() + b"\n"
            with self.path.open("ab") as file:
                file.truncate(self._size)
                file.write(line)
                file.flush()
                if not all(isinstance(event, Checked) for event in batch):  # A check can be run again.
                    os.fsync(file.fileno())
            self._size += len(line)
            self._lines += 1
            self._take(batch)
        return batch

    def _take(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Published):
                self.published.update(event.facts)
            self.events.append(event)
            if isinstance(event, Landed):  # Only in format 1, where a commit carried every earlier fact.
                self.published.update(each.id for each in self.events if isinstance(each, Fact))
