"""How the state changes from the first check of some work to its landing."""

from skillgen.engine import events, facts
from skillgen.engine.fold.jobs import close, forget_failures
from skillgen.engine.state import State
from skillgen.engine.units import Unit
from skillgen.engine.work import Edit, Trial

_TRIALS_KEPT = 200


def apply_queue(state: State, event: facts.Event) -> None:
    match event:
        case events.Batched(units):
            state.batch = units
        case events.Checked():
            _checked(state, event)
        case events.Retried():
            forget_failures(state)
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
        case events.Swept(subject):
            state.swept = subject
        case _:
            _apply_intent(state, event)


def _apply_intent(state: State, event: facts.Event) -> None:
    """What is begun on the user's side, and must be finished after a kill."""
    match event:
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
        case events.RollingBack(keep):
            state.rolling_back = keep
        case events.Archiving(folder):
            state.archiving = folder


def _checked(state: State, run: events.Checked) -> None:
    state.results.setdefault(run.trial, {}).setdefault(run.check, []).append(run)
    if len(state.results) > _TRIALS_KEPT + 3 * len(state.units):
        del state.results[next(iter(state.results))]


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
        close(state, unit)
    if moving.checked in state.results:
        # A hook's result is about what was staged, and says nothing of the next commit.
        commands = {check: runs for check, runs in state.results[moving.checked].items() if not check.is_hook}
        state.results[Trial(moving.commit, {}).key] = commands
