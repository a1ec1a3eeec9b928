"""The deps block of a native plan: `<!-- deps: T1: [] T2: [T1] -->`."""

import re
from collections.abc import Iterator

from skillgen.plan.depends.names import Names, Targets
from skillgen.plan.depends.words import read_value
from skillgen.plan.fields import ID
from skillgen.plan.fields.clauses import Clause
from skillgen.plan.outline import Outline
from skillgen.plan.tree import Node

BLOCK_START = re.compile(r"\s*<!--\s*deps\s*:", re.I)
_ENTRY = rf"(?i)[\s,;-]*+[\"'`]?(?P<id>{ID})[\"'`]?\s*+:\s*+(?P<value>\[[^\]]*+\]|.*)[\s,;]*+"


def deps_blocks(outline: Outline) -> list[range]:
    return [rows for rows in outline.comments if BLOCK_START.match(outline.folded[rows.start])]


def add_block(names: Names, outline: Outline, nodes: list[Node]) -> None:
    """Add the block's edges to each node's `depends`, and report where it and the clauses differ."""
    listed = _listed(names, outline)
    for node in nodes:
        if node in listed:
            _compare(names, node, listed[node])
            node.depends = listed[node] | node.depends
        elif node.kind == "task":
            names.report(_at(node.item.row), "E013", f"{node.id} is missing from the deps block; {_how_to_add(node)}")


def _at(row: int, value: str = "") -> Clause:
    return Clause(row, 0, value, labelled=True)


def _listed(names: Names, outline: Outline) -> dict[Node, Targets]:
    listed: dict[Node, Targets] = {}
    for key, clause in _entries(names, outline):
        if not names.is_box(key):
            names.report(clause, "E013", f"the deps block lists {key}, which is no task; run lint --fix to drop it")
            continue
        owner = names.box(key, clause)
        if not owner:
            continue
        targets, unclear = read_value(names, clause, owner)
        listed.setdefault(owner, {}).update(names.outside(targets, owner))
        if unclear:
            names.report(clause, "E011", f'"{unclear[:60]}" is not a task id; correct or remove it')
    return listed


def _entries(names: Names, outline: Outline) -> Iterator[tuple[str, Clause]]:
    for rows in deps_blocks(outline):
        if "-->" not in outline.folded[rows[-1]]:
            names.report(_at(rows[0]), "E005", "the deps block is never closed; end it with -->")
        for row in rows:
            line = outline.folded[row]
            if row == rows[0]:
                line = BLOCK_START.sub("", line, 1)
            yield from _entries_in(names, row, line.partition("-->")[0].partition("#")[0].rstrip())


def _entries_in(names: Names, row: int, line: str) -> Iterator[tuple[str, Clause]]:
    position = 0
    while entry := re.compile(_ENTRY).match(line, position):
        yield entry["id"], _at(row, entry["value"])
        position = entry.end()
    if line[position:].strip():
        names.report(_at(row), "E015", "this line of the deps block cannot be read; write it as T3: [T1, T2]")


def _how_to_add(node: Node) -> str:
    if node.vague:
        return "list its dependencies there"
    return "run lint --fix to add it" if node.id == node.fields.id else "give it an id of its own"


def _compare(names: Names, node: Node, listed: Targets) -> None:
    if node.states and not node.vague and listed.keys() != node.depends.keys():
        message = f"{node.id} depends on {_shown(node.depends)} here but on {_shown(listed)} in the deps block"
        names.report(_at(node.item.row), "E014", f"{message}; edit one, or run lint --fix to keep both")


def _shown(targets: Targets) -> str:
    return ", ".join(list(targets.values())[:12]) or "none"
