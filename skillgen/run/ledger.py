"""The project's debt, across its active and archived changes."""

from collections.abc import Iterator
from pathlib import Path

from skillgen.errors import SkillgenError, nearest
from skillgen.files import write_atomic
from skillgen.project import Project
from skillgen.rules import RECORD
from skillgen.run.change import Change
from skillgen.run.core.debt import still_open
from skillgen.run.core.state import Event, event
from skillgen.run.journal import as_lines, read_record, stamp


def _books(project: Project) -> Iterator[tuple[Change | Path, list[Event]]]:
    for record in sorted(project.changes.glob(f"archive/*/{RECORD}")):
        yield record, read_record(record)
    for plan in project.active_plans():
        change = Change(str(plan))
        yield change, change.state.shared


def open_debt(project: Project) -> dict[str, Event]:
    return still_open(each for _, events in _books(project) for each in events)


def settle_debt(project: Project, id: str, how: str, reason: str) -> Path:
    """Record it beside the finding. Returns the record, which is left for the user or a later wave to commit."""
    debts = open_debt(project)
    if id not in debts:
        raise SkillgenError(f"no open debt has the id {id}{nearest(id, debts)}; the debt command lists them")
    paid = event("paid", debt=id, how=how, reason=reason)
    book, events = next((book, events) for book, events in _books(project) if debts[id] in events)
    if isinstance(book, Path):
        write_atomic(book, as_lines([*events, stamp(paid)]))
        return book
    with book.lock():
        book.journal.append(paid)
        write_atomic(book.record_file, book.journal.record())
    return book.record_file
