"""Parents that have work of their own, and so are tasks as well as groups."""

import posixpath

from skillgen.plan.outline import Outline
from skillgen.plan.paths import owns
from skillgen.plan.tree import Node

_MOST_FILES = 100  # Each is compared with all the files of the children.


def promote_working_parents(outline: Outline, nodes: list[Node], waves: dict[Node, int]) -> None:
    """In an ordered plan. `waves` has the boxes that the wave graph lists."""
    for node in nodes:
        if node.kind == "group" and (_has_own_file(outline, node) or _precedes_its_children(node, waves)):
            node.kind = "task"


def _has_own_file(outline: Outline, node: Node) -> bool:
    if not node.fields.files:
        return False
    below = _descendants(node)
    patterns = [file for child in below for file in child.fields.files]
    words = " ".join(outline.lines[row] for child in below for row in child.item.rows)
    for file in node.fields.files[:_MOST_FILES]:
        name = posixpath.basename(file.rstrip("/"))
        if name not in words and not owns(patterns, file):
            return True
    return False


def _precedes_its_children(node: Node, waves: dict[Node, int]) -> bool:
    if not node.fields.has_body or node not in waves:
        return False
    return all(waves.get(child, -1) > waves[node] for child in node.subtasks)


def _descendants(node: Node) -> list[Node]:
    found = []
    for child in node.subtasks:
        found += [child, *_descendants(child)]
    return found
