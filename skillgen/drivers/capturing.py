"""Reading a unit's work into the store, and moving it to a newer tip."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillgen import vendored
from skillgen.drivers.session import Session
from skillgen.engine.events import Captured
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
from skillgen.repo.git import Git
from skillgen.repo.store import is_file
from skillgen.repo.writing import write_files

LARGEST_FILE = 100 * 1024 * 1024  # GitHub refuses a push that holds a larger one.


def from_disk(session: Session, now: Situation, units: Sequence[Unit]) -> None:
    repository, git = session.repository, session.change.git
    changed = [path for path in {*repository.dirty, *now.state.on_disk} if not path.endswith("/")]
    paths = {unit.id: _with_companions(session, paths_of(now.layout, unit, changed)) for unit in units if unit.on_disk}
    wanted = {path for each in paths.values() for path in each}
    huge = too_large(git, git.top, wanted)
    entries = repository.from_disk(wanted.difference(huge), repository.dirty, keep=True)
    repository.note_captured({path: entry for path, entry in entries.items() if path in repository.dirty})
    events: list[Event] = []
    for unit in units:
        if not unit.on_disk:  # Its worker was in a room, and was cut short.
            events.append(Captured(unit.id, unit.work, on_disk=False))
            continue
        ground = ground_of(now, unit, [path for path in paths[unit.id] if path in entries])
        edits = {path: Edit(old, entries[path]) for path, old in sorted(ground.items()) if old != entries[path]}
        events.append(Captured(unit.id, work_of(session, now, unit, edits), on_disk=True))
        if own := [path for path in huge if path in paths[unit.id]]:
            events.append(failed(now, unit, "failed", too_large_reason(own)))
    session.append(*events)


def _with_companions(session: Session, paths: list[str]) -> list[str]:
    return paths + vendored.companions(session.change.root, paths)


def too_large(git: Git, top: Path, paths: Collection[str]) -> list[str]:
    names = {path: git.in_repository(path) for path in paths}
    large = [path for path, name in names.items() if is_file(top, name) and (top / name).lstat().st_size > LARGEST_FILE]
    return [path for path in large if not git("check-attr", "filter", "--", names[path]).endswith(": lfs")]


def too_large_reason(paths: Sequence[str]) -> str:
    return f"{some(paths)} is larger than {LARGEST_FILE >> 20} MB; delete it, ignore it or track it with git-lfs"


def work_of(session: Session, now: Situation, unit: Unit, edits: dict[str, Edit]) -> Work:
    committed, commits = _committed(session, now, unit) if unit.on_disk else ({}, [])
    work = Work("", edits, committed, commits, [])
    return work._replace(patch=fingerprint(work.written), weakened=_weakened(session, work))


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


def _weakened(session: Session, work: Work) -> list[str]:
    """Test files that the work deletes or, if it takes more out of existing tests than it adds to them, shrinks."""
    store = session.store
    after = {path: entry for path, entry in work.written.items() if owns(session.change.config.test_files, path)}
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
    on_disk = session.change.state.on_disk
    edits = {path: Edit(on_disk.get(path, edit.old), edit.new) for path, edit in unit.work.edits.items()}
    write_files(session.store, edits)
    session.append(Captured(unit.id, unit.work, on_disk=True, rebased=True))
    session.forget()
