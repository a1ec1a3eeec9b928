"""What the journal says about a plan and its tasks."""

from skillgen.config import Config
from skillgen.files import digest
from skillgen.plan.model import Box, Plan
from skillgen.rules import Tier
from skillgen.run.core.state import Event, State, edit_plan, event


def tier(state: State, plan: Plan, config: Config) -> Tier:
    """Follow-up tasks do not raise it."""
    return config.tier(len(plan.tasks.keys() - state.follow_ups))


def mark(task: Box) -> str:
    return digest(task.title, task.files, task.verify)[:8]


def terms(plan: Plan, id: str) -> str:
    """A digest of all that ticking a task would vouch for."""
    task = plan.tasks.get(id)
    return digest(task and (task.title, task.verify), [check.title for check in plan.checks(id)])[:8]


def attempts(state: State, task: Box) -> int:
    """Failures count against a task as it was written: edit it, and it starts afresh."""
    return sum(each["charged"] for each in state.task(task.id).failures if each["marks"].get(task.id) == mark(task))


def evidence(state: State, task: Box) -> list[str]:
    """The commands that passed on a task's files when it was committed."""
    commit = state.task(task.id).commit
    return [*commit["verify"][task.id], *commit["checks"]] if commit else []


def untick(state: State, plan: Plan, tasks: list[str]) -> list[Event]:
    """Open these tasks' boxes on disk, so that an open wave does not take that for an edit to the plan."""
    boxes = plan.reopened_with(tasks)
    events = [edit_plan(untick=sorted(boxes))]
    if state.wave:
        events.append(event("rebased", wave={"ticked": [id for id in state.wave.ticked if id not in boxes]}))
    return events


def upgrade_hint(plan: Plan, config: Config) -> list[str]:
    if config.tier(sum(task.batch is not None for task in plan.open)) == "trivial":
        return []
    return [f"This plain list runs in order; /{config.prefix}-propose can upgrade it to run in parallel."]
