"""What the state says about a plan's tasks."""

import re
from collections.abc import Collection, Iterable

from skillgen.config import Config
from skillgen.engine.events import Verify
from skillgen.engine.state import State
from skillgen.files import fingerprint
from skillgen.plan.model import Box, Plan
lazy from skillgen.plan.edit import bare_words

_FIELD = re.compile(r"\W*+(?:files?|verify|covers|category|depends(?: on)?)[*_]*\s*:", re.I)


def mark(task: Box) -> str:
    return fingerprint(task.title, task.files, task.verify)[:8]


def terms(plan: Plan, tasks: Iterable[str]) -> str:
    """A digest of the words that ticking these tasks would vouch for."""
    boxes = [box for id in tasks if id in plan.tasks for box in (plan.tasks[id], *plan.checks(id))]
    return fingerprint([_words(box) for box in boxes])[:8]


def _words(box: Box) -> list[str]:
    """Apart from its tick, and from the fields and marks that only say how it is run."""
    lines = [line for line in box.text.splitlines()[1:] if not _FIELD.match(line)]
    return bare_words("\n".join([box.title, *lines]))


def attempts(state: State, task: Box) -> int:
    """Failures count against a task as it was written: edit it, and it starts afresh."""
    failures = state.tasks[task.id].failures
    return sum(failure.charged for failure in failures if failure.marks[task.id] == mark(task))


def is_blocked(state: State, config: Config, task: Box) -> bool:
    return attempts(state, task) >= config.caps.attempts


def verifies(plan: Plan, tasks: Collection[str]) -> list[Verify]:
    """The command of each box that finishing these tasks would tick."""
    found = []
    for box, ids in plan.ticked_with(tasks).items():
        if command := plan.by_id[box].verify:
            found.append(Verify(ids, command))
    return found


def is_by_person(state: State, id: str) -> bool:
    """Whether a ticked task is one that the user was asked to do: they confirmed it, or deferred and then ticked it."""
    return id in state.deferred or (id in state.ticks and state.ticks[id].how == "person")


def ticked_verifies(state: State, plan: Plan) -> list[Verify]:
    """The commands that must hold for the ticked boxes, less those that the user has retired."""
    ticked = [id for id, task in plan.tasks.items() if task.done and not is_by_person(state, id)]
    return [verify for verify in verifies(plan, ticked) if verify.command not in state.retired]


def unexplained_ticks(state: State, plan: Plan) -> list[str]:
    """Tasks that were ticked or unticked by hand."""
    return [id for id, task in plan.tasks.items() if task.done != (id in state.ticks)]


def open_checks(plan: Plan) -> list[str]:
    """The lines of open checks, apart from those of tasks that are open or were skipped."""
    unfinished = {box.id for task in plan.open for box in plan.lineage(task)} | plan.skipped
    excused = {check.id for id in unfinished for check in plan.checks(id)}
    return [str(box.line) for box in plan.boxes if box.kind == "check" and not box.done and box.id not in excused]


def upgrade_hint(plan: Plan, config: Config) -> list[str]:
    if config.tier(sum(task.batch is not None for task in plan.open)) == "trivial":
        return []
    return [f"This plain list runs in order; {config.invocation('propose')} can upgrade it to run in parallel."]
