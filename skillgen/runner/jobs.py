"""From a dispatched job to an agent's order, and from that agent's ending to events."""

import re
from collections.abc import Callable

from skillgen.drivers.capturing import work_of
from skillgen.drivers.inbox import events_of, reported
from skillgen.drivers.picking import too_large_reason
from skillgen.drivers.session import Session
from skillgen.engine.checking import trial_of
from skillgen.engine.events import Captured, Interrupted, Job, LeftOut, Reported
from skillgen.engine.facts import Event, Spent
from skillgen.engine.failing import failed
from skillgen.engine.ownership import Layout
from skillgen.engine.secrets import MASK
from skillgen.engine.situation import Situation
from skillgen.engine.steps import some
from skillgen.engine.units import Unit
from skillgen.engine.work import Work
from skillgen.hosts import HOST_FILES
from skillgen.plan.paths import owns
from skillgen.rules import LOST
from skillgen.runner.agent import Order, RunningAgent
from skillgen.runner.collecting import Collected

_CONFLICT_MARKER = re.compile(rb"(?m)^(?:<{7} the branch|>{7} this task)\r?$")


def order_for(session: Session, now: Situation, job: Job) -> Order:
    branch = now.repository.branch
    if job.after:
        return Order(job, branch, job.after, job.after, None)
    head = now.repository.commit(trial_of(now, now.state.held)._replace(ticks=()))
    if job.role != "worker":
        return Order(job, branch, head, head, None)
    unit = now.state.units[job.unit]
    return Order(job, branch, head, session.store.commit(head, unit.work.done), _taker(now.layout, unit))


def _taker(layout: Layout, unit: Unit) -> Callable[[str], bool]:
    """All that a worker changes is its work, apart from the plan, and from specs and settings that it does not name."""
    files, disowned = list(unit.files), list(unit.disowned)

    def is_taken(path: str) -> bool:
        return not owns(disowned, path) and (not layout.is_guarded(path) or bool(layout.named(files, [path])))

    return is_taken


def interrupt_all(session: Session, why: str) -> None:
    """The jobs that are out will start again, on the work that they have so far."""
    session.append(*(Interrupted(job.id, why) for job in session.change.state.pending("apply")))


def spent(agent: RunningAgent) -> Spent:
    job, usage = agent.order.job, agent.reader.usage
    return Spent(job.role, job.tasks, round(agent.seconds, 1), **vars(usage))


def events_for(session: Session, now: Situation, agent: RunningAgent) -> list[Event]:
    """They are appended together, so that a report is never there without its work."""
    job, ending = agent.order.job, agent.ending
    # A start that failed at once used nothing, and is no job to count.
    has_worked = ending.report or ending.lost or agent.reader.usage.input
    events: list[Event] = [spent(agent)] if has_worked else []
    if job.id not in now.state.out:  # Its task was ticked or removed meanwhile.
        return events
    if ending.report:
        events += events_of(session.change, job, reported(job, ending.report))
    elif ending.lost:
        events += events_of(session.change, job, Reported(job.id, job.role, job.tasks, job.gate, LOST, ending.lost))
    else:
        events.append(Interrupted(job.id, str(ending.failure or "the run was stopped")))
    if ending.collected:
        events += _work(session, now, now.state.units[job.unit], ending.collected)
    return events


def _work(session: Session, now: Situation, unit: Unit, collected: Collected) -> list[Event]:
    work = work_of(session, now, unit, collected.edits)
    events: list[Event] = [Captured(unit.id, work, on_disk=False)]
    # Hosts rewrite their own settings, and agents tick boxes. Neither is worth the user's attention.
    expected = [now.layout.plan, now.layout.record, *HOST_FILES]
    if left_out := [path for path in collected.left_out if not owns(expected, path)]:
        events.append(LeftOut(left_out))
    if collected.huge:
        events.append(failed(now, unit, "failed", too_large_reason(collected.huge)))
    elif collected.leaks:
        events.append(failed(now, unit, "failed", _leak_reason(collected.leaks)))
    elif marked := _unresolved(session, now, unit, work):
        events.append(failed(now, unit, "conflict", f"{some(marked)} still has the marks of a conflict"))
    return events


def _leak_reason(leaks: dict[str, str]) -> str:
    names = some(sorted(set(leaks.values())))
    return f"{some(sorted(leaks))} held the value of {names}, where {MASK} now stands; read it from the environment"


def _unresolved(session: Session, now: Situation, unit: Unit, work: Work) -> list[str]:
    has_had_conflict = any(failure.outcome == "conflict" for failure in now.state.tasks[unit.id].failures)
    if not has_had_conflict:
        return []
    return [path for path, entry in work.done.items() if _CONFLICT_MARKER.search(session.store.read(path, entry))]
