"""`lint --fix`: regenerate the derived parts of a native plan. It only ever adds an edge or a mark."""

import re
from collections.abc import Callable

from skillgen.plan.conflicts import resolve_ticks
from skillgen.plan.depends import BLOCK_START, Resolver, deps_blocks
from skillgen.plan.fields import CRITICAL, NATIVE_CLAUSE, mask_code
from skillgen.plan.layout import Layout
from skillgen.plan.model import Plan
from skillgen.plan.outline import join_lines, split_lines
from skillgen.plan.reader import Reading, read
from skillgen.plan.tree import Node, read_tree
from skillgen.rules import MAX_PARALLEL

_Step = Callable[[Reading, Plan, list[str], int], list[str]]


def fix_plan(source: str, *, max_parallel: int = MAX_PARALLEL, depth: int = 0) -> str:
    """The plan with its deps block, clauses, Wave headings and critical marks brought up to date.

    A plan without a deps block, or with an error that needs a person, comes back unchanged.
    """
    source = resolve_ticks(source)
    reading = read(source, depth)
    if not reading.plan or reading.plan.mode != "graph" or _needs_a_person(reading):
        return source
    for step in (_clauses, _headings, _block, _marks):
        reading = _settle(reading, step, max_parallel, depth) or reading
    return reading.plan.source if reading.plan else source


def _settle(reading: Reading, step: _Step, cap: int, depth: int) -> Reading | None:
    """Repeat a step until it changes nothing: a new document order breaks ties afresh, and may save a wave.

    It is given up if it never settles, or if it alters the plan's sense, as moving a task can alter a range.
    """
    for _ in range(5):
        if not (plan := reading.plan):
            break
        lines, ends = split_lines(plan.source)
        edited = step(reading, plan, list(lines), cap)
        if edited == lines:
            return reading
        if len(edited) != len(lines):
            ends = [ends[0] or "\n"] * (len(edited) - 1) + [""]
        reading = read(join_lines(plan.source, edited, ends), depth)
        if not reading.plan or _needs_a_person(reading) or _sense(reading.plan) != _sense(plan):
            break
    return None


def _needs_a_person(reading: Reading) -> bool:
    repeats = any("~" in node.id and node.kind != "check" for node in reading.nodes)
    return repeats or any(finding.is_error and finding.code not in ("E013", "E014") for finding in reading.findings)


def _sense(plan: Plan) -> list[object]:
    boxes = sorted((box for box in plan.boxes if box.kind != "check"), key=lambda box: box.id)
    return [len(plan.boxes), *((b.id, b.done, b.title, b.files, b.verify, set(b.depends)) for b in boxes)]


def _clauses(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    inline = read_tree(reading.outline)
    resolver = Resolver(reading.outline, inline)
    for node, written in zip(reading.nodes, inline, strict=True):
        resolver.read_clauses(written)
        if not (missing := ", ".join(name for target, name in node.depends.items() if target not in written.depends)):
            continue
        line, masked = lines[node.item.row], mask_code(reading.outline.folded[node.item.row])
        if (clause := NATIVE_CLAUSE.search(masked)) and written.depends:
            start = end = clause.start(1) + len(clause[1].rstrip())
            words = f", {missing}"
        elif clause and clause[1].strip().lower() in ("", "none", "无"):
            (start, end), words = clause.span(1), f" {missing}"
        else:
            mark = CRITICAL.search(masked, node.item.column)
            start = end = len(masked[: mark.start()].rstrip()) if mark else _free_column(reading, node)
            words = f" (depends: {missing})"
        lines[node.item.row] = line[:start] + words + line[end:]
    return lines


def _headings(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    return Layout(reading, plan, cap).arranged(lines)


def _block(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    blocks = deps_blocks(reading.outline)
    remarks: dict[str, list[str]] = {}
    tails = []
    for row in (row for rows in blocks for row in rows):
        inside, _, tail = lines[row].partition("-->")
        tails.append(tail.rstrip())
        if "#" in inside:
            key = re.split(r"[:#]", BLOCK_START.sub("", inside, 1), maxsplit=1)[0].strip()
            remarks.setdefault(key, []).append(inside[inside.index("#") :].rstrip())
    # "depends: all" must not turn into "depends on nothing".
    missing = {finding.line - 1 for finding in reading.findings if finding.code == "E013"}
    undecided = {node.item.row for node in reading.nodes if node.vague} & missing
    entries = [
        " ".join([f"{node.id}: [{', '.join(node.depends.values())}]", *remarks.pop(node.id, [])])
        for node in reading.nodes
        if node.id == node.fields.id and (node.kind == "task" or node.depends) and node.item.row not in undecided
    ]
    loose = [remark for same in remarks.values() for remark in same]
    for rows in reversed(blocks):
        block = ["<!-- deps:", *loose, *entries, "-->" + "".join(tails)]
        lines[rows.start : rows.stop] = block if rows is blocks[0] else []
    return lines


def _marks(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    for node in reading.nodes:
        if plan.by_id[node.id].critical and not node.fields.critical:
            line, column = lines[node.item.row], _free_column(reading, node)
            lines[node.item.row] = f"{line[:column]} [critical]{line[column:]}"
    return lines


def _free_column(reading: Reading, node: Node) -> int:
    """Where words can be added to a task's line: at its end, unless that is the middle of a wrapped sentence."""
    row, folded = node.item.row, reading.outline.folded
    prose = row + 1 in node.item.rows and row + 1 not in reading.outline.hidden
    wraps = prose and re.match(r"\s*+(?![-+] |[*_>]|\d+[.)] |\w+:).", folded[row + 1])
    return (
        node.fields.column if wraps and folded[row].startswith(" ", node.fields.column) else len(folded[row].rstrip())
    )
