"""From the bytes of tasks.md to a Plan."""

import re
from collections.abc import Iterator
from graphlib import CycleError
from typing import NamedTuple

from skillgen.plan import order
from skillgen.plan.chores import chore_of, may_be_chore
from skillgen.plan.depends import add_clauses
from skillgen.plan.depends.block import add_block, deps_blocks
from skillgen.plan.depends.names import Names
from skillgen.plan.model import Box, Chore, Finding, Plan, PlanError
from skillgen.plan.outline import Outline, fold, read_outline
from skillgen.plan.paths import is_all_prose, is_forbidden, normalise
from skillgen.plan.tree import Node, read_tree
from skillgen.rules import MAX_PLAN_BYTES, PLAN
lazy from skillgen.plan.implied import imply_order, read_evidence
lazy from skillgen.plan.passages import Passages

_MERGE_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")


class Reading(NamedTuple):
    """All that was learned, even of a plan with errors. `plan` is None when no graph could be built."""

    plan: Plan | None
    findings: list[Finding]
    outline: Outline
    nodes: list[Node]


class _Notes:
    """What is known of each task, by id, only once the whole plan has been read."""

    def __init__(self, chores: dict[str, Chore | None]) -> None:
        self.chores = chores
        self.on_chain: set[str] = set()
        self.batches: dict[str, int] = {}
        self.reasons: dict[str, str] = {}


def parse_plan(content: str | bytes, *, path: str = PLAN, depth: int = 0) -> Plan:
    """Read a plan, or raise SkillgenError with every error in it.

    `path` names it in messages. `depth` is how many folders the project lies below the top of its repository.
    """
    reading = read(content, depth)
    errors = sorted(finding for finding in reading.findings if finding.is_error)
    if errors or not reading.plan:
        raise PlanError(path, errors)
    return reading.plan


def read(content: str | bytes, depth: int = 0) -> Reading:
    source = decode(content)
    if isinstance(source, Finding):
        return Reading(None, [source], Outline([], []), [])
    outline = read_outline(source)
    findings = outline.findings
    findings += _merge_markers(outline)
    if any(finding.is_error for finding in findings):
        return Reading(None, findings, outline, [])
    if not outline.items:
        message = "no tasks; write each as a checkbox in a list, such as `- [ ] T1: title` (a heading is not a task)"
        return Reading(None, [*findings, Finding(1, 1, "E003", message)], outline, [])

    nodes = read_tree(outline)
    for node in nodes:
        node.fields.files = list(dict.fromkeys(map(normalise, node.fields.files)))
        findings += _forbidden_paths(node, depth)
    try:
        return Reading(_assemble(source, outline, nodes), findings, outline, nodes)
    except PlanError as error:
        return Reading(None, findings + [finding for _, finding in error.findings], outline, nodes)


def decode(content: str | bytes) -> str | Finding:
    """The text of a plan, or why it has none."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    if len(data) > MAX_PLAN_BYTES:
        return Finding(1, 1, "E002", f"larger than {MAX_PLAN_BYTES // 2**20} MB; split the change")
    try:
        source = data.decode()
    except UnicodeDecodeError as error:
        return Finding(data.count(b"\n", 0, error.start) + 1, 1, "E001", "not UTF-8 text; save the file as UTF-8")
    if "\0" in source:
        return Finding(1, 1, "E001", "binary data, or UTF-16; save the file as UTF-8 text")
    return source


def _merge_markers(outline: Outline) -> Iterator[Finding]:
    message = "merge marker; resolve the conflict (lint --fix does, if only ticks differ)"
    for row, line in enumerate(outline.lines):
        if _MERGE_MARKER.match(line) and not outline.is_fenced(row):
            yield Finding(row + 1, 1, "E004", message)


def _forbidden_paths(node: Node, depth: int) -> Iterator[Finding]:
    if node.item.done:
        return
    for file in node.fields.files:
        if is_forbidden(file, depth):
            message = f"{file[:200]} is outside the repository or inside .git; name a path relative to the project"
            yield Finding(node.line, 1, "E020", message)


def _assemble(source: str, outline: Outline, nodes: list[Node]) -> Plan:
    is_graph = bool(deps_blocks(outline))
    evidence = None if is_graph else read_evidence(outline, nodes)
    graph = _stated_graph(outline, nodes, is_graph)
    rank = {node.id: node.line for node in nodes if node.kind == "task"}
    needs = _needs(graph, rank, nodes)
    notes = _Notes(_chores(outline, nodes))
    chain: tuple[str, ...] = ()
    if evidence is None:
        chain = order.longest_chain(needs, rank)
        notes.on_chain.update(chain)
    else:
        graph, notes.batches, notes.reasons = imply_order(graph, evidence, nodes, outline)
        needs = _needs(graph, rank, nodes)
    boxes = tuple(_box(node, outline, notes) for node in nodes)
    return Plan(
        source=source,
        mode="graph" if is_graph else "ordered",
        boxes=boxes,
        needs=needs,
        critical_path=chain,
        hidden=tuple(outline.hidden_boxes),
        warnings=tuple(finding for finding in outline.findings if finding.code == "W005"),
    )


def _stated_graph(outline: Outline, nodes: list[Node], is_graph: bool) -> order.Graph:
    names = Names(outline, nodes, is_ordered=not is_graph)
    for node in nodes:
        add_clauses(names, node)
    if is_graph:
        add_block(names, outline, nodes)
    named = {target for node in nodes for target in node.depends}
    sections = [section for same in names.sections.values() for section in same]
    return order.stated_graph(nodes, [section for section in sections if section.node in named])


def _needs(graph: order.Graph, rank: dict[str, int], nodes: list[Node]) -> dict[str, tuple[str, ...]]:
    try:
        return {id: tuple(graph[id]) for id in order.runnable_order(graph, rank)}
    except CycleError as error:
        boxes = {name: node for node in nodes for name in (node.id, order.end_of(node))}
        cycle = [boxes[name] for name in reversed(error.args[1][1:]) if name in boxes]
        raise PlanError("", [_cycle(list(dict.fromkeys(cycle)))]) from None


def _cycle(nodes: list[Node]) -> Finding:
    first = min(nodes, key=lambda node: node.line)
    start = nodes.index(first)
    ids = [node.id for node in (*nodes[start:], *nodes[:start], first)]
    if len(ids) >= 30:
        ids = [*ids[:20], "...", *ids[-3:]]
    return Finding(first.line, 1, "E010", f"cycle: {' -> '.join(ids)}; remove one of these dependencies")


def _chores(outline: Outline, nodes: list[Node]) -> dict[str, Chore | None]:
    candidates = [node for node in nodes if node.kind == "task" and may_be_chore(node.fields.title)]
    if not candidates:
        return {}
    passages = Passages(outline, nodes)
    chores = {}
    for node in candidates:
        body = "\n".join(outline.folded[row] for row in passages.own_rows(node)[1:])
        chores[node.id] = chore_of(fold(node.fields.title), body)
    return chores


def _box(node: Node, outline: Outline, notes: _Notes) -> Box:
    fields = node.fields
    return Box(
        id=node.id,
        line=node.line,
        kind=node.kind,
        done=node.item.done,
        title=fields.title,
        text="\n".join([outline.lines[row] for row in node.item.rows]).rstrip(),
        parent=_parent_id(node),
        depends=tuple(node.depends.values()),
        files=tuple(fields.files),
        verify=_one_command(fields.verify),
        covers=tuple(fields.covers),
        category=fields.category,
        critical=fields.critical or (node.id in notes.on_chain and not is_all_prose(fields.files)),
        batch=notes.batches.get(node.id),
        optional=any(box.fields.optional for box in node.lineage),
        chore=notes.chores.get(node.id),
        waits=notes.reasons.get(node.id, ""),
    )


def _parent_id(node: Node) -> str | None:
    """A parent that is itself a task is ticked for its own work, so its subtasks belong to the group above it."""
    for box in node.lineage[1:]:
        if node.kind == "check" or box.kind == "group":
            return box.id
    return None


def _one_command(commands: list[str]) -> str | None:
    if len(commands) > 1:
        return " && ".join(f"({command})" for command in commands)
    return commands[0] if commands else None
