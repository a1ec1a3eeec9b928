"""The append-only journal in the git directory, and the record that commits carry."""

import json
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.project import shown
from skillgen.run.core.state import SHARED, Event, State

FORMAT = 1
_MERGE_MARKER = re.compile(rb"<{7}|={7}|>{7}|\|{7}")


def stamp(event: Event) -> Event:
    return {"v": FORMAT, "id": os.urandom(6).hex(), "at": round(time.time(), 3), **event}


def as_lines(events: Iterable[Event]) -> bytes:
    # Backslash escapes keep a file name that is not UTF-8, and still read back as JSON.
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in events).encode(errors="backslashreplace")


def _parse(path: Path, lines: list[bytes]) -> list[Event]:
    events = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or _MERGE_MARKER.match(line):  # Both sides of a merge are facts.
            continue
        try:
            parsed = json.loads(line)
            batch = parsed if isinstance(parsed, list) else [parsed]
            newer = any(each["v"] > FORMAT or not each["id"] or not each["type"] for each in batch)
        except ValueError, KeyError, TypeError, RecursionError:
            raise SkillgenError(
                f"{shown(path)}:{number}: this line is damaged; restore it from git, or delete it"
            ) from None
        if newer:
            raise SkillgenError(f"{shown(path)} was written by a newer skillgen; upgrade skillgen")
        events += batch
    return events


def read_record(path: Path) -> list[Event]:
    """Only shared facts are taken from a record, so a clone cannot bring an approval or a result with it."""
    lines = path.read_bytes().split(b"\n") if path.is_file() else []
    return [event for event in _parse(path, lines) if event["type"] in SHARED]


class Journal:
    """Each line holds the events of one append, so they are all there or, if the line is torn, none is."""

    def __init__(self, path: Path, record: Path) -> None:
        self.path = path
        whole, _, self._torn = (path.read_bytes() if path.exists() else b"").rpartition(b"\n")
        self.state = State()
        self._known: set[str] = set()
        self._take(_parse(path, whole.split(b"\n")), path)
        self._imported = self._take(read_record(record), record)
        self.fresh: list[Event] = []  # What this process has appended.

    def _take(self, events: list[Event], source: Path) -> list[Event]:
        new = []
        for event in events:
            if event["id"] not in self._known:
                self._known.add(event["id"])
                new.append(event)
                try:
                    self.state.apply(event)
                except KeyError, TypeError, ValueError:
                    raise SkillgenError(
                        f"{shown(source)}: the event {event['id']} is damaged; restore it from git, or delete it"
                    ) from None
        return new

    def append(self, *events: Event) -> None:
        """Call it under the lock."""
        stamped = [stamp(event) for event in events]
        self.fresh += stamped
        batch = self._imported + self._take(json.loads(json.dumps(stamped)), self.path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            if self._torn:
                file.truncate(file.tell() - len(self._torn))
            file.write(json.dumps(batch).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._imported, self._torn = [], b""

    def record(self, *more: Event) -> bytes:
        return as_lines([*self.state.shared, *(each for each in more if each["id"] not in self._known)])
