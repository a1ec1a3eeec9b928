"""How each event changes the state."""

from collections.abc import Iterable

from skillgen.engine import facts
from skillgen.engine.fold.answers import apply_answer, apply_revision
from skillgen.engine.fold.jobs import apply_job
from skillgen.engine.fold.queue import apply_queue
from skillgen.engine.fold.record import apply_fact
from skillgen.engine.state import State


def fold(history: Iterable[facts.Event]) -> State:
    state = State()
    for event in history:
        apply(state, event)
    return state


def apply(state: State, event: facts.Event) -> None:
    if isinstance(event, facts.Fact):
        apply_fact(state, event)
    else:
        apply_answer(state, event)
        apply_revision(state, event)
        apply_job(state, event)
        apply_queue(state, event)
