"""Recording that jobs go out."""

from collections.abc import Sequence

from skillgen.drivers.session import Session
from skillgen.engine.events import Dispatched, Job
from skillgen.engine.facts import Event
from skillgen.engine.guards import agreement
from skillgen.engine.situation import Situation
from skillgen.engine.state import State
from skillgen.engine.steps import Dispatch
from skillgen.errors import SkillgenError
from skillgen.files import write_atomic
from skillgen.repo.change import Change
from skillgen.repo.disk import in_submodule, save_dirty


def numbered(state: State, jobs: Sequence[Job]) -> list[Job]:
    return [job._replace(id=f"j{number}") for number, job in enumerate(jobs, state.last_job + 1)]


def dispatch(session: Session, now: Situation, step: Dispatch) -> None:
    change, repository = session.change, session.repository
    for unit in step.units:
        is_retry = unit.id in now.state.units  # Its worker may have made a repository, and is to undo that.
        for file in () if is_retry else unit.files:
            if in_submodule(change.git, file):
                raise SkillgenError(
                    f"{file} is in a submodule, which a wave cannot commit; do that task by hand and tick it"
                )
    dirty = ""
    if not now.in_rooms:
        require_no_rival(change)
        dirty = save_dirty(change.home, repository.dirty) if step.units else ""
        if reviewed := [commit for job in step.jobs for commit in (job.before, job.after) if commit]:
            session.store.publish(reviewed, repository.tip)
    events: list[Event] = [] if now.state.agreed else [agreement(now)]
    jobs = numbered(now.state, step.jobs)
    session.append(*events, Dispatched(jobs, list(step.units), repository.tip, now.in_rooms, dirty, change.flags))


def require_no_rival(change: Change) -> None:
    """One change at a time has workers in a checkout."""
    marker, mine = change.git.ours / "last-wave", change.git.in_repository(change.layout.plan)
    other = marker.read_text("utf-8") if marker.exists() else ""
    if other == mine:
        return
    if (change.git.top / other).is_file():
        rival = Change(str(change.git.top / other))
        if any(unit.on_disk and unit.is_under_way for unit in rival.state.units.values()):
            raise SkillgenError(f"{rival.name} has a wave open here; finish it with `{rival.again()}`, or roll it back")
    write_atomic(marker, mine)
