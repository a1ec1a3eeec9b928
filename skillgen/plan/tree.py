"""Checkboxes as a tree: unique ids, and which are tasks, groups and checks."""

import re
from collections import Counter
from dataclasses import dataclass, field

from skillgen.plan.fields import Fields, read_fields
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
    depends: dict[str, str] = field(default_factory=dict)  # Each graph node that it waits for, as it was named.
    states: bool = False  # Whether it says, in full, what it depends on.
    vague: bool = False
    follows: str = ""  # The task that it was inserted after.

    @property
    def lineage(self) -> list[Node]:
        """Itself, then its ancestors."""
        nodes = [self]
        while nodes[-1].parent:
            nodes.append(nodes[-1].parent)
        return nodes


def shape(id: str) -> str:
    """The letters before an id's number: "t" for T004, nothing for 1.2."""
    return re.split(r"\d", id, maxsplit=1)[0].casefold()


def read_tree(outline: Outline) -> list[Node]:
    nodes = {item.row: Node(item, read_fields(outline, item)) for item in outline.items}
    shapes = {shape(node.fields.id) for node in nodes.values() if not node.item.parent} - {""}
    latest: dict[str, Node] = {}
    for node in nodes.values():
        fields = node.fields
        if node.item.parent:
            node.parent = nodes[node.item.parent.row]
            if fields.id and not _is_subtask(fields, node.parent.fields.id, shapes):
                fields.id, fields.title = "", f"{fields.id} {fields.title}"
            if not fields.id:
                node.kind = "check"
        elif _INSERTED.fullmatch(fields.id):
            node.follows = fields.id.partition(".")[0]
        elif "." in fields.id:
            node.parent = latest.get(fields.id.rpartition(".")[0].casefold())
        if fields.id:
            latest[fields.id.casefold()] = node
            for ancestor in node.lineage[1:]:
                ancestor.kind = "group"
    _name(list(nodes.values()))
    return list(nodes.values())


def _is_subtask(fields: Fields, parent: str, shapes: set[str]) -> bool:
    """Whether a nested box starts with a task's id, unlike "AC1: works", "UTF-8 is kept" and "30 tests pass"."""
    if re.search(r"(?i)\d-[a-z]", fields.id) or (fields.id.startswith("0.") and re.search("[1-9]", parent)):
        return False  # "T1-AC1", "0.5 s at most"
    if shape(fields.id) in shapes or re.match(r"(?i)\d+[a-z]?\.\d", fields.id):
        return True
    return bool(re.match(rf"(?i){re.escape(parent)}\D", fields.id)) if parent else fields.sure_id


def _name(nodes: list[Node]) -> None:
    """A box without an id is named after its first words, so that the name survives edits around it."""
    seen: Counter[str] = Counter()
    for node in sorted(nodes, key=lambda node: not node.fields.id):
        words = re.findall(r"[^\W_]+", fold(node.fields.title[:200]).casefold())
        name = node.fields.id or "-".join(words[:3])[:24].strip("-") or "task"
        seen[name.casefold()] += 1
        node.id = name if seen[name.casefold()] == 1 else f"{name}~{seen[name.casefold()]}"
