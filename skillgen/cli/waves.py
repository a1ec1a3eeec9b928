import re
from collections.abc import Iterator

import click

from skillgen.cli.output import count, finish, json_option
from skillgen.cli.plans import open_plan
from skillgen.plan.model import Plan
from skillgen.plan.reader import parse_plan
from skillgen.plan.waves import Schedule, compute_waves

_KEYS = ("id", "line", "kind", "done", "title", "depends", "files", "verify", "critical")


@click.command("waves")
@click.argument("plan_name", metavar="PLAN")
@json_option
@click.option(
    "--format", "form", type=click.Choice(["text", "mermaid"]), default="text", help="Mermaid draws the graph."
)
def waves_command(plan_name: str, as_json: bool, form: str) -> None:
    """Show the schedule of a plan's open tasks.

    PLAN is a change name, a folder, a file, or - for standard input.
    """
    source = open_plan(plan_name)
    plan = parse_plan(source.content, path=source.name, depth=source.depth)
    schedule = compute_waves(plan, source.config.max_parallel)
    if form == "mermaid" and not as_json:
        print("\n".join(_mermaid(plan, schedule)))
        return
    tier = source.config.tier(len(plan.tasks))
    data = {
        "mode": plan.mode,
        "tier": tier,
        "waves": schedule.waves,
        "critical_path": plan.critical_path,
        "held": schedule.held,
        "tasks": [{key: getattr(box, key) for key in _KEYS} for box in plan.boxes],
    }
    left = f"{len(plan.open)} of {count(len(plan.tasks), 'task')} open in {count(len(schedule.waves), 'wave')}"
    finish(as_json, data, _text(plan, schedule, tier), f"{left} ({plan.mode}, {tier})" if plan.open else "complete")


def _text(plan: Plan, schedule: Schedule, tier: str) -> Iterator[str]:
    for number, wave in enumerate(schedule.waves, 1):
        yield f"Wave {number}"
        for task in map(plan.tasks.__getitem__, wave):
            after = f" (after {_some(task.depends)})" if task.depends else ""
            yield f"  {task.id}  {task.title[:80]}{after}{' [critical]' if task.critical else ''}"
            if task.id in schedule.held:
                yield f"      held back: {schedule.held[task.id]}"
    if plan.critical_path:
        yield f"Critical path: {' -> '.join(plan.critical_path)}"
    if tier == "trivial" and plan.open:
        yield "In the trivial tier, apply takes these one at a time, with no reviews."
    elif any(task.batch is not None for task in plan.open[1:]):
        yield "A task that states no dependencies waits for all above it. The propose skill can upgrade the plan."


def _some(ids: tuple[str, ...]) -> str:
    return ", ".join(ids[:8]) + (", ..." if ids[8:] else "")


def _mermaid(plan: Plan, schedule: Schedule) -> Iterator[str]:
    names = {task.id: f"n{task.line}" for task in plan.open}
    yield "flowchart LR"
    for number, wave in enumerate(schedule.waves, 1):
        yield f'  subgraph wave{number}["Wave {number}"]'
        for task in map(plan.tasks.__getitem__, wave):
            label = re.sub(r"[^\w .,/()-]", lambda char: f"#{ord(char[0])};", f"{task.id} {task.title[:60]}")
            yield f'    {names[task.id]}["{label}"]{":::critical" if task.critical else ""}'
        yield "  end"
    awaited = set(names)
    for node in reversed(list(plan.needs)):
        if node in awaited:
            awaited.update(plan.needs[node])
    for node, needs in plan.needs.items():
        # A junction is drawn as a dot, and only where several tasks meet. Its own tasks imply any before them.
        tasks = [each for each in needs if each in plan.tasks and each in names]
        shown = tasks if tasks and node.startswith("stage ") else needs
        before = list(dict.fromkeys(names[each] for each in shown if each in names))
        if node in awaited and node not in plan.tasks and before:
            names[node] = f"j{len(names)}" if before[1:] else before.pop()
            if before:
                yield f'  {names[node]}((" "))'
        yield from (f"  {each} --> {names[node]}" for each in before if node in names)
    yield "  classDef critical stroke-width:3px"
