"""How the state changes from a job's dispatch to the capture of its work."""

from dataclasses import replace

from skillgen.engine import events, facts
from skillgen.engine.ownership import still_disowned
from skillgen.engine.state import State
from skillgen.engine.units import Unit, review_gates


def apply_job(state: State, event: facts.Event) -> None:
    match event:
        case events.Dispatched():
            _dispatched(state, event)
        case events.Claimed():
            _claimed(state, event)
        case events.Disowned(job, paths) if unit := state.unit_of(job):
            unit.disowned += paths
        case events.Reported():
            _reported(state, event)
        case events.Interrupted(job, reason):
            _end_job(state, job, "interrupted", reason)
        case events.Captured() if event.unit in state.units:
            _captured(state, state.units[event.unit], event)
        case events.Rebriefed(id, terms) if id in state.units:
            state.units[id].terms = terms
        case events.Recalled(id) if id in state.units:
            state.units[id].stage = "reported"
        case events.Inherited(task, paths):
            state.tasks[task].claimed += paths
        case events.Migrated(last_job):
            state.last_job, state.migrated = max(state.last_job, last_job), True
        case events.Dropped(id) if id in state.units:
            _dropped(state, state.units[id])


def _dispatched(state: State, event: events.Dispatched) -> None:
    state.may_dispatch, state.rolling_back = False, None
    if event.units and not event.in_rooms:  # In chat a wave's work lands together, so a retry rejoins the rest.
        state.batch = []
    if event.in_rooms:  # Work that came back from review into a batch that is being checked would void that check.
        leaving = {job.unit for job in event.jobs}
        state.batch = [id for id in state.batch if id not in leaving]
    for given in event.units:
        unit = state.units.setdefault(given.id, Unit(given.id, event.tip, event.dirty, event.at))
        unit.tasks, unit.terms, unit.files = given.tasks, given.terms, list(given.files)
        unit.open_ended = given.open_ended or unit.released
        unit.stage, unit.report, unit.ending, unit.on_disk = "working", None, None, not event.in_rooms
        unit.dirty = unit.dirty or event.dirty
        unit.disowned = still_disowned(state, unit, given.files)
        for key in review_gates(unit.id).values():
            state.gates[key].mended = True
    for job in event.jobs:
        state.jobs[job.id] = state.out[job.id] = job
        state.dispatches[job.id] = event
        state.last_job += 1
        if job.role == "worker":
            state.units[job.unit].job = job.id


def _end_job(state: State, job: str, outcome: str, reason: str) -> None:
    state.out.pop(job, None)
    state.outcomes[job] = outcome
    unit = state.unit_of(job)
    if unit and unit.job == job:
        unit.stage = "reported"
        if outcome != "done":
            unit.ending = unit.ending or (outcome, reason)
        if unit.on_disk:  # A worker in the checkout may have mended what no commit shows, as by an install.
            forget_failures(state)


def _claimed(state: State, claim: events.Claimed) -> None:
    unit = state.unit_of(claim.job)
    if not unit:
        return
    state.tasks[unit.id].claimed += claim.paths
    if claim.refused:
        _end_job(state, claim.job, "deferred", claim.refused)
    else:
        unit.files += claim.paths
        unit.disowned = [path for path in unit.disowned if path not in claim.paths]


def _reported(state: State, report: events.Reported) -> None:
    state.last_job = max(state.last_job, int(report.job[1:]))
    said, report = report.outcome, _still_parked(state, report)
    some_are_done = bool(report.parked) and len(report.parked) < len(report.tasks)
    _end_job(state, report.job, "done" if some_are_done else report.outcome, report.summary)
    state.outcomes[report.job] = said
    if report.gate:
        gate = state.gates[report.gate]
        gate.summary = report.summary
        if report.outcome in ("pass", "fail"):
            blocking = [finding.text for finding in report.findings if finding.priority == "P1"]
            gate.findings = [] if report.outcome == "pass" else blocking or [report.summary]
    if report.role != "worker":
        return
    for id in report.tasks:
        task = state.tasks[id]
        task.tries += 1
        task.handoff = report
        is_newly_parked = id in report.parked and not _needs_person(state, id)
        if is_newly_parked or report.outcome == "spec-problem":
            task.waiting = report
    if unit := state.unit_of(report.job):
        unit.report = report


def _still_parked(state: State, report: events.Reported) -> events.Reported:
    """A retry takes all of a unit's tasks again, but one that needs a person stays the user's to settle."""
    waiting = [id for id in report.tasks if _needs_person(state, id)]
    if not waiting or report.role != "worker" or report.outcome not in ("done", "needs-user"):
        return report
    return replace(report, outcome="needs-user", parked=list(dict.fromkeys([*report.parked, *waiting])))


def _needs_person(state: State, id: str) -> bool:
    waiting = state.tasks[id].waiting
    return bool(waiting and waiting.outcome == "needs-user")


def _captured(state: State, unit: Unit, event: events.Captured) -> None:
    if event.on_disk:
        before = unit.work.done
        changed = {path: entry for path, entry in event.work.done.items() if before.get(path) != entry}
        state.on_disk |= changed if event.rebased and unit.on_disk else event.work.done
    unit.work, unit.on_disk = event.work, event.on_disk
    if not event.rebased:
        state.captures += 1
        if event.on_disk:  # In chat a wave lands together, so work that was sent back joins it again.
            state.batch = []
        unit.stage, unit.order, unit.idle, unit.kept = "queued", state.captures, None, []


def _dropped(state: State, unit: Unit) -> None:
    """Held work that it had changed is on the disk again as it was."""
    close(state, unit)
    for other in state.held:
        if other.on_disk:
            state.on_disk |= {path: entry for path, entry in other.work.done.items() if path in unit.work.edits}


def close(state: State, unit: Unit) -> None:
    del state.units[unit.id]
    still_used = {path for other in state.units.values() for path in other.work.edits}
    state.on_disk = {path: entry for path, entry in state.on_disk.items() if path in still_used}
    for job in [job for job in state.out.values() if job.unit == unit.id]:
        _end_job(state, job.id, "dropped", "")
    state.tasks[unit.id].included = []
    state.left_out.update(unit.disowned)
    state.batch = [id for id in state.batch if id != unit.id]


def forget_failures(state: State) -> None:
    for results in state.results.values():
        for check in [check for check, runs in results.items() if runs[-1].exit]:
            del results[check]
