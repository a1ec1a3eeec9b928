"""Checkboxes as a tree: unique ids, and which are tasks, groups and checks."""

import re
from collections import Counter
from dataclasses import dataclass, field

from skillgen.plan.fields import Fields, read_fields
from skillgen.plan.headings import closing_headings
from skillgen.plan.model import Kind
from skillgen.plan.outline import Item, Outline, fold

_INSERTED = re.compile(r"[a-z]+\d{3}\.\d+", re.I)  # Spec Kit's list is flat: T010.1 was put in after T010.


@dataclass(eq=False)
class Node:
    """A box while it is being read."""

    item: Item
    fields: Fields
    parent: Node | None = None
    id: str = ""
    kind: Kind = "task"
    subtasks: list[Node] = field(default_factory=list)  # Its children, apart from checks.
    depends: dict[str, str] = field(default_factory=dict)  # Each box or section that it waits for, as it was named.
    states: bool = False  # Whether it says, in full, what it depends on.
    vague: bool = False  # Whether a part of its dependencies could not be read.
    follows: str = ""  # The task that it was inserted after.
    closing: bool = False  # Whether it is a statement about the finished work, as in a Definition of Done.

    @property
    def lineage(self) -> list[Node]:
        """Itself, then its ancestors."""
        nodes = [self]
        while nodes[-1].parent:
            nodes.append(nodes[-1].parent)
        return nodes

    @property
    def line(self) -> int:
        return self.item.row + 1


def shape(id: str) -> str:
    """The letters before an id's number: "t" for T004, nothing for 1.2."""
    return re.split(r"\d", id, maxsplit=1)[0].casefold()


def read_tree(outline: Outline) -> list[Node]:
    nodes = [Node(item, read_fields(outline, item)) for item in outline.items]
    _mark_closing(outline, nodes)
    _find_parents(nodes)
    _name(nodes)
    for node in nodes:
        if node.kind == "group" and _holds_the_work(node):
            node.kind = "task"
    return nodes


def _holds_the_work(parent: Node) -> bool:
    """Kiro often writes the work in the parent, with only optional tests below it. That work must not be skipped."""
    if not parent.fields.has_body or parent.fields.optional:
        return False
    return all(child.fields.optional for child in parent.subtasks)


def _mark_closing(outline: Outline, nodes: list[Node]) -> None:
    candidates = [node for node in nodes if not node.item.parent and not _has_real_id(node.fields)]
    if not candidates:
        return
    headings = closing_headings(outline.headings)
    for node in candidates:
        if headings[node.item.heading]:
            node.closing = True
            _drop_id(node.fields)


def _has_real_id(fields: Fields) -> bool:
    """The number in "2 pickers are replaced" may be only a word."""
    return bool(fields.id) and (fields.sure_id or not fields.id.isdigit())


def _drop_id(fields: Fields) -> None:
    fields.title = f"{fields.id} {fields.title}".strip()
    fields.id = ""


def _find_parents(nodes: list[Node]) -> None:
    by_row = {node.item.row: node for node in nodes}
    shapes = {shape(node.fields.id) for node in nodes if not node.item.parent} - {""}
    latest: dict[str, Node] = {}
    for node in nodes:
        fields = node.fields
        if node.item.parent:
            node.parent = by_row[node.item.parent.row]
            if not fields.id or not _is_subtask(fields, node.parent.fields.id, shapes):
                _drop_id(fields)
                node.kind = "check"
        elif _INSERTED.fullmatch(fields.id):
            node.follows = fields.id.partition(".")[0]
        elif "." in fields.id:
            node.parent = latest.get(fields.id.rpartition(".")[0].casefold())
        if fields.id:
            latest[fields.id.casefold()] = node
            _adopt(node)


def _adopt(node: Node) -> None:
    """Make a group of every box above a task."""
    while node.parent:
        parent = node.parent
        parent.subtasks.append(node)
        was_check = parent.kind == "check"
        parent.kind = "group"
        if not was_check:
            return
        node = parent


def _is_subtask(fields: Fields, parent: str, shapes: set[str]) -> bool:
    """Whether a nested box starts with a task's id, unlike "AC1: works", "UTF-8 is kept" and "30 tests pass"."""
    is_criterion = re.search(r"(?i)\d-[a-z]", fields.id)  # "T1-AC1"
    is_fraction = fields.id.startswith("0.") and re.search("[1-9]", parent)  # "0.5 s at most"
    if is_criterion or is_fraction:
        return False
    if shape(fields.id) in shapes or re.match(r"(?i)\d+[a-z]?\.\d", fields.id):
        return True
    if not parent:
        return fields.sure_id
    rest = fields.id[len(parent) :]
    return fields.id.casefold().startswith(parent.casefold()) and bool(rest) and not rest[0].isdigit()


def _name(nodes: list[Node]) -> None:
    """A box without an id is named after its first words, so that the name survives edits around it."""
    seen: Counter[str] = Counter()
    for node in sorted(nodes, key=lambda node: not node.fields.id):
        name = node.fields.id or _slug(node.fields.title)
        seen[name.casefold()] += 1
        repeats = seen[name.casefold()]
        node.id = name if repeats == 1 else f"{name}~{repeats}"


def _slug(title: str) -> str:
    words = re.findall(r"[^\W_]+", fold(title[:200]).casefold())
    return "-".join(words[:3])[:24].strip("-") or "task"
