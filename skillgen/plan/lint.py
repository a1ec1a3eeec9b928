"""Findings: the reader's errors, and warnings about a plan that runs but could mislead."""

from collections.abc import Iterable, Iterator

from skillgen.errors import nearest
from skillgen.plan.model import Finding, Plan
from skillgen.plan.reader import read
from skillgen.plan.specs import covered
from skillgen.plan.tree import Node
from skillgen.rules import CATEGORIES, MAX_PARALLEL
lazy from skillgen.plan.layout import Layout
lazy from skillgen.plan.masking import hidden_failure


def lint_plan(
    content: str | bytes, *, requirements: Iterable[str] = (), max_parallel: int = MAX_PARALLEL, depth: int = 0
) -> list[Finding]:
    """Every finding, in line order. `requirements` are the names that the plan's tasks should cover."""
    reading = read(content, depth)
    plan, findings = reading.plan, reading.findings
    if not plan or any(finding.is_error for finding in findings):
        return sorted(set(findings))
    findings += _done_too_soon(plan)
    findings += _chores(plan)
    findings += _struck_out(reading.nodes)
    findings += _hidden_failures(reading.nodes)
    if plan.mode == "graph":
        findings += _thin_tasks(plan)
        findings += _stale_headings(Layout(reading, plan, max_parallel))
    # A plain list has no way to say what it covers.
    if plan.mode == "graph" or any(box.covers for box in plan.boxes):
        findings += uncovered(plan, requirements)
    return sorted(set(findings))


def uncovered(plan: Plan, requirements: Iterable[str]) -> list[Finding]:
    names = set(requirements)
    return [
        Finding(1, 1, "W030", f'no task covers the requirement "{name}"; add it to the `covers:` of a task')
        for name in sorted(names - covered(plan.boxes, names))
    ]


def _done_too_soon(plan: Plan) -> Iterator[Finding]:
    required = [task for task in plan.open if not task.optional and not task.chore]
    unfinished = {box.id for task in required for box in plan.lineage(task)}
    with_open_checks = {box.parent for box in plan.boxes if box.kind == "check" and not box.done}
    for box in plan.boxes:
        if not box.done:
            continue
        awaited = [id for id in box.depends if id in unfinished]
        if awaited:
            message = f"{box.id} is ticked but depends on {awaited[0]}, which is open; untick it or drop the dependency"
            yield Finding(box.line, 1, "W011", message)
        elif box.id in unfinished or box.id in with_open_checks:
            yield Finding(box.line, 1, "W011", f"{box.id} is ticked but holds an open box; untick it, or tick that")


def _struck_out(nodes: list[Node]) -> Iterator[Finding]:
    for node in nodes:
        if node.fields.struck and node.kind == "task" and not node.item.done:
            message = f"{node.id} is struck out but open, so it will run; delete it, or drop its [ ]"
            yield Finding(node.line, 1, "W004", message)


def _stale_headings(layout: Layout) -> Iterator[Finding]:
    misplaced = layout.misplaced()
    if misplaced:
        task, number = misplaced
        yield Finding(task.line, 1, "W010", f"stale Wave headings: {task.id} runs in Wave {number}; run lint --fix")


def _thin_tasks(plan: Plan) -> Iterator[Finding]:
    for task in plan.open:
        if not task.files:
            message = f"{task.id} names no files, so it runs alone; add `- files: path, folder/`"
            yield Finding(task.line, 1, "W020", message)
        if not task.verify:
            message = f"{task.id} has no command to check it; add `- verify:` and one command in backticks"
            yield Finding(task.line, 1, "W021", message)
        if task.category and task.category not in CATEGORIES:
            hint = nearest(task.category, CATEGORIES)
            if hint:
                yield Finding(task.line, 1, "W022", f"{task.category} is not a known category{hint}; correct it")


def _chores(plan: Plan) -> Iterator[Finding]:
    for task in plan.open:
        if task.chore:
            message = f"{task.id} only {task.chore}s, which skillgen does itself, so no worker gets it; delete it"
            yield Finding(task.line, 1, "W024", message)


def _hidden_failures(nodes: list[Node]) -> Iterator[Finding]:
    for node in nodes:
        if node.item.done:
            continue
        for command in node.fields.verify:
            part = hidden_failure(command)
            if part:
                message = f"`{part[:60]}` lets the verify of {node.id} pass after a failure; remove that part"
                yield Finding(node.line, 1, "W023", message)
