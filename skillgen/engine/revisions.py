"""Changes of mind: the user's notes must reach the documents, and ticks must still fit what those say."""

from collections.abc import Sequence

from skillgen.engine import messages
from skillgen.engine.events import Rebriefed, Redoing, Revising
from skillgen.engine.facts import Landed, Reaffirmed, Reopened, Tick
from skillgen.engine.progress import terms
from skillgen.engine.situation import Coverage, Situation
from skillgen.engine.state import State
from skillgen.engine.steps import STOP, Ask, Chore, Land, Option, some
from skillgen.plan.model import Plan


def take_in(state: State, note_command: str, paths: Sequence[str], *, is_undisturbed: bool = False) -> Chore:
    """`is_undisturbed` says that any edit to the documents from now on is the main agent's own."""
    said = []
    for note in state.open_notes:
        about = f" about {some(note.tasks)}" if note.tasks else ""
        said += [f"The user said{about}:", *(f"> {line}" for line in note.text.splitlines())]
    advice = (
        f"Put what lasts of that into the proposal, specs, design and plan ({', '.join(paths)}), and take out what it "
        "contradicts. Edit a ticked task only if its words are now wrong, and leave every box as it is. "
        "Add a task for new work. If nothing lasts, change nothing."
    )
    last = state.open_notes[-1].id
    command = f"{note_command} --taken-in {last}"
    return Chore("\n".join([*said, advice]), command, [Revising()] if is_undisturbed else [], paths, last)


def rebriefed(now: Situation) -> list[Rebriefed]:
    """A worker in chat that has changed no file yet is to work from its brief as the note has left it."""
    if not now.is_as_noted:
        return []
    found = []
    for unit in now.state.units.values():
        if unit.stage != "working" or unit.terms == now.asked_of(unit.tasks):
            continue
        if not now.layout.named(unit.files, now.repository.dirty):
            found.append(Rebriefed(unit.id, now.asked_of(unit.tasks)))
    return found


def outdated(state: State, plan: Plan, coverage: Coverage) -> dict[str, list[str]]:
    """The ticked tasks that vouch for words which have changed since, each with what has."""
    found = {}
    for id, tick in state.ticks.items():
        is_comparable = tick.terms and id in plan.tasks and plan.tasks[id].done  # Format 1 kept no digests.
        changes = _changes(tick, plan, coverage) if is_comparable else []
        if changes:
            found[id] = changes
    return found


def _changes(tick: Tick, plan: Plan, coverage: Coverage) -> list[str]:
    changes = [] if tick.terms == terms(plan, [tick.task]) else ["the task's text"]
    for label in coverage.of(plan.tasks[tick.task]) | tick.requirements:
        if coverage.digests.get(label) != tick.requirements.get(label):
            changes.append(f'the requirement "{label}"')
    return changes


def settle(now: Situation) -> Ask | Land | None:
    """Ask about outdated ticks, and reopen those that the user wants redone."""
    coverage = now.repository.coverage
    changed = outdated(now.state, now.plan, coverage)
    if not changed:
        return None
    to_redo = [id for id in changed if now.state.tasks[id].revised]
    if to_redo:
        message = messages.about(now.config, now.name, f"reopen {some(to_redo)}, as the documents have changed")
        untick = sorted(now.plan.reopened_with(to_redo))
        return Land(message, Landed("documents"), untick=untick, facts=[Reopened(to_redo)])
    listing = "".join(f"\n  {id}: {some(changes)}" for id, changes in changed.items())
    kept = [Reaffirmed(id, terms(now.plan, [id]), coverage.of(now.plan.tasks[id])) for id in changed]
    options = [
        Option("redo", "Redo them, so that the code follows", [Redoing(changed)]),
        Option("keep", "The work still fits: keep the ticks", kept),
        STOP,
    ]
    text = f"The documents have changed since these tasks were ticked:{listing}\nTo redo only some, untick those first."
    return Ask("revised", text, options)
