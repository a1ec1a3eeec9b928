"""Stated dependencies: from the words of clauses and of the deps block to the boxes and sections that they name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.errors import nearest
from skillgen.plan.fields import ID, Clause
from skillgen.plan.model import Finding, PlanError
from skillgen.plan.outline import Outline
from skillgen.plan.tree import Node, shape
from skillgen.rules import MAX_EDGES

_UNIT = r"phase|wave|section|stage|step|group|阶段"
_NUMBERED = re.compile(rf"\W*+(?:(?P<unit>{_UNIT})\s*+|(?:task|任务)\s*+)?(?P<id>{ID})(?![a-z\d])", re.I)
# The grammar of words is compiled on first use: a native plan never needs it.
_NONE = r"(?i)(?:none|nothing|n/a|[无無没]有?(?:依[赖賴])?|なし)(?!\w)|no(?: [^,;]*)?$|[-—–]?\s*$"
_JOINER = r"(?i)[,;/+&→·]|->|\band\b|[和与及]"
_REFERENCE = (
    rf"(?i)\s*+(?:(?:requires|needs|after|on|tasks?|任务|(?P<unit>{_UNIT})s?)(?![a-z])\s*+)*+(?P<hash>#)?(?P<id>{ID})(?:\.x)?"
    rf"(?:\s*+(?:[-–—~]|\.{{2,3}}|to|through|至|到)\s*+(?:tasks?\s*+)?(?P<last>{ID}))?(?![a-z\d])"
)
_AFTERWORD = r"\s[-—–]\s(?![a-zA-Z]{0,12}[-.]?\d)"
# The rest of a list that names the tasks beside this one, or those that wait for it.
_ASIDE = (
    r"(?i)(?:(?P<beside>[,;]\s*+(?:(?:can |run |be |done |in ){0,4}parallel (?:with|to)|可以?[与和][^;并]{1,80}并行))"
    r"|(?:^|[,;])\s*+(?:(?:un)?blocks|enables|before)\b)[^;]*+"
)
BLOCK_START = re.compile(r"\s*<!--\s*deps\s*:", re.I)
_ENTRY = re.compile(rf"[\s,;-]*+[\"'`]?(?P<id>{ID})[\"'`]?\s*+:\s*+(?P<value>\[[^\]]*+\]|.*)[\s,;]*+", re.I)


class Section(NamedTuple):
    node: str  # Its junction in the graph.
    members: list[Node]


def deps_blocks(outline: Outline) -> list[range]:
    return [rows for rows in outline.comments if BLOCK_START.match(outline.folded[rows.start])]


class Resolver:
    """Fills in each node's `depends`, and collects what is wrong."""

    def __init__(self, outline: Outline, nodes: list[Node]) -> None:
        self.outline, self.findings = outline, outline.findings
        self.named = [node for node in nodes if node.fields.id]
        self.position = {node: index for index, node in enumerate(self.named)}
        self.shapes = {shape(node.fields.id) for node in self.named} | {""}
        self.edges = 0
        self.boxes: dict[str, list[Node]] = {}
        for node in self.named:
            self.boxes.setdefault(node.fields.id.casefold(), []).append(node)
        self.sections: dict[str, list[Section]] = {}
        self.sections_over: list[list[Section]] = [[]]  # By the number of headings above.
        self._find_sections(nodes)

    def _find_sections(self, nodes: list[Node]) -> None:
        stack: list[tuple[int, Section]] = []
        for index, heading in enumerate(self.outline.headings):
            stack = [(level, section) for level, section in stack if level < heading.level]
            if number := _NUMBERED.match(heading.text):
                section = Section(f"section {index}", [])
                stack.append((heading.level, section))
                for name in {number["id"], f"{number['unit'] or 'section'} {number['id']}"}:
                    self.sections.setdefault(name.casefold(), []).append(section)
            self.sections_over.append([section for _, section in stack])
        for node in nodes:
            if node.kind == "task":
                for section in self.sections_over[node.item.heading]:
                    section.members.append(node)

    def read_clauses(self, node: Node) -> None:
        for clause in node.fields.clauses:
            named, unclear = self._read(clause, node)
            targets = self._outside(named, node)
            node.depends |= targets
            if unclear and (clause.labelled or targets):
                node.vague = True
                message = (
                    f'"{unclear[:60]}" cannot be read as a dependency, so it gives no order; write task ids, or "none"'
                )
                self.findings.append(Finding(clause.row + 1, clause.column + 1, "W002", message))
            node.states |= (clause.labelled or bool(targets)) and targets == named

    def read_block(self, nodes: list[Node]) -> None:
        listed: dict[Node, dict[str, str]] = {}
        for row, key, value in self._entries():
            clause = Clause(row, 0, value, True)
            if key.casefold() not in self.boxes:
                self._report(clause, "E013", f"the deps block lists {key}, which is no task; run lint --fix to drop it")
            elif owner := self._box(key, clause):
                targets, unclear = self._read(clause, owner)
                listed[owner] = listed.get(owner, {}) | self._outside(targets, owner)
                if unclear:
                    self._report(clause, "E011", f'"{unclear[:60]}" is not a task id; correct or remove it')
        for node in nodes:
            where = Clause(node.item.row, 0, "", True)
            if node not in listed and node.kind == "task":
                fix = "run lint --fix to add it" if node.id == node.fields.id else "give it an id of its own"
                fix = "list its dependencies there" if node.vague else fix
                self._report(where, "E013", f"{node.id} is missing from the deps block; {fix}")
            elif node in listed and node.states and not node.vague and listed[node].keys() != node.depends.keys():
                block, inline = (", ".join(list(d.values())[:12]) or "none" for d in (listed[node], node.depends))
                message = f"{node.id} depends on {inline} here but on {block} in the deps block"
                self._report(where, "E014", f"{message}; edit one, or run lint --fix to keep both")
            node.depends = listed.get(node, {}) | node.depends

    def _entries(self) -> Iterator[tuple[int, str, str]]:
        for rows in deps_blocks(self.outline):
            if "-->" not in self.outline.folded[rows[-1]]:
                self._report(Clause(rows[0], 0, "", True), "E005", "the deps block is never closed; end it with -->")
            for row in rows:
                line = BLOCK_START.sub("", self.outline.folded[row], 1) if row == rows[0] else self.outline.folded[row]
                line, position = line.partition("-->")[0].partition("#")[0].rstrip(), 0
                while entry := _ENTRY.match(line, position):
                    yield row, entry["id"], entry["value"]
                    position = entry.end()
                if line[position:].strip():
                    message = "this line of the deps block cannot be read; write it as T3: [T1, T2]"
                    self._report(Clause(row, 0, "", True), "E015", message)

    def _read(self, clause: Clause, owner: Node) -> tuple[dict[str, str], str]:
        """The graph nodes that a clause names, and the first part of it that names none."""
        listed = [self.boxes.get(word.casefold(), []) for word in clause.value.strip("[]").replace(",", " ").split()]
        if all(len(same) == 1 for same in listed):  # Nothing but ids, so no words to weigh.
            self._spend(len(listed), clause)
            return {same[0].id: same[0].id for same in listed}, ""
        return self._read_words(clause, owner)

    def _outside(self, targets: dict[str, str], owner: Node) -> dict[str, str]:
        """What holds a box cannot come before it."""
        over = [*(box.id for box in owner.lineage[1:]), *(each.node for each in self.sections_over[owner.item.heading])]
        return {node: name for node, name in targets.items() if node not in over}

    def _read_words(self, clause: Clause, owner: Node) -> tuple[dict[str, str], str]:
        value = re.sub(r"\([^()]*+\)|[*`\"'\[\]]|(?<![^\W_])_|_(?![^\W_])", " ", clause.value).strip(" .")
        targets: dict[str, str] = {}
        if re.match(_NONE, value):
            return targets, ""
        unclear = next((aside[0].strip(",; ") for aside in re.finditer(_ASIDE, value) if not aside["beside"]), "")
        remarking = False
        for part, *remark in (
            re.split(_AFTERWORD, each, maxsplit=1) for each in re.split(_JOINER, re.sub(_ASIDE, "", value))
        ):
            if remarking and not remark:  # The comma belonged to the remark.
                continue
            remarking = bool(remark)
            position, understood = 0, not part.strip()
            while reference := re.compile(_REFERENCE).match(part, position):
                found = self._resolve(reference, clause, owner)
                if found is None:
                    break
                targets |= found
                self._spend(len(found), clause)
                position, understood = reference.end(), True
            # Words after an id are a remark, unless they bring in another task.
            others = [word for word in re.findall(r"[\w.-]*\d\w?", part[position:][:400], re.A) if not word.isdigit()]
            if not understood or any(word.casefold() in self.boxes for word in others):
                unclear = unclear or part[position:].strip()
        return targets, unclear

    def _resolve(self, reference: re.Match[str], clause: Clause, owner: Node) -> dict[str, str] | None:
        """None when the reference is not shaped like anything in this plan."""
        first, last, unit = reference["id"], reference["last"], reference["unit"]
        if not last and first.casefold() not in self.boxes:  # T1-T3 is one id only if a box has it.
            halves = [(first[: dash.start()], first[dash.end() :]) for dash in re.finditer("-", first)]
            known = [pair for pair in halves if pair[0].casefold() in self.boxes]
            first, last = (known or [pair for pair in halves if re.search(r"\d$", pair[0])] or [(first, last)])[-1]
        if unit:
            names = [f"{unit} {number}" for number in _count(first, last or first)]
            names = [name if name.casefold() in self.sections else name.split()[1] for name in names]
            if not names or not all(name.casefold() in self.sections for name in names):
                return None
            found = self._sections(names, clause)
        elif first.casefold() in self.boxes:
            found = self._range(first, last or first, clause, owner)
        elif first.casefold() in self.sections:
            found = self._sections(_count(first, last or first) or [first, last], clause)
        elif shape(first) not in self.shapes or reference["hash"]:
            return None  # "vue3", "#412"
        elif not shape(first) and reference.string[reference.end() :].strip():
            return None  # "3 new packages"
        else:
            found = self._range(first, first, clause, owner)
        return found

    def _range(self, first: str, last: str, clause: Clause, owner: Node) -> dict[str, str]:
        if last.isdigit() and last not in self.boxes and first != last:  # T001-003, T010-11
            stem = first.rstrip("0123456789")
            last = stem + last.zfill(len(first) - len(stem))
        start = self._box(first, clause)
        end = start if first == last else self._box(last, clause)
        if not (start and end):
            return {}
        if start is end:
            return {start.id: start.id}
        between = self.named[self.position[start] : self.position[end] + 1]
        if not between:
            self._report(clause, "E011", f"the range {first} to {last} runs backwards; list its ids instead")
        depths = {first.count("."), last.count(".")}
        return {node.id: node.id for node in between if node.id.count(".") in depths and node is not owner}

    def _box(self, id: str, clause: Clause) -> Node | None:
        matches = self.boxes.get(id.casefold(), [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            lines = " and ".join(str(node.item.row + 1) for node in matches[:3])
            self._report(clause, "E012", f"{id} is the id of the boxes on lines {lines}; give each its own")
        else:
            hint = nearest(id, (node.id for node in self.named[:500])) if len(self.findings) < 20 else ""
            self._report(clause, "E011", f"no task has the id {id}{hint}; correct or remove the dependency")
        return None

    def _sections(self, names: list[str], clause: Clause) -> dict[str, str]:
        found = {}
        for name in names:
            sections = self.sections.get(name.casefold(), [])
            if len(sections) == 1:
                found[sections[0].node] = name
            elif sections:
                self._report(clause, "E012", f"several headings are numbered {name}; name the tasks instead")
            else:
                self._report(clause, "E011", f"no section is numbered {name}; correct or remove the dependency")
        return found

    def _spend(self, edges: int, clause: Clause) -> None:
        self.edges += edges
        if self.edges > MAX_EDGES:
            message = f"more than {MAX_EDGES:,} dependencies; depend on a group or a section"
            raise PlanError("", [Finding(clause.row + 1, clause.column + 1, "E002", message)])

    def _report(self, clause: Clause, code: str, message: str) -> None:
        self.findings.append(Finding(clause.row + 1, clause.column + 1, code, message))


def _count(first: str, last: str) -> list[str]:
    """The section numbers from `first` to `last`."""
    if first.isdigit() and last.isdigit() and 0 < int(last) - int(first) < 100:
        return [str(number) for number in range(int(first), int(last) + 1)]
    return [first] if first == last else []
