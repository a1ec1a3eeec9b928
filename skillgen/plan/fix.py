"""`lint --fix`: regenerate the derived parts of a native plan. It only ever adds an edge or a mark."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from skillgen.plan.conflicts import resolve_ticks
from skillgen.plan.depends import add_clauses
from skillgen.plan.depends.block import BLOCK_START, deps_blocks
from skillgen.plan.depends.names import Names
from skillgen.plan.fields import CRITICAL, NATIVE_CLAUSE
from skillgen.plan.fields.entries import mask_code
from skillgen.plan.layout import Layout
from skillgen.plan.model import Plan
from skillgen.plan.outline import join_lines, split_lines
from skillgen.plan.reader import Reading, read
from skillgen.plan.tree import Node, read_tree
from skillgen.rules import MAX_PARALLEL

type _Step = Callable[[Reading, Plan, list[str], int], list[str]]

_WRAPPED_LINE = r"\s*+(?![-+] |[*_>]|\d+[.)] |\w+:)."  # Not a bullet, a quote or a field.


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
        plan = reading.plan
        if not plan:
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
    repeats_an_id = any("~" in node.id and node.kind != "check" for node in reading.nodes)
    errors = {finding.code for finding in reading.findings if finding.is_error}
    return repeats_an_id or bool(errors - {"E013", "E014"})


def _sense(plan: Plan) -> tuple[int, dict[str, object]]:
    """What no fix may alter."""
    boxes = [box for box in plan.boxes if box.kind != "check"]
    return len(plan.boxes), {box.id: (box.done, box.title, box.files, box.verify, set(box.depends)) for box in boxes}


def _clauses(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    """Write into each task's line the dependencies that only the block has."""
    without_block = read_tree(reading.outline)
    names = Names(reading.outline, without_block)
    for node, written in zip(reading.nodes, without_block, strict=True):
        add_clauses(names, written)
        missing = [name for target, name in node.depends.items() if target not in written.depends]
        if missing:
            start, end, words = _clause_edit(reading, written, ", ".join(missing))
            line = lines[node.item.row]
            lines[node.item.row] = line[:start] + words + line[end:]
    return lines


def _clause_edit(reading: Reading, node: Node, missing: str) -> tuple[int, int, str]:
    """The span of the task's line to replace, and what with."""
    masked = mask_code(reading.outline.folded[node.item.row])
    clause = NATIVE_CLAUSE.search(masked)
    if clause and node.depends:
        end = clause.start(1) + len(clause[1].rstrip())
        return end, end, f", {missing}"
    if clause and clause[1].strip().lower() in ("", "none", "无"):
        return clause.start(1), clause.end(1), f" {missing}"
    mark = CRITICAL.search(masked, node.item.column)
    column = len(masked[: mark.start()].rstrip()) if mark else _free_column(reading, node)
    return column, column, f" (depends: {missing})"


def _headings(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    return Layout(reading, plan, cap).arranged(lines)


def _block(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    """Write one block in place of all. Remarks stay with their entries, and words after a `-->` are kept."""
    first, *others = deps_blocks(reading.outline)
    old = [lines[row] for row in chain(first, *others)]
    remarks = _remarks(old)
    tail = "".join(line.partition("-->")[2].rstrip() for line in old)
    entries = []
    for node in _listable(reading):
        entry = f"{node.id}: [{', '.join(node.depends.values())}]"
        entries.append(" ".join([entry, *remarks.pop(node.id, [])]))
    for rows in reversed(others):
        del lines[rows.start : rows.stop]
    lines[first.start : first.stop] = ["<!-- deps:", *chain(*remarks.values()), *entries, f"-->{tail}"]
    return lines


def _remarks(block: list[str]) -> dict[str, list[str]]:
    """The `#` remarks in a block, by the id on whose line they stand."""
    remarks: dict[str, list[str]] = {}
    for line in block:
        entry, sign, remark = line.partition("-->")[0].partition("#")
        if sign:
            id = BLOCK_START.sub("", entry, 1).partition(":")[0].strip()
            remarks.setdefault(id, []).append(f"#{remark}".rstrip())
    return remarks


def _listable(reading: Reading) -> Iterator[Node]:
    unlisted = {finding.line for finding in reading.findings if finding.code == "E013"}
    for node in reading.nodes:
        # "depends: all" must not turn into "depends on nothing".
        is_undecided = node.vague and node.line in unlisted
        needs_entry = node.kind == "task" or node.depends
        if needs_entry and node.id == node.fields.id and not is_undecided:
            yield node


def _marks(reading: Reading, plan: Plan, lines: list[str], cap: int) -> list[str]:
    for node in reading.nodes:
        if plan.by_id[node.id].critical and not node.fields.critical:
            line = lines[node.item.row]
            column = _free_column(reading, node)
            lines[node.item.row] = f"{line[:column]} [critical]{line[column:]}"
    return lines


def _free_column(reading: Reading, node: Node) -> int:
    """Where words can be added to a task's line: at its end, unless that is the middle of a wrapped sentence."""
    outline, row = reading.outline, node.item.row
    line = outline.folded[row]
    has_next_line = row + 1 in node.item.rows and row + 1 not in outline.hidden
    wraps = has_next_line and re.match(_WRAPPED_LINE, outline.folded[row + 1])
    if wraps and line.startswith(" ", node.fields.column):
        return node.fields.column
    return len(line.rstrip())
