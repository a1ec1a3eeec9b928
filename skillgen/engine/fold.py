"""How each event changes the state."""

from collections.abc import Iterable
from dataclasses import replace

from skillgen.engine import events, facts
from skillgen.engine.ownership import still_disowned
from skillgen.engine.state import State
from skillgen.engine.units import Gate, Unit, review_gates
from skillgen.engine.work import Edit, Trial

_TRIALS_KEPT = 200


def fold(history: Iterable[facts.Event]) -> State:
    state = State()
    for event in history:
        apply(state, event)
    return state


def apply(state: State, event: facts.Event) -> None:
    if isinstance(event, facts.Fact):
        _apply_fact(state, event)
    else:
        _apply_answer(state, event)
        _apply_revision(state, event)
        _apply_job(state, event)
        _apply_queue(state, event)


def _apply_fact(state: State, fact: facts.Fact) -> None:
    match fact:
        case facts.Landed():
            _landed(state, fact)
        case facts.Reopened(tasks, broken):
            for id in tasks:
                state.ticks.pop(id, None)
            state.deferred.difference_update(tasks)
            state.broken.update(tasks if broken else ())
            state.opted.update(tasks)
        case facts.Reaffirmed(task, terms, requirements) if task in state.ticks:
            state.ticks[task] = state.ticks[task]._replace(terms=terms, requirements=requirements)
        case facts.Retired(command):
            state.retired.add(command)
        case facts.Deferred(task):
            state.deferred.add(task)
        case facts.Advisory(command):
            state.advisory.add(command)
        case facts.Judged():
            _judged(state.gates[fact.gate], fact)
        case facts.Accepted(key, subject):
            gate = state.gates[key]
            gate.passed.add(subject)
            gate.heard, gate.mended, gate.findings = True, True, []
        case facts.Granted(key, rounds):
            state.gates[key].granted += rounds
            state.gates[key].heard = True
        case facts.Followed(keys, tasks):
            state.follow_ups.update(tasks)
            state.followed = fact
            for key in keys:
                state.gates[key].mended = True
        case facts.Based(requirements):
            state.bases = requirements | state.bases
        case facts.Owed():
            state.owed[fact.debt] = fact
        case facts.Paid():
            state.paid.append(fact)
        case facts.Carried(debts):
            state.carried.update(debts)
        case facts.Spent():
            state.spent.append(fact)


def _landed(state: State, landed: facts.Landed) -> None:
    state.landings.append(landed)
    if landed.what == "wave":
        state.waves.append(landed)
    elif landed.reverses:
        state.waves = [wave for wave in state.waves if wave.id not in landed.reverses]
    elif landed.what == "rollback":  # Format 1 has only the number.
        state.waves = [wave for wave in state.waves if wave.wave <= landed.wave]
    for tick in landed.ticks:
        state.ticks[tick.task] = tick
        state.tick_landings[tick.task] = landed
        state.deferred.discard(tick.task)
        state.tasks[tick.task].vouched_for = ""
        state.tasks[tick.task].failures = []
        state.tasks[tick.task].revised = []


def _judged(gate: Gate, verdict: facts.Judged) -> None:
    gate.outcome, gate.subject, gate.judged_at = verdict.outcome, verdict.subject, verdict.at
    gate.mended = gate.heard = False
    gate.rounds += 1
    if verdict.outcome == "pass":
        gate.passed.add(verdict.subject)
    else:
        gate.failures += 1


def _apply_answer(state: State, event: facts.Event) -> None:
    """What the user and the main agent say."""
    match event:
        case events.Confirmed():
            _confirmed(state, event)
        case events.Opted(tasks):
            state.opted.update(tasks)
        case events.Asked():
            state.question = event
        case events.Answered(question, choice):
            state.question = None
            state.stopped = question if choice == "stop" else ""
        case events.Shown(keys):
            state.shown.update(keys)
        case events.Named(task, paths):
            state.tasks[task].named += paths
        case events.Resolved(tasks, done, terms):
            for id in tasks:
                state.tasks[id].waiting = None
                state.tasks[id].vouched_for = terms if done else ""
        case events.Included(task, paths):
            state.tasks[task].included += paths
        case events.Ruled(id, paths, commit) if id in state.units:
            _ruled(state.units[id], paths, commit)
        case events.Kept(id, paths) if id in state.units:
            state.units[id].kept += paths
        case events.Unisolated():
            state.isolated = False
        case events.Agreed():
            state.agreed, state.agreed_checks, state.reverting = event, event.checks, None
        case events.Reverting():
            state.reverting = event if event.files or event.boxes else None
        case events.Settled():
            state.agreed, state.revised = None, ""
        case events.Created(paths):
            state.created += paths
        case events.Upgrading():
            state.original = event if event.titles else None


def _confirmed(state: State, event: events.Confirmed) -> None:
    state.confirmed.update(event.commands)
    state.agents.add(event.agent)
    state.may_dispatch = True
    if event.branch and event.branch != state.branch:
        state.branch = event.branch
        for unit in state.units.values():
            unit.base = event.tip


def _apply_revision(state: State, event: facts.Event) -> None:
    """The user's changes of mind."""
    match event:
        case events.Noted():
            _noted(state, event)
        case events.Revising():
            state.revising = True
        case events.TakenIn(notes, documents):
            state.open_notes = [note for note in state.open_notes if note.id not in notes]
            state.revised = documents if state.revising else ""
            state.revising = False
        case events.Redoing(tasks):
            for id, changes in tasks.items():
                state.tasks[id].revised = changes
        case events.Through(documents):
            state.through = documents


def _noted(state: State, note: events.Noted) -> None:
    """A note about a task gives it fresh attempts and rounds, and sends work that is under way back to a worker."""
    state.notes.append(note)
    if not note.taken_in:
        state.open_notes.append(note)
    for id in note.tasks:
        task = state.tasks[id]
        task.waiting = None
        task.failures = [replace(failure, charged=0) for failure in task.failures[-1:]]
        for key in review_gates(id).values():
            gate = state.gates[key]
            gate.rounds = gate.failures = gate.granted = 0
            gate.heard = True
    for unit in state.units.values():
        if unit.stage != "failed" and set(unit.tasks) & set(note.tasks):
            unit.ending = "noted", "the user has said more about it"


def _ruled(unit: Unit, paths: list[str], commit: bool) -> None:
    if commit:
        unit.cleared += paths
    else:
        unit.disowned += paths
        unit.work = unit.work._replace(
            edits={path: edit for path, edit in unit.work.edits.items() if path not in paths}
        )


def _apply_job(state: State, event: facts.Event) -> None:
    """From a job's dispatch to the capture of its work."""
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
        case events.Migrated(last_job, left):
            state.last_job, state.migrated, state.left_by_old_wave = max(state.last_job, last_job), True, left
        case events.Dropped(id) if id in state.units:
            _dropped(state, state.units[id])


def _dispatched(state: State, event: events.Dispatched) -> None:
    state.may_dispatch, state.rolling_back = False, None
    if event.units:
        state.left_by_old_wave = []
    if event.units and not event.in_rooms:  # In chat a wave's work lands together, so a retry rejoins the rest.
        state.batch = []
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
            _forget_failures(state)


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
    some_are_done = bool(report.parked) and len(report.parked) < len(report.tasks)
    _end_job(state, report.job, "done" if some_are_done else report.outcome, report.summary)
    state.outcomes[report.job] = report.outcome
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
        if id in report.parked or report.outcome == "spec-problem":
            task.waiting = report
    if unit := state.unit_of(report.job):
        unit.report = report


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
    _close(state, unit)
    for other in state.held:
        if other.on_disk:
            state.on_disk |= {path: entry for path, entry in other.work.done.items() if path in unit.work.edits}


def _close(state: State, unit: Unit) -> None:
    del state.units[unit.id]
    still_used = {path for other in state.units.values() for path in other.work.edits}
    state.on_disk = {path: entry for path, entry in state.on_disk.items() if path in still_used}
    for job in [job for job in state.out.values() if job.unit == unit.id]:
        _end_job(state, job.id, "dropped", "")
    state.tasks[unit.id].included = []
    state.left_out.update(unit.disowned)
    state.batch = [id for id in state.batch if id != unit.id]


def _apply_queue(state: State, event: facts.Event) -> None:
    """From the first check of some work to its landing."""
    match event:
        case events.Batched(units):
            state.batch = units
        case events.Checked():
            _checked(state, event)
        case events.Retried():
            _forget_failures(state)
        case events.Formatted():
            _formatted(state, event)
        case events.LeftOut(paths):
            state.never_landed.update(paths)
        case events.Ignored(paths):
            state.ignored.update(paths)
        case events.Weighed(id, idle, commands) if id in state.units:
            state.units[id].weighed, state.units[id].idle = commands, idle
        case events.Probed():
            state.probed = event
        case events.Baselined(checks):
            state.baselined.update(checks)
        case events.Held(id) if id in state.units:
            state.units[id].held = True
        case events.Released(units):
            _released(state, [state.units[id] for id in units])
        case events.Failed():
            _failed(state, event)
        case events.Stashing():
            state.stashing = event
        case events.Stashed():
            state.stashing = None
            state.stashes.append(event)
        case events.Moving():
            state.moving = event
        case events.Moved(arrived):
            if arrived and state.moving:
                _arrived(state, state.moving)
            state.moving = None
        case events.Swept(subject):
            state.swept = subject
        case events.RollingBack(keep):
            state.rolling_back = keep
        case events.Archiving(folder):
            state.archiving = folder


def _checked(state: State, run: events.Checked) -> None:
    state.results.setdefault(run.trial, {}).setdefault(run.check, []).append(run)
    if len(state.results) > _TRIALS_KEPT + 3 * len(state.units):
        del state.results[next(iter(state.results))]


def _forget_failures(state: State) -> None:
    for results in state.results.values():
        for check in [check for check, runs in results.items() if runs[-1].exit]:
            del results[check]


def _formatted(state: State, event: events.Formatted) -> None:
    state.formatted.update(edit.new for edit in event.edits.values())
    for unit in state.units.values():
        edits = dict(unit.work.edits)
        for path in edits.keys() & event.edits.keys():
            if edits[path].new == event.edits[path].old:
                edits[path] = Edit(edits[path].old, event.edits[path].new)
        unit.work = unit.work._replace(edits=edits)


def _released(state: State, units: list[Unit]) -> None:
    first, *others = units
    first.released = True
    for other in others:
        del state.units[other.id]
        edits = dict(first.work.edits)
        for path, edit in other.work.edits.items():
            edits[path] = Edit(edits.get(path, edit).old, edit.new)
        first.work = first.work._replace(edits=edits)
        first.tasks = first.tasks + other.to_tick
        first.files = first.files + other.files
        first.cleared += other.cleared


def _failed(state: State, failure: events.Failed) -> None:
    for id in failure.marks:
        state.tasks[id].failures.append(failure)
    if unit := state.units.get(failure.unit):
        unit.stage, unit.held, unit.failure, unit.ending = "failed", False, failure, None
        state.batch = [id for id in state.batch if id != unit.id]
        if failure.blamed and failure.blamed not in unit.blamed:
            unit.blamed.append(failure.blamed)


def _arrived(state: State, moving: events.Moving) -> None:
    for unit in [state.units[id] for id in moving.units if id in state.units]:
        _close(state, unit)
    if moving.checked in state.results:
        # A hook's result is about what was staged, and says nothing of the next commit.
        commands = {check: runs for check, runs in state.results[moving.checked].items() if not check.is_hook}
        state.results[Trial(moving.commit, {}).key] = commands
