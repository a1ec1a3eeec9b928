"""`lint --fix`, for the moments at which an agent has just written the plan."""

from skillgen.files import write_atomic
from skillgen.plan.fix import fix_plan
from skillgen.plan.model import PlanError
from skillgen.plan.reader import decode, parse_plan
from skillgen.project import read_plan, shown
from skillgen.repo.change import Change


def fix_plan_file(change: Change) -> None:
    source = decode(read_plan(change.plan_file)) if change.plan_file.is_file() else None
    if isinstance(source, str):
        fixed = fix_plan(source, max_parallel=change.config.max_parallel, depth=change.project.depth)
        if fixed != source:
            write_atomic(change.plan_file, fixed)


def require_sound_plan(change: Change) -> None:
    """A task that was just added is not in the deps block yet. A plan that reads well is left as it is."""
    if not change.plan_file.is_file():
        return
    try:
        _parse(change)
    except PlanError:
        fix_plan_file(change)
        _parse(change)


def _parse(change: Change) -> None:
    parse_plan(read_plan(change.plan_file), path=shown(change.plan_file), depth=change.project.depth)
