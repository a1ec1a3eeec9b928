from collections.abc import Iterator
from itertools import groupby

import click

from skillgen.cli.output import count, finish, json_option
from skillgen.cli.plans import open_plan
from skillgen.cli.style import Style, terminal_style
from skillgen.plan.jobs import PlannedJob, plan_jobs, some
from skillgen.plan.model import Box, Plan
from skillgen.plan.reader import parse_plan
from skillgen.plan.waves import Schedule, compute_waves
lazy from skillgen.plan.mermaid import flowchart

_KEYS = ("id", "line", "kind", "done", "title", "depends", "files", "verify", "critical", "optional", "chore")


@click.command("waves")
@click.argument("plan_name", metavar="PLAN")
@json_option
@click.option(
    "--format", "form", type=click.Choice(["text", "mermaid"]), default="text", help="Mermaid draws the graph."
)
def waves_command(plan_name: str, as_json: bool, form: str) -> None:
    """Show the jobs that apply will dispatch, and why each waits.

    PLAN is a change name, a folder, a file, or - for standard input.
    """
    source = open_plan(plan_name)
    plan = parse_plan(source.content, path=source.name, depth=source.depth)
    cap = source.config.max_parallel
    if form == "mermaid" and not as_json:
        print("\n".join(flowchart(plan, compute_waves(plan, cap).waves)))
        return
    tier = source.config.tier(len(plan.tasks))
    jobs = plan_jobs(plan.by_default(), cap, one_at_a_time=tier == "trivial")
    data = _data(plan, tier, compute_waves(plan, cap), jobs) if as_json else {}
    finish(as_json, data, _text(plan, tier, jobs, terminal_style()), _summary(plan, tier, jobs))


def _data(plan: Plan, tier: str, schedule: Schedule, jobs: list[PlannedJob]) -> dict[str, object]:
    return {
        "mode": plan.mode,
        "tier": tier,
        "waves": schedule.waves,
        "jobs": [{"wave": job.wave, "tasks": job.tasks, "waits": job.waits} for job in jobs],
        "critical_path": plan.critical_path,
        "held": schedule.held,
        "hidden": [box._asdict() for box in plan.hidden],
        "tasks": [{key: getattr(box, key) for key in _KEYS} for box in plan.boxes],
    }


def _summary(plan: Plan, tier: str, jobs: list[PlannedJob]) -> str:
    if not plan.open:
        return "complete"
    waves = count(jobs[-1].wave if jobs else 0, "wave")
    where = waves if len(jobs) == len(plan.open) else f"{count(len(jobs), 'job')} and {waves}"
    return f"{len(plan.open)} of {count(len(plan.tasks), 'task')} open in {where} ({plan.mode}, {tier})"


def _text(plan: Plan, tier: str, jobs: list[PlannedJob], style: Style) -> Iterator[str]:
    for number, wave in groupby(jobs, key=lambda job: job.wave):
        yield style.line(("heading", f"Wave {number}"))
        for job in wave:
            yield from _job(plan, job, style)
    yield from _left_out(plan, style)
    for finding in plan.warnings:
        yield style.line(("warning", f"Line {finding.line}: "), finding.message)
    if plan.critical_path:
        yield f"Critical path: {' -> '.join(plan.critical_path)}"
    if tier == "trivial" and jobs:
        yield "In the trivial tier, apply takes these one at a time, and reviews only weakly checked work."
    elif any(task.batch is not None for task in plan.open[1:]):
        yield "A task that states no dependencies waits for all above it. The propose skill can upgrade the plan."


def _job(plan: Plan, job: PlannedJob, style: Style) -> Iterator[str]:
    first, *others = job.tasks
    after = f" (after {some(job.after)})" if job.after else ""
    yield _task(plan.tasks[first], style, remark=after)
    for id in others:
        yield _task(plan.tasks[id], style, lead="  then ")
    if job.reason:
        yield style.line(("quiet", f"      held back: {job.reason}"))


def _task(task: Box, style: Style, lead: str = "", remark: str = "") -> str:
    mark = " [critical]" if task.critical else ""
    return style.line(
        "  ", ("quiet", lead), ("name", task.id), "  ", ("title", task.title), ("quiet", remark), ("warning", mark)
    )


def _left_out(plan: Plan, style: Style) -> Iterator[str]:
    sections = {
        "Optional: skipped unless you include them at the start": [task for task in plan.open if task.optional],
        "Left to skillgen, which commits and archives": [
            task for task in plan.open if task.chore and not task.optional
        ],
    }
    for heading, tasks in sections.items():
        if tasks:
            yield style.line(("heading", heading))
            yield from (_task(task, style) for task in tasks)
    if plan.hidden:
        yield style.line(("heading", "Hidden in code or a comment, so not run"))
        yield from (style.line("  ", ("name", f"line {box.line}  "), ("title", box.title)) for box in plan.hidden)
