"""A plan's tasks as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from skillgen.plan.model import Box, Plan


def flowchart(plan: Plan, waves: list[list[str]], heading: str = "Wave") -> Iterator[str]:
    names = {id: f"n{plan.tasks[id].line}" for wave in waves for id in wave}
    yield "flowchart LR"
    for number, wave in enumerate(waves, 1):
        yield f'  subgraph wave{number}["{heading} {number}"]'
        for id in wave:
            yield f"    {names[id]}{_label(plan.tasks[id])}"
        yield "  end"
    yield from _edges(plan, names)
    yield "  classDef critical stroke-width:3px"


def _label(task: Box) -> str:
    text = re.sub(r"[^\w .,/()-]", lambda char: f"#{ord(char[0])};", f"{task.id} {task.title[:60]}")
    return f'["{text}"]:::critical' if task.critical else f'["{text}"]'


def _edges(plan: Plan, names: dict[str, str]) -> Iterator[str]:
    """A junction is drawn as a dot, and only where several tasks meet."""
    awaited = set(names)
    for node in reversed(list(plan.needs)):
        if node in awaited:
            awaited.update(plan.needs[node])
    for node in plan.needs:
        before = _drawn_before(plan, node, names)
        is_junction = node in awaited and node not in plan.tasks
        if is_junction and len(before) == 1:
            names[node] = before[0]
            continue
        if is_junction and before:
            names[node] = f"j{len(names)}"
            yield f'  {names[node]}((" "))'
        if node in names:
            yield from (f"  {each} --> {names[node]}" for each in before)


def _drawn_before(plan: Plan, node: str, names: dict[str, str]) -> list[str]:
    drawn = [each for each in plan.needs[node] if each in names]
    tasks = [each for each in drawn if each in plan.tasks]
    if tasks and node.startswith("stage "):  # A stage's own tasks imply all that came before them.
        drawn = tasks
    return list(dict.fromkeys(names[each] for each in drawn))
