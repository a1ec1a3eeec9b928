"""The names by which a plan's boxes and sections can be depended on."""

import re
from typing import NamedTuple

from skillgen.errors import nearest
from skillgen.plan.fields import ID
from skillgen.plan.fields.clauses import Clause
from skillgen.plan.model import Finding, PlanError
from skillgen.plan.outline import Outline
from skillgen.plan.tree import Node, shape
from skillgen.rules import MAX_EDGES

type Targets = dict[str, str]  # Boxes and sections, each with the name that it was given.

UNIT = r"phase|wave|section|stage|step|group|阶段"
_NUMBERED = rf"(?i)\W*+(?:(?P<unit>{UNIT})\s*+|(?:task|任务)\s*+)?(?P<id>{ID})(?![a-z\d])"


class Section(NamedTuple):
    node: str  # Its junction in the graph.
    members: list[Node]


class Names:
    """Looks names up, and reports those that name nothing, or several things."""

    def __init__(self, outline: Outline, nodes: list[Node], *, is_ordered: bool = False) -> None:
        self._is_ordered = is_ordered
        self._findings = outline.findings
        self._named = [node for node in nodes if node.fields.id]
        self._position = {node: index for index, node in enumerate(self._named)}
        self._edges = 0
        self.shapes = {shape(node.fields.id) for node in self._named} | {""}
        self.boxes: dict[str, list[Node]] = {}
        for node in self._named:
            self.boxes.setdefault(node.fields.id.casefold(), []).append(node)
        if "t" not in self.shapes:  # Some planners number tasks 1, 2, 3, and then call them T1, T2, T3.
            self.boxes |= {f"t{id}": same for id, same in self.boxes.items() if id.isdigit()}
        self.sections: dict[str, list[Section]] = {}
        self._sections_over: list[list[Section]] = [[]]  # By the number of headings above a box.
        self._find_sections(outline, nodes)

    def _find_sections(self, outline: Outline, nodes: list[Node]) -> None:
        stack: list[tuple[int, Section]] = []
        for index, heading in enumerate(outline.headings):
            stack = [(level, section) for level, section in stack if level < heading.level]
            number = re.match(_NUMBERED, heading.text)
            if number:
                section = Section(f"section {index}", [])
                stack.append((heading.level, section))
                unit = number["unit"] or "section"
                for name in (number["id"], f"{unit} {number['id']}"):
                    self.sections.setdefault(name.casefold(), []).append(section)
            self._sections_over.append([section for _, section in stack])
        for node in nodes:
            if node.kind == "task":
                for section in self._sections_over[node.item.heading]:
                    section.members.append(node)

    def is_box(self, name: str) -> bool:
        return name.casefold() in self.boxes

    def is_section(self, name: str) -> bool:
        return name.casefold() in self.sections

    def outside(self, targets: Targets, owner: Node) -> Targets:
        """Less the groups and sections that hold `owner`, which cannot come before it."""
        holders = [box.id for box in owner.lineage[1:]]
        holders += [section.node for section in self._sections_over[owner.item.heading]]
        return {target: name for target, name in targets.items() if target not in holders}

    def box(self, id: str, clause: Clause, owner: Node | None = None) -> Node | None:
        matches = self.boxes.get(id.casefold(), [])
        if len(matches) == 1 or (owner and self._means_the_first(matches, owner)):
            return matches[0]
        if matches:
            lines = " and ".join(str(node.line) for node in matches[:3])
            self.report(clause, "E012", f"{id} is the id of the boxes on lines {lines}; give each its own")
        else:
            hint = nearest(id, (node.id for node in self._named[:500])) if len(self._findings) < 20 else ""
            self.report(clause, "E011", f"no task has the id {id}{hint}; correct or remove the dependency")
        return None

    def _means_the_first(self, same: list[Node], owner: Node) -> bool:
        """Where sections run in order, a repeat under a later heading cannot be what `owner` waits for."""
        if not self._is_ordered or not same:
            return False
        return same[0].line < owner.line and same[1].item.heading > owner.item.heading

    def box_range(self, first: str, last: str, clause: Clause, owner: Node) -> Targets:
        """The boxes from `first` to `last` in document order, at the depth of either."""
        if last.isdigit() and not self.is_box(last) and first != last:  # T001-003, T010-11
            stem = first.rstrip("0123456789")
            last = stem + last.zfill(len(first) - len(stem))
        start = self.box(first, clause, owner)
        end = start if first == last else self.box(last, clause, owner)
        if not start or not end:
            return {}
        if start is end:
            return {start.id: start.id}
        between = self._named[self._position[start] : self._position[end] + 1]
        if not between:
            self.report(clause, "E011", f"the range {first} to {last} runs backwards; list its ids instead")
        depths = {first.count("."), last.count(".")}
        return {node.id: node.id for node in between if node.id.count(".") in depths and node is not owner}

    def named_sections(self, names: list[str], clause: Clause) -> Targets:
        found = {}
        for name in names:
            sections = self.sections.get(name.casefold(), [])
            if len(sections) == 1:
                found[sections[0].node] = name
            elif sections:
                self.report(clause, "E012", f"several headings are numbered {name}; name the tasks instead")
            else:
                self.report(clause, "E011", f"no section is numbered {name}; correct or remove the dependency")
        return found

    def count_edges(self, edges: int, clause: Clause) -> None:
        self._edges += edges
        if self._edges > MAX_EDGES:
            message = f"more than {MAX_EDGES:,} dependencies; depend on a group or a section"
            raise PlanError("", [Finding(clause.row + 1, clause.column + 1, "E002", message)])

    def report(self, clause: Clause, code: str, message: str) -> None:
        self._findings.append(Finding(clause.row + 1, clause.column + 1, code, message))
