"""All that a plan says about a task, for its brief."""

from collections.abc import Iterable
from functools import lru_cache

from skillgen.plan.headings import enclosing, title
from skillgen.plan.model import Plan
from skillgen.plan.outline import Heading, Outline, read_outline
from skillgen.plan.tree import Node, read_tree


class Passages:
    """Which rows of a plan belong to each box and each heading."""

    def __init__(self, outline: Outline, nodes: list[Node]) -> None:
        self._outline = outline
        self._enclosing = enclosing(outline.headings)
        self._title = title(outline.headings)
        self._levels = {heading.row: heading.level for heading in outline.headings}
        self._in_boxes = {row for item in outline.items for row in item.rows}
        self._comments = {row for rows in outline.comments for row in rows}
        self._checks: dict[Node | None, list[Node]] = {}
        for node in nodes:
            if node.kind == "check":
                self._checks.setdefault(node.parent, []).append(node)

    def own_rows(self, node: Node) -> list[int]:
        """A box's list item with its checks, and what follows up to the next box or the end of its section."""
        rows = list(node.item.rows)
        for check in self._checks.get(node, ()):
            rows += self.own_rows(check)
        if any(child.item.parent for child in node.subtasks):  # What follows is about the last of them.
            return sorted(rows)
        headings = self._enclosing[node.item.heading]
        level = max(headings[-1].level if headings else 0, 2)  # The title's section would be the whole document.
        return sorted({*rows, *self._prose_from(node.item.end, level)})

    def all_rows(self, node: Node) -> set[int]:
        """Its own rows, those of the groups above it, and the openings of the sections that it stands in."""
        rows = {row for box in node.lineage for row in self.own_rows(box)}
        headings = self._enclosing[node.item.heading]
        for heading in headings:
            # What opens the whole document is addressed to the tool that runs the plan.
            if heading is not self._title or heading is headings[-1]:
                rows.update(self._opening(heading))
        return rows

    def _opening(self, heading: Heading) -> list[int]:
        return [*range(heading.row, heading.end), *self._prose_from(heading.end, 6)]

    def _prose_from(self, start: int, level: int) -> list[int]:
        """The rows up to the next box, or the next heading of this level or a higher one."""
        rows = []
        for row in range(start, len(self._outline.lines)):
            if row in self._in_boxes or self._levels.get(row, 7) <= level:
                break
            if row not in self._comments:
                rows.append(row)
        return rows


def task_texts(plan: Plan, ids: Iterable[str]) -> dict[str, str]:
    """The text of each of these tasks, to be read in turn: what an earlier one has shown is not repeated."""
    lines, nodes, passages = _read(plan.source)
    shown: set[int] = set()
    texts = {}
    for id in ids:
        rows = sorted(passages.all_rows(nodes[id]) - shown)
        shown.update(rows)
        texts[id] = "\n".join(lines[row] for row in rows).strip("\n")
    return texts


@lru_cache(maxsize=1)
def _read(source: str) -> tuple[list[str], dict[str, Node], Passages]:
    outline = read_outline(source)
    nodes = read_tree(outline)
    return outline.lines, {node.id: node for node in nodes}, Passages(outline, nodes)
