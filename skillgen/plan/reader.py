"""From the bytes of tasks.md to a Plan."""

import re
from graphlib import CycleError
from typing import NamedTuple

from skillgen.plan import order
from skillgen.plan.depends import Resolver, deps_blocks
from skillgen.plan.model import Box, Finding, Plan, PlanError
from skillgen.plan.outline import Outline, read_outline
from skillgen.plan.paths import is_all_prose, is_forbidden, normalise
from skillgen.plan.tree import Node, read_tree
from skillgen.rules import MAX_PLAN_BYTES, PLAN

_MERGE_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")


class Reading(NamedTuple):
    """All that was learned, even of a plan with errors. `plan` is None when no graph could be built."""

    plan: Plan | None
    findings: list[Finding]
    outline: Outline
    nodes: list[Node]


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
    source = _decode(content)
    if isinstance(source, Finding):
        return Reading(None, [source], Outline([], []), [])
    outline = read_outline(source)
    findings = outline.findings
    for row, line in enumerate(outline.lines):
        if _MERGE_MARKER.match(line) and not outline.is_fenced(row):
            findings.append(
                Finding(
                    row + 1, 1, "E004", "merge marker; resolve the conflict (lint --fix does, if only ticks differ)"
                )
            )
    if not outline.items and not any(finding.is_error for finding in findings):
        message = "no tasks; write each as a checkbox in a list, such as `- [ ] T1: title` (a heading is not a task)"
        findings.append(Finding(1, 1, "E003", message))
    if any(finding.is_error for finding in findings):
        return Reading(None, findings, outline, [])

    nodes = read_tree(outline)
    for node in nodes:
        node.fields.files = list(dict.fromkeys(map(normalise, node.fields.files)))
        for file in node.fields.files:
            if not node.item.done and is_forbidden(file, depth):
                message = f"{file[:200]} is outside the repository or inside .git; name a path relative to the project"
                findings.append(Finding(node.item.row + 1, 1, "E020", message))
    try:
        return Reading(_assemble(source, outline, nodes), findings, outline, nodes)
    except PlanError as error:
        return Reading(None, findings + [finding for _, finding in error.findings], outline, nodes)


def _decode(content: str | bytes) -> str | Finding:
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


def _assemble(source: str, outline: Outline, nodes: list[Node]) -> Plan:
    resolver = Resolver(outline, nodes)
    for node in nodes:
        resolver.read_clauses(node)
    if is_graph := bool(deps_blocks(outline)):
        resolver.read_block(nodes)

    by_id = {node.id: node for node in nodes}
    rank = {node.id: node.item.row for node in nodes if node.kind == "task"}
    named = {target for node in nodes for target in node.depends}
    sections = (section for same in resolver.sections.values() for section in same if section.node in named)
    graph = order.stated_graph(nodes, sections)
    try:
        sequence = order.runnable_order(graph, rank)
    except CycleError as error:
        raise PlanError("", [_cycle([by_id[id] for id in reversed(error.args[1][1:]) if id in by_id])]) from None
    batches: dict[str, int] = {}
    if not is_graph:
        batches = order.imply_order(graph, [by_id[id] for id in sequence if id in rank], outline)
        sequence = order.runnable_order(graph, rank)
    needs = {id: tuple(graph[id]) for id in sequence}
    chain = order.longest_chain(needs, rank) if is_graph else ()
    on_chain = set(chain)
    boxes = tuple(_box(node, outline, node.id in on_chain, batches.get(node.id)) for node in nodes)
    return Plan(source, "graph" if is_graph else "ordered", boxes, needs, chain)


def _cycle(nodes: list[Node]) -> Finding:
    start = min(range(len(nodes)), key=lambda index: nodes[index].item.row)
    ids = [node.id for node in nodes[start:] + nodes[: start + 1]]
    shown = ids if len(ids) < 30 else [*ids[:20], "...", *ids[-3:]]
    return Finding(
        nodes[start].item.row + 1, 1, "E010", f"cycle: {' -> '.join(shown)}; remove one of these dependencies"
    )


def _box(node: Node, outline: Outline, on_chain: bool, batch: int | None) -> Box:
    fields = node.fields
    return Box(
        id=node.id,
        line=node.item.row + 1,
        kind=node.kind,
        done=node.item.done,
        title=fields.title,
        text="\n".join([outline.lines[row] for row in node.item.rows]).rstrip(),
        parent=node.parent.id if node.parent else None,
        depends=tuple(node.depends.values()),
        files=tuple(fields.files),
        verify=" && ".join(f"({each})" if fields.verify[1:] else each for each in fields.verify) or None,
        covers=tuple(fields.covers),
        category=fields.category,
        critical=fields.critical or (on_chain and not is_all_prose(fields.files)),
        batch=batch,
    )
