"""The boxes of a plan that no worker gets: optional tasks, chores, and boxes hidden in code."""

from collections.abc import Iterator

from skillgen.engine.state import State
from skillgen.engine.steps import some
from skillgen.plan.model import Box, Plan

_MOST_NAMED = 64


def skipped_tasks(plan: Plan, state: State) -> list[str]:
    """Chores are the helper's own. An optional task counts once the user has asked for it, or it has been done."""

    def is_unwanted(task: Box) -> bool:
        return task.optional and not (task.done or task.id in state.opted or task.id in state.ticks)

    return [task.id for task in plan.tasks.values() if task.chore or is_unwanted(task)]


def optional_tasks(plan: Plan) -> list[str]:
    """Those that are open and skipped."""
    return [box.id for box in plan.left if not box.chore]


def left_open(plan: Plan) -> Iterator[str]:
    """What the user is told at the start and at the end."""
    optional = optional_tasks(plan)
    if optional:
        yield f"Optional, so left open: {some(optional, _MOST_NAMED)}."
    archives = [box.id for box in plan.left if box.chore == "archive"]
    if archives:
        yield f"Left open until the change is archived: {some(archives)}."
    if plan.hidden:
        boxes = [f"line {box.line} ({box.title[:60]})" for box in plan.hidden]
        yield f"Not run, since a box in code or in a comment is no task: {some(boxes, _MOST_NAMED)}."
