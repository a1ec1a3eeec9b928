"""Ending a turn: an action as `next --json` prints it, with what must be journalled for it."""

from typing import Any

from skillgen.briefs.handing import tidy
from skillgen.engine.events import Answered, Asked
from skillgen.repo.change import Change
lazy from skillgen.briefs.halted import halted_report
lazy from skillgen.drivers.ledger import debt_listing
lazy from skillgen.engine import steps

type Outcome = dict[str, Any]


def conclude(change: Change, phase: str, action: steps.Action) -> Outcome:
    tidy(change)
    if isinstance(action, steps.Ask):
        if action.id != change.state.stopped:
            return _ask(change, phase, action)
        change.append(Answered(action.id, ""))  # So that the next call asks again.
        action = steps.Halted(f"The answer to this question was to stop:\n{action.text}")
    withdraw_question(change)
    if isinstance(action, steps.Done):
        return {"action": "done", "summary": action.text + debt_listing(change)}
    if isinstance(action, steps.Chore):
        outcome = {"action": "work", "what": action.text, "command": action.command}
    else:
        outcome = {"action": "halted", "reason": action.text, "report": str(halted_report(change, phase, action))}
    if action.events:
        change.append(*action.events)
    return outcome


def _ask(change: Change, phase: str, question: steps.Ask) -> Outcome:
    asked = change.state.question
    if not asked or asked.question != question.id or asked.again != change.again(phase):
        events = {option.choice: list(option.events) for option in question.options}
        change.append(Asked(question.id, change.again(phase), question.text, events))
    recommended = question.recommended or question.options[0].choice
    options = []
    for option in question.options:
        label = f"{option.label} (recommended)" if option.choice == recommended else option.label
        options.append({"label": label, "command": change.command("answer", question.id, option.choice)})
    asking = {"id": question.id, "text": question.text, "options": options}
    return {"action": "ask", "question": asking, "language": change.config.language or None}


def withdraw_question(change: Change) -> None:
    if asked := change.state.question:
        change.append(Answered(asked.question, ""))
