"""A native plan's Wave headings: where each task should stand, and moving it there."""

import re
from functools import cached_property
from itertools import chain, groupby

from skillgen.plan.headings import wave_headings, wave_number
from skillgen.plan.model import Plan
from skillgen.plan.outline import BOX
from skillgen.plan.reader import Reading
from skillgen.plan.tree import Node
from skillgen.plan.waves import schedule

_GAP = "\0"  # One blank line, together with any beside it. No plan holds a NUL.
# The words of a heading that say nothing but its place.
_BARE = re.compile(r"[#\s]*wave\s*\d+\s*(?:\((?:并行|parallel|after wave \d+|[,\s])*\))?\s*", re.I)


class Layout:
    """Only plain top-level tasks are laid out; a plan with groups, or a dependency on a section, keeps its shape."""

    def __init__(self, reading: Reading, plan: Plan, cap: int) -> None:
        self.plan, self.cap, self.outline = plan, cap, reading.outline
        self.under = wave_headings(self.outline.headings)
        self.headings = list(dict.fromkeys(filter(None, self.under)))
        tasks = [node for node in reading.nodes if node.kind != "check"]
        if plan.mode != "graph" or len(plan.needs) > len(plan.tasks) or any(node.item.indent for node in tasks):
            tasks = []
        elif self.headings or tasks[0].item.heading != tasks[-1].item.heading:
            tasks = [node for node in tasks if self.under[node.item.heading]]
        if any(self._is_anchored(node) for node in tasks):
            tasks = []
        self.tasks = {node.id: node for node in tasks}
        self.first = 0 if self.headings and wave_number(self.headings[0]) == 0 else 1

    def _is_anchored(self, node: Node) -> bool:
        """Whether it stands under a sub-heading, or over an unindented bullet or fence that is surely about it."""
        wave, item = self.under[node.item.heading], node.item
        following = "".join(self.outline.folded[item.end : item.end + 1])
        loose = re.match(r"[-*+] |```|~~~", following) and not BOX.match(following)
        return bool(loose or (wave and wave is not self.outline.headings[item.heading - 1]))

    @cached_property
    def waves(self) -> list[list[str]]:
        """As if nothing were ticked, so that progress does not make the headings stale."""
        return schedule(self.plan, {id: self.plan.tasks[id].files for id in self.tasks}, self.cap).waves

    def misplaced(self) -> tuple[Node, int] | None:
        for number, wave in enumerate(self.waves if self.headings and self.tasks else (), self.first):
            for id in wave:
                heading = self.under[self.tasks[id].item.heading]
                if heading and wave_number(heading) != number:
                    return self.tasks[id], number
        return None

    def arranged(self, lines: list[str]) -> list[str]:
        """`lines` with each task under the heading of its wave. Prose stays where it is."""
        if not self.tasks or (self.headings and not self.misplaced()):
            return lines
        rows = [[line] for line in lines]
        texts = {}
        slots = {heading: heading.end - 1 for heading in self.headings}
        for id, node in reversed(self.tasks.items()):
            span = range(node.item.row, node.item.end)
            texts[id] = "\n".join(lines[span.start : span.stop]).rstrip("\n").split("\n")
            rows[span.start : span.stop] = [[] for _ in span]
            if heading := self.under[node.item.heading]:
                slots[heading] = node.item.row
        bodies = [[line for id in wave for line in texts[id]] + [_GAP] for wave in self.waves]

        for index, heading in enumerate(self.headings):
            title = re.sub(r"(?i)(wave\s*)\d+", rf"\g<1>{self.first + index}", lines[heading.row], count=1)
            bare = index >= len(bodies) and _BARE.fullmatch(self.outline.folded[heading.row])
            rows[heading.row] = [_GAP] if bare else [title]
            rows[slots[heading]] += bodies[index] if index < len(bodies) else []
        last = max(node.item.end - 1 for node in self.tasks.values())
        last = max([last, *(heading.end - 1 for heading in self.headings)])
        marks = "#" * (self.headings[0].level if self.headings else 2)
        for index in range(len(self.headings), len(bodies)):
            rows[last] += [_GAP, f"{marks} Wave {self.first + index}", *bodies[index]]
        result = []
        for blank, run in groupby(chain(*rows), key=lambda line: line in ("", _GAP)):
            same = list(run)
            result += [""] if blank and _GAP in same else same
        return result
