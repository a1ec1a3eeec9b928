"""Reading a unit's work into the store, and moving it to a newer tip."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from skillgen.drivers.picking import Picked, pick, why_refused
from skillgen.drivers.session import Session
from skillgen.engine.events import Captured, Disowned, Ignored, Included
from skillgen.engine.facts import Event
from skillgen.engine.failing import failed
from skillgen.engine.ownership import paths_of
from skillgen.engine.situation import Situation
from skillgen.engine.stages import ground_of
from skillgen.engine.steps import some
from skillgen.engine.units import Unit
from skillgen.engine.work import Edit, Entry, Work
from skillgen.files import fingerprint
from skillgen.plan.paths import owns
from skillgen.repo.writing import write_files


def from_disk(session: Session, now: Situation, units: Sequence[Unit]) -> None:
    repository = session.repository
    picks = {unit.id: pick(session, unit) for unit in units if unit.on_disk}
    wanted = {path for picked in picks.values() for path in picked.paths}
    entries = repository.from_disk(wanted, repository.dirty, keep=True)
    repository.note_captured({path: entry for path, entry in entries.items() if path in repository.dirty})
    events: list[Event] = []
    for unit in units:
        if unit.on_disk:
            events += _captured(session, now, unit, picks[unit.id], entries)
        else:  # Its worker was in a room, and was cut short.
            events.append(Captured(unit.id, unit.work, on_disk=False))
    session.append(*events)


def _captured(
    session: Session, now: Situation, unit: Unit, picked: Picked, entries: Mapping[str, Entry]
) -> Iterator[Event]:
    ground = ground_of(now, unit, picked.paths)
    edits = {path: Edit(old, entries[path]) for path, old in ground.items() if old != entries[path]}
    yield Captured(unit.id, work_of(session, now, unit, edits), on_disk=True)
    if picked.uncovered:
        yield Disowned(unit.job, picked.uncovered)
    if picked.huge:
        yield Included(unit.id, picked.huge)  # Or else the retry would take them for the user's edits.
    reason = why_refused(picked)
    if reason and not unit.ending:
        yield failed(now, unit, "failed", reason)
    ignored = session.repository.ignored([file for file in unit.files if file not in edits], unit.started)
    if ignored:
        yield Ignored(ignored)


def work_of(session: Session, now: Situation, unit: Unit, edits: dict[str, Edit]) -> Work:
    committed, commits = _committed(session, now, unit) if unit.on_disk else ({}, [])
    work = Work("", edits, committed, commits, [])
    return work._replace(patch=fingerprint(work.written), weakened=_weakened(session, now, work))


def _committed(session: Session, now: Situation, unit: Unit) -> tuple[dict[str, Edit], list[str]]:
    """What was committed to a unit's paths since its first dispatch, other than by a landing."""
    git, tip = session.change.git, session.repository.tip
    if unit.base == tip or not git("rev-parse", "--quiet", "--verify", f"{unit.base}^{{commit}}", check=False):
        return {}, []
    landed = {path for landing in now.state.landings if landing.at > unit.started for path in landing.files}
    since = session.store.diff(unit.base, tip)
    edits = {path: since[path] for path in paths_of(now.layout, unit, since.keys() - landed)}
    if not edits:
        return {}, []
    names = "".join(f"{git.in_repository(path)}\n" for path in edits)
    command = ("--literal-pathspecs", "rev-list", "--reverse", "--no-merges", "--stdin")
    return edits, git(*command, input=f"{unit.base}..{tip}\n--\n{names}".encode(errors="surrogateescape")).split()


def _weakened(session: Session, now: Situation, work: Work) -> list[str]:
    """Test files that the work deletes or, if it takes more out of existing tests than it adds to them, shrinks."""
    store = session.store
    after = {path: entry for path, entry in work.written.items() if owns(now.config.test_files, path)}
    before = {path: (work.committed.get(path) or work.edits[path]).old for path in after}
    if not any(before.values()):
        return []
    command = (
        "diff-tree",
        "-r",
        "-z",
        "--numstat",
        "--no-renames",
        store.commit(None, before),
        store.commit(None, after),
    )
    growth = {}
    for row in store.git.fields(*command, env=store.variables):
        added, removed, name = row.split("\t", 2)
        path = store.git.in_project(name)
        if before[path] and added != "-":  # Git counts no lines in a binary file.
            growth[path] = int(added) - int(removed)
    shrunk = [path for path, lines in growth.items() if lines < 0] if sum(growth.values()) < 0 else []
    return sorted({*shrunk, *(path for path in after if before[path] and not after[path])})


def rebase(session: Session, now: Situation, unit: Unit, ground: Mapping[str, Entry]) -> None:
    """Work on the disk has been brought along by git, and is read again. Other work is merged."""
    repository = session.repository
    stale = [path for path, edit in unit.work.edits.items() if edit.old != ground[path]]
    conflicts = []
    if unit.on_disk:
        entries = repository.from_disk(stale, repository.dirty, keep=True)
    else:
        entries = {}
        for path in stale:
            edit = unit.work.edits[path]
            entries[path], fits = session.store.merge(path, edit.old, ground[path], edit.new)
            conflicts += [] if fits else [path]
    edits = unit.work.edits | {path: Edit(ground[path], entry) for path, entry in entries.items()}
    edits = {path: edit for path, edit in edits.items() if edit.old != edit.new}
    work = work_of(session, now, unit, edits) if unit.on_disk else unit.work._replace(edits=edits)
    events: list[Event] = [Captured(unit.id, work, unit.on_disk, rebased=True)]
    if conflicts:
        reason = f"the branch has changed {some(conflicts)} too; resolve the conflict, which is marked where it can be"
        conflict = failed(now, unit, "conflict", reason)
        events.append(conflict if unit.stage == "queued" else replace(conflict, charged=0))
    session.append(*events)


def lay_out(session: Session, unit: Unit) -> None:
    on_disk = session.repository.at_tip(unit.work.edits) | session.repository.uncommitted(unit.work.edits)
    edits = {path: Edit(on_disk[path], entry) for path, entry in unit.work.done.items()}
    write_files(session.store, edits)
    session.append(Captured(unit.id, unit.work, on_disk=True, rebased=True))
    session.forget()
