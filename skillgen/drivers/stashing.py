"""Taking work off the disk. It is in a stash before any file is touched."""

from collections.abc import Mapping, Sequence

from skillgen.drivers.session import Session
from skillgen.engine.events import Dropped, Interrupted, Reverting, Settled, Stashed, Stashing
from skillgen.engine.facts import Event
from skillgen.engine.ownership import paths_of
from skillgen.engine.secrets import is_secret_file
from skillgen.engine.steps import Revert, some
from skillgen.engine.units import Unit
from skillgen.engine.work import Edit, Entry
from skillgen.files import write_atomic
from skillgen.plan.edit import set_boxes
from skillgen.repo import writing
from skillgen.repo.disk import UNTRACKED
lazy from skillgen.drivers.capturing import too_large


def close_wave(session: Session, why: str) -> None:
    """Stash all work that has not landed, and end every job. It needs no plan."""
    while units := session.change.state.units:
        set_aside(session, max(units.values(), key=lambda unit: (not unit.held, unit.order)), why)
    ended = [Interrupted(job.id, why) for job in session.change.state.pending("apply")]
    session.append(*ended, Settled())


def set_aside(session: Session, unit: Unit, why: str) -> None:
    session.repository.forget_disk()
    state = session.change.state
    files = _on_disk(session, unit) if unit.on_disk else _in_store(unit)
    others = [other for other in state.held if other is not unit and other.on_disk]
    ground = session.repository.at_tip(files) | {
        path: entry for each in others for path, entry in each.work.done.items()
    }
    left_by_agents = files if unit.on_disk else {path: state.on_disk[path] for path in files if path in state.on_disk}
    edits = {path: Edit(entry, ground[path]) for path, entry in left_by_agents.items()}
    files = {path: entry for path, entry in files.items() if entry != ground[path]}
    stash(session, f"{some(unit.tasks, 5)} {why}", files, edits, [Dropped(unit.id)])


def _in_store(unit: Unit) -> dict[str, Entry]:
    edits = unit.work.edits
    return {
        path: edit.new for path, edit in edits.items() if edit.old or not is_secret_file(path) or path in unit.cleared
    }


def _on_disk(session: Session, unit: Unit) -> dict[str, Entry]:
    """A file that also held the user's edits stays where it is. So does a new secret, which must not enter git."""
    repository, git, state = session.repository, session.change.git, session.change.state
    dirty = repository.dirty
    held = {path for each in state.held for path in each.work.edits}
    theirs = repository.dirty_then(unit.dirty).keys() - held
    changed = [path for path in {*dirty, *held} if not path.endswith("/") and dirty.get(path) != UNTRACKED]
    paths = set(paths_of(session.change.layout, unit, changed)) - theirs - set(unit.kept)
    paths.difference_update(
        path for other in state.units.values() if other is not unit and not other.held for path in other.work.edits
    )
    paths.difference_update(too_large(git, git.top, paths))
    known = repository.at_tip(paths)
    return repository.from_disk([path for path in paths if known[path] or not is_secret_file(path)], dirty, keep=True)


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
