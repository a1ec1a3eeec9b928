"""How what the user and the main agent say changes the state."""

from dataclasses import replace

from skillgen.engine import events, facts
from skillgen.engine.state import State
from skillgen.engine.units import Unit, review_gates


def apply_answer(state: State, event: facts.Event) -> None:
    match event:
        case events.Confirmed():
            _confirmed(state, event)
        case events.Opted(tasks):
            state.opted.update(tasks)
        case events.Narrowed(flags):
            state.narrowed = flags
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


def apply_revision(state: State, event: facts.Event) -> None:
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
            unit.ending = "noted", "there is a new note about it"


def _ruled(unit: Unit, paths: list[str], commit: bool) -> None:
    if commit:
        unit.cleared += paths
    else:
        unit.disowned += paths
        unit.work = unit.work._replace(
            edits={path: edit for path, edit in unit.work.edits.items() if path not in paths}
        )
