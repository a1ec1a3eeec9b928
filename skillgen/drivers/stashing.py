"""Taking work off the disk. It is in a stash before any file is touched."""

from collections.abc import Collection, Mapping, Sequence

from skillgen.drivers.picking import pick
from skillgen.drivers.session import Session
from skillgen.engine.events import Dropped, Interrupted, Reverting, Settled, Stashed, Stashing
from skillgen.engine.facts import Event
from skillgen.engine.secrets import is_secret_file
from skillgen.engine.stages import new_secrets
from skillgen.engine.steps import Revert, some
from skillgen.engine.units import Unit
from skillgen.engine.work import Edit, Entry
from skillgen.files import write_atomic
from skillgen.plan.edit import set_boxes
from skillgen.repo import writing
from skillgen.repo.disk import UNTRACKED


def close_wave(session: Session, why: str) -> None:
    """Stash all work that has not landed, and end every job. It needs no plan."""
    while units := session.change.state.units:
        set_aside(session, max(units.values(), key=lambda unit: (not unit.held, unit.order)), why)
    ended = [Interrupted(job.id, why) for job in session.change.state.pending("apply")]
    session.append(*ended, Settled())


def set_aside(session: Session, unit: Unit, why: str) -> None:
    session.repository.forget_disk()
    if unit.on_disk:
        files = in_checkout = _on_disk(session, unit)
    else:
        files = _in_store(unit)
        in_checkout = {path: entry for path, entry in session.change.state.on_disk.items() if path in files}
    ground = _ground(session, unit, files)
    edits = {path: Edit(entry, ground[path]) for path, entry in in_checkout.items()}
    work = {path: entry for path, entry in files.items() if entry != ground[path]}
    stash(session, f"{some(unit.tasks, 5)} {why}", work, edits, [Dropped(unit.id)])


def _ground(session: Session, unit: Unit, paths: Collection[str]) -> dict[str, Entry]:
    """What the disk goes back to: the tip's files, under the held work that stays."""
    ground = dict(session.repository.at_tip(paths))
    for other in session.change.state.held:
        if other is not unit and other.on_disk:
            ground |= other.work.done
    return ground


def _in_store(unit: Unit) -> dict[str, Entry]:
    secrets = set(new_secrets(unit)).difference(unit.cleared)
    return {path: entry for path, entry in unit.work.done.items() if path not in secrets}


def _on_disk(session: Session, unit: Unit) -> dict[str, Entry]:
    """A new secret must not enter git, so it stays where it is. So does a file that was only taken out of git."""
    repository = session.repository
    paths = set(pick(session, unit).paths) - _shared_with_user(session, unit) - _shared_with_others(session, unit)
    if unit.stage in ("queued", "failed"):  # Its worker has ended, so what else has appeared in its folders is not its.
        paths &= unit.work.edits.keys()
    tracked = [path for path in paths if repository.dirty.get(path) != UNTRACKED]
    known = repository.at_tip(tracked)
    safe = [path for path in tracked if known[path] or not is_secret_file(path)]
    return repository.from_disk(safe, repository.dirty, keep=True)


def _shared_with_user(session: Session, unit: Unit) -> set[str]:
    """Files that also hold the user's edits."""
    held = {path for other in session.change.state.held for path in other.work.edits}
    at_dispatch = session.repository.dirty_then(unit.dirty).keys() - held
    return {*at_dispatch, *unit.kept, *session.change.state.tasks[unit.id].included}


def _shared_with_others(session: Session, unit: Unit) -> set[str]:
    """Files that hold work which is still to land. Held work is put back instead."""
    others = [other for other in session.change.state.units.values() if other is not unit and not other.held]
    return {path for other in others for path in other.work.edits}


def stash(
    session: Session, what: str, files: Mapping[str, Entry], edits: dict[str, Edit], then: Sequence[Event]
) -> None:
    """Keep `files` in a stash, make `edits` on the disk, and append the events of `then`."""
    if not files:
        session.append(*then)
        return
    name = f"skillgen {session.change.name}: {what}"
    commit = writing.stash_commit(session.store, session.repository.tip, files, name)
    stashing = Stashing(commit, name, edits, list(then))
    session.append(stashing)
    finish(session, stashing)


def finish(session: Session, stashing: Stashing) -> None:
    """Safe to repeat. A file that has changed since it was stashed is left alone."""
    if session.change.git.missing([stashing.commit]):  # Git pruned it after a kill, so it is decided afresh.
        session.append(Stashed(stashing.commit, ""))
        return
    writing.store_stash(session.change.git, stashing.commit, stashing.name)
    if stashing.edits:
        writing.write_files(session.store, stashing.edits)
        writing.unstage(session.store, list(stashing.edits))
    session.append(Stashed(stashing.commit, stashing.name), *stashing.then)
    session.forget()


def revert(session: Session, step: Revert) -> None:
    change, repository = session.change, session.repository
    if step.files:
        present = {path: repository.guarded.get(path, "") for path in step.files}
        edits = {path: Edit(present[path], entry) for path, entry in step.files.items()}
        stash(session, "an edit to the documents was undone", present, edits, [Reverting([], list(step.boxes))])
        return
    undone = repository.undone
    write_atomic(change.plan_file, set_boxes(change.plan, untick=set(step.boxes)))
    if repository.record.undone:
        change.write_record()  # Without the landings whose commit is gone.
    session.append(Reverting([], [], undone))
    session.forget()
