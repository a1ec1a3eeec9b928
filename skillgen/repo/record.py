"""The record that commits carry, and how it is joined with the journal."""

import heapq
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from skillgen.engine.events import Failed, Inherited, Named, Noted, Reported, Resolved
from skillgen.engine.facts import Event, Fact, Landed
from skillgen.engine.fold import fold
from skillgen.engine.state import State
from skillgen.errors import SkillgenError
from skillgen.project import shown
from skillgen.repo.codec import OLD_DIGEST, encode
from skillgen.repo.journal import Journal
from skillgen.repo.lines import Line, read_lines

_FIX = "restore it from git, or delete it"
_SHARED_IN_FORMAT_1 = (Noted, Named, Inherited, Reported, Failed, Resolved)


class Record:
    """The tip's lines, as the disk has them if they were edited there, and then facts that are only on the disk.

    Lines are kept as they are written, so that one which the user has scrubbed stays scrubbed.
    """

    def __init__(self, source: str, committed: bytes, on_disk: bytes) -> None:
        self.contents = committed, on_disk
        is_same = committed == on_disk
        edited = {} if is_same else _by_id(on_disk, source)
        self.lines = _by_id(committed, source, lenient=bool(edited))
        self.undone: list[Landed] = []  # Landings that are on the disk, though their commit is not on the branch.
        self.has_uncommitted = False
        for id, line in edited.items():
            landings = [event for event in line.events if isinstance(event, Landed)]
            if landings and id not in self.lines:
                self.undone += landings
            elif id not in self.lines or self.lines[id].text != line.text:
                self.lines[id] = line
                self.has_uncommitted = True

    @property
    def events(self) -> Iterator[Event]:
        """Only facts are taken from a record, so a clone cannot bring an approval or a result with it."""
        for line in self.lines.values():
            for event in line.events:
                if isinstance(event, Fact) or (line.format == 1 and isinstance(event, _SHARED_IN_FORMAT_1)):
                    yield event

    @cached_property
    def has_old_digests(self) -> bool:
        return any(line.format == 1 or f'"{OLD_DIGEST}'.encode() in line.text for line in self.lines.values())

    def pending(self, journal: Journal) -> list[Fact]:
        """The journal's facts that no record has had yet."""
        facts = [event for event in journal.events if isinstance(event, Fact)]
        return [fact for fact in facts if fact.id not in journal.published and fact.id not in self.lines]

    def history(self, journal: Journal) -> Iterable[Event]:
        pending = {fact.id for fact in self.pending(journal)}
        recorded = list(self.events)
        known = {(event.id, type(event)) for event in recorded}
        local = [
            event
            for event in journal.events
            if (event.id in pending or not isinstance(event, Fact)) and (event.id, type(event)) not in known
        ]
        return heapq.merge(local, recorded, key=lambda event: event.at)

    def text(self, more: Iterable[Fact] = ()) -> bytes:
        lines = [line.text for line in self.lines.values()]
        # Backslash escapes keep a file name that is not UTF-8, and still read back as JSON.
        lines += [json.dumps(encode(fact), ensure_ascii=False).encode(errors="backslashreplace") for fact in more]
        return b"".join(line + b"\n" for line in lines)


def _by_id(content: bytes, source: str, *, lenient: bool = False) -> dict[str, Line]:
    """With `lenient`, a damaged line is passed over: the user has deleted or mended it on the disk."""
    if not lenient:
        return {line.id: line for line in read_lines(content.splitlines(), source, _FIX)}
    found: dict[str, Line] = {}
    for text in content.splitlines():
        with suppress(SkillgenError):
            found |= _by_id(text, source)
    return found


def record_in(path: Path) -> Record:
    """A record as a file has it, with no regard to git."""
    content = path.read_bytes() if path.is_file() else b""
    return Record(shown(path), content, content)


def state_in(path: Path) -> State:
    return fold(record_in(path).events)
