"""`next`: do all the bookkeeping that is due, and return the one action for the main agent."""

from collections.abc import Callable, Iterator
from typing import Any

from skillgen.files import write_atomic
from skillgen.run import briefs
from skillgen.run.change import Change
from skillgen.run.core import debt
from skillgen.run.core.progress import upgrade_hint
from skillgen.run.core.state import event
from skillgen.run.core.steps import Ask, Done, Halted, Step, Work, some
from skillgen.run.moves import restore_command

Action = dict[str, Any]


def next_action(change: Change, phase: str) -> Action:
    with change.lock():
        action = _drive(change, phase)
        return {"change": change.name, "phase": phase, **action, "notices": list(_notices(change))}


def _drive(change: Change, phase: str) -> Action:
    if phase == "apply":
        change.git.position()
    # The common repeat, with jobs still out, loads none of what follows.
    if not change.state.pending(phase) or change.state.intents or not change.folder.exists():
        from skillgen.run import effects

        effects.recover(change)
        decide = _decider(change, phase)
        while not change.state.pending(phase):
            step = decide()
            if isinstance(step, Ask | Work | Done | Halted):
                return _conclude(change, phase, step)
            effects.perform(change, step)
            effects.recover(change)
    _withdraw_question(change)
    return {"action": "dispatch", "jobs": briefs.hand_out(change, change.state.pending(phase))}


def _decider(change: Change, phase: str) -> Callable[[], Step]:
    if phase == "apply":
        from skillgen.run.core.apply import decide
        from skillgen.run.situation import situation

        return lambda: decide(situation(change))
    from skillgen.run.core import planning
    from skillgen.run.documents import open_documents

    documents = open_documents(change, phase)
    rule = planning.brainstorm if phase == "brainstorm" else planning.propose
    return lambda: rule(planning.Desk(change.argument, change.helper, change.config, change.state, documents))


def _withdraw_question(change: Change) -> None:
    if question := change.state.question:
        change.journal.append(event("answered", question=question["question"], choice=""))


def _conclude(change: Change, phase: str, step: Ask | Work | Done | Halted) -> Action:
    state = change.state
    briefs.tidy(change)
    if isinstance(step, Ask) and step.id == state.stopped:
        change.journal.append(event("answered", question=step.id, choice=""))  # So that the next call asks again.
        step = Halted(f"The user chose to stop at this question:\n{step.text}")
    if isinstance(step, Ask):
        if not state.question or state.question["question"] != step.id:
            options = {option.choice: option.events for option in step.options}
            change.journal.append(event("asked", question=step.id, phase=phase, text=step.text, options=options))
        shown = [
            {"label": each.label, "command": change.command("answer", step.id, each.choice)} for each in step.options
        ]
        return {"action": "ask", "question": {"id": step.id, "text": step.text, "options": shown}}
    _withdraw_question(change)
    if isinstance(step, Work):
        if step.keys:
            change.journal.append(event("shown", keys=list(step.keys)))
        return {"action": "work", "what": step.text, "command": step.command}
    if isinstance(step, Halted):
        if step.events:
            change.journal.append(*step.events)
        return {"action": "halted", "reason": step.text, "report": str(briefs.failure_report(change, phase, step))}
    if phase != "apply":  # No commit carries the record yet, and the user may commit the folder themselves.
        write_atomic(change.record_file, change.journal.record())
    return {"action": "done", "summary": step.text + debt.listing(state.shared, change.helper)}


def _notices(change: Change) -> Iterator[str]:
    """What this call did that the user would want to know."""
    for each in change.journal.fresh:
        match each["type"]:
            case "committed" if each["what"] == "wave":
                yield f"Committed Wave {each['wave']}: {some(each['tasks'])}."
            case "failed":
                yield f"{some(each['tasks'])} not done ({each['outcome']}): {each['reason'][:200]}"
                if each["saved"]:
                    command = restore_command(each["saved"])
                    yield f"Leave it to the helper. If the user wants its changes, to get them back: {command}"
            case "began" if "/undone-" in each.get("saved", ""):
                yield f"Undone; to get those changes back: {restore_command(each['saved'])}"
            case "ended" if "saved" in each:
                command = restore_command(each["saved"])
                yield f"Edits to {some(each['paths'])} are gone since a hook was cut short. To get them back: {command}"
            case "uncommitted":
                yield f"The commit of {some(each['tasks'])} was undone, so that is open again."
            case "refused":
                yield f"The pre-commit hook staged {some(each['paths'])}; that is refused, and stays out of the commit."
            case "followed":
                yield f"Added follow-up tasks to the plan: {some(each['tasks'])}."
            case "owed":
                yield f"Debt {each['debt']}: {each['text'][:200]}"
            case "dispatched" if each.get("wave", {}).get("number") == 1 and change.config.confirm == "never":
                yield from upgrade_hint(change.plan, change.config)  # Otherwise the first question said it.
