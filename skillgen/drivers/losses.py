"""Going on when objects are gone: the private store was deleted, or `git gc` pruned what no branch has."""

from skillgen.drivers.session import Session
from skillgen.engine.events import Captured, Dropped, Interrupted
from skillgen.engine.failing import failed
from skillgen.engine.units import Unit
from skillgen.engine.work import Edit


def make_good(session: Session) -> None:
    state = session.change.state
    _dispatch_reviews_again(session)
    # Work on the disk that has yet to be captured needs nothing from the store.
    units = [unit for unit in state.units.values() if not unit.on_disk or unit.stage in ("queued", "failed")]
    lost = session.store.missing(entry for unit in units for edit in unit.work.edits.values() for entry in edit)
    for unit in units:
        needed = {path: [edit.new] if unit.on_disk else edit for path, edit in unit.work.edits.items()}
        paths = [path for path, entries in needed.items() if lost.intersection(entries)]
        if paths and not (unit.on_disk and _read_again(session, unit, paths)):
            reason = "its work is no longer in the private store"
            session.append(failed(session.situation(), unit, "interrupted", reason), Dropped(unit.id))


def _dispatch_reviews_again(session: Session) -> None:
    jobs = session.change.state.pending("apply")
    pruned = session.change.git.missing([commit for job in jobs for commit in (job.before, job.after) if commit])
    if ended := [job for job in jobs if pruned & {job.before, job.after}]:
        session.append(*(Interrupted(job.id, "git pruned the commits that it was to review") for job in ended))


def _read_again(session: Session, unit: Unit, paths: list[str]) -> bool:
    """False if the disk no longer holds what the worker left there. What a formatter did is done again."""
    left = {path: session.change.state.on_disk.get(path, "") for path in paths}
    if session.store.capture(left, keep=False) != left:
        return False
    edits = {path: Edit(unit.work.edits[path].old, entry) for path, entry in session.store.capture(left).items()}
    session.append(Captured(unit.id, unit.work._replace(edits=unit.work.edits | edits), on_disk=True, rebased=True))
    return True
