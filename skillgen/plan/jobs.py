"""What apply will dispatch. A wave of tasks is not a wave of jobs: one worker takes a whole batch."""

from collections.abc import Sequence
from typing import NamedTuple

from skillgen.plan.model import Box, Plan
from skillgen.plan.waves import schedule

_MOST_SHOWN = 8


class PlannedJob(NamedTuple):
    wave: int
    tasks: list[str]
    after: list[str]  # The unfinished tasks, groups and sections that it states it depends on.
    reason: str  # Whatever else keeps it out of an earlier wave.

    @property
    def waits(self) -> str:
        """Why it is not in the first wave."""
        stated = f"it depends on {some(self.after)}" if self.after else ""
        return "; ".join(filter(None, [stated, self.reason]))


def plan_jobs(plan: Plan, cap: int, *, one_at_a_time: bool = False) -> list[PlannedJob]:
    """The jobs for the open tasks, in order."""
    batches = batches_of(plan)
    files = {first: [file for task in tasks for file in task.files] for first, tasks in batches.items()}
    carried = [task.id for tasks in batches.values() for task in tasks[1:]]
    heads = plan.skipping(carried)
    result = schedule(heads, files, cap)
    waves = schedule(heads, files, 1).waves if one_at_a_time else result.waves
    awaited = _awaited(plan)
    jobs = []
    for number, wave in enumerate(waves, 1):
        for first in wave:
            task = plan.tasks[first]
            after = list(dict.fromkeys(name for box in plan.lineage(task) for name in awaited[box.id]))
            reason = result.held.get(first) or task.waits
            if number == 1:
                after, reason = [], ""
            elif not reason and not after:
                reason = "jobs run one at a time" if one_at_a_time else "it follows a task that gets no job"
            jobs.append(PlannedJob(number, [each.id for each in batches[first]], after, reason))
    return jobs


def batches_of(plan: Plan) -> dict[str, list[Box]]:
    """The open tasks of each job in the order that they run, by the id of the first."""
    jobs: dict[object, list[Box]] = {}
    for node in plan.needs:
        task = plan.tasks.get(node)
        if task and not task.done:
            jobs.setdefault(task.id if task.batch is None else task.batch, []).append(task)
    return {tasks[0].id: tasks for tasks in jobs.values()}


def some(ids: Sequence[str]) -> str:
    more = ", ..." if len(ids) > _MOST_SHOWN else ""
    return ", ".join(ids[:_MOST_SHOWN]) + more


def _awaited(plan: Plan) -> dict[str, list[str]]:
    """For each box, the first few unfinished boxes and sections that it depends on."""
    unfinished = {box.id for task in plan.open for box in plan.lineage(task)}
    awaited = {}
    for box in plan.boxes:
        names = [name for name in box.depends if name in unfinished or name not in plan.by_id]
        awaited[box.id] = names[: _MOST_SHOWN + 1]
    return awaited
