"""What the user tells a run. Each function returns the reply to print."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from skillgen.briefs.handing import hand_out
from skillgen.drivers.inbox import task_named
from skillgen.engine.events import Answered, Confirmed, Noted, TakenIn, Through
from skillgen.engine.facts import Event, Reopened
from skillgen.errors import SkillgenError
from skillgen.files import write_atomic
from skillgen.repo.change import Change
lazy from skillgen.drivers.fixing import require_sound_plan
lazy from skillgen.plan.edit import set_boxes


def note(change: Change, text: str, ids: Sequence[str]) -> str:
    if not text.strip():
        raise SkillgenError("the note is empty; pass the user's words")
    change.require_folder()
    tasks = [task_named(change, id) for id in ids]
    with change.journal.lock():
        events: list[Event] = [Noted(text, tasks)]
        if ticked := [id for id in tasks if change.plan.tasks[id].done]:
            write_atomic(change.plan_file, set_boxes(change.plan, untick=change.plan.reopened_with(ticked)))
        if reopened := [id for id in tasks if id in ticked or id in change.state.deferred]:
            events.append(Reopened(reopened))
        change.append(*events)
        state = change.state
        out = hand_out(change, [job for job in state.pending() if not state.dispatches[job.id].in_rooms])
    lines = [f"Noted, and reopened {', '.join(tasks)}." if tasks else "Noted."]
    if out:
        jobs = ", ".join(job["id"] for job in out)
        lines.append(f"The brief of {jobs} has it too, for an agent that has yet to start.")
    return "\n".join([*lines, f"Next: {_again(change)}"])


def take_in(change: Change, id: str) -> str:
    """The main agent says that the documents hold what lasts of this note and the ones before it."""
    with change.journal.lock():
        state = change.state
        ids = [note.id for note in state.notes]
        if id not in ids:
            raise SkillgenError(f"{change.name} has no note {id}; run {_again(change)} to see what is due")
        taken = [note.id for note in state.open_notes if note.id in ids[: ids.index(id) + 1]]
        if taken:
            require_sound_plan(change)
            change.append(TakenIn(taken, change.documents_digest()))
    return f"Taken in. Next: {_again(change)}"


def _again(change: Change) -> str:
    """In the phase that the change is in."""
    state = change.state
    if state.question:
        return state.question.again
    phase = "apply" if change.plan_file.exists() else "propose"
    if state.pending():
        phase = state.pending()[0].phase
    return change.as_before() if phase == "apply" else change.again(phase)


def answer(change: Change, id: str, choice: str) -> str:
    with change.journal.lock():
        asked = change.state.question
        if not asked or asked.question != id:
            raise SkillgenError(f"{id} is not the open question; run {_again(change)} to see what is due")
        if choice not in asked.options:
            raise SkillgenError(f"{choice} is not an option; use one of {', '.join(asked.options)}")
        events, reply = asked.options[choice], ""
        if choice == "branch":
            name = _switch_to_new_branch(change)
            events = [replace(event, branch=name) if isinstance(event, Confirmed) else event for event in events]
            reply = f"Now on the branch {name}. "
        change.append(Answered(id, choice), *events)
    goes_on = any(isinstance(event, Through) for event in events)
    return f"{reply}Next: {change.again() if goes_on else asked.again}"


def _switch_to_new_branch(change: Change) -> str:
    refs = change.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    taken = {ref.partition("/")[0] for ref in refs}
    names = (change.slug if number == 1 else f"{change.slug}-{number}" for number in count(1))
    name = next(each for each in names if each not in taken)
    change.git("switch", "-c", name)
    return name
