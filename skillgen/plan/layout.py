"""A native plan's Wave headings: where each task should stand, and moving it there."""

import re
from collections.abc import Iterable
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
_BARE = r"(?i)[#\s]*wave\s*\d+\s*(?:\((?:并行|parallel|after wave \d+|[,\s])*\))?\s*"


class Layout:
    """Only plain top-level tasks are laid out; a plan with groups, or a dependency on a section, keeps its shape."""

    def __init__(self, reading: Reading, plan: Plan, cap: int) -> None:
        self._plan = plan
        self._cap = cap
        self._outline = reading.outline
        self._wave_over = wave_headings(self._outline.headings)
        self._headings = list(dict.fromkeys(filter(None, self._wave_over)))
        self._tasks = {node.id: node for node in self._movable(reading.nodes)}
        starts_at_zero = bool(self._headings) and wave_number(self._headings[0]) == 0
        self._first = 0 if starts_at_zero else 1

    def misplaced(self) -> tuple[Node, int] | None:
        """The first task that stands under the wrong heading, with the number of its wave."""
        if not self._headings:
            return None
        for number, wave in enumerate(self._waves, self._first):
            for id in wave:
                heading = self._wave_over[self._tasks[id].item.heading]
                if heading and wave_number(heading) != number:
                    return self._tasks[id], number
        return None

    def arranged(self, lines: list[str]) -> list[str]:
        """`lines` with each task under the heading of its wave. Prose stays where it is."""
        if not self._tasks or (self._headings and not self.misplaced()):
            return lines
        rows = [[line] for line in lines]  # What each row becomes.
        for node in self._tasks.values():
            for row in range(node.item.row, node.item.end):
                rows[row] = []
        bodies = [self._body(wave, lines) for wave in self._waves]
        self._fill_headings(rows, bodies, lines)
        self._add_headings(rows, bodies)
        return _with_gaps_closed(chain(*rows))

    def _movable(self, nodes: list[Node]) -> list[Node]:
        tasks = [node for node in nodes if node.kind != "check"]
        has_junctions = len(self._plan.needs) > len(self._plan.tasks)
        if self._plan.mode != "graph" or has_junctions or any(node.item.indent for node in tasks):
            return []
        is_one_plain_list = not self._headings and tasks[0].item.heading == tasks[-1].item.heading
        if not is_one_plain_list:
            tasks = [node for node in tasks if self._wave_over[node.item.heading]]
        return [] if any(map(self._is_anchored, tasks)) else tasks

    def _is_anchored(self, node: Node) -> bool:
        """Whether it stands under a sub-heading, or over an unindented bullet or fence that is surely about it."""
        item = node.item
        wave = self._wave_over[item.heading]
        if wave and wave is not self._outline.headings[item.heading - 1]:
            return True
        following = "".join(self._outline.folded[item.end : item.end + 1])
        return following.startswith(("- ", "* ", "+ ", "```", "~~~")) and not BOX.match(following)

    @cached_property
    def _waves(self) -> list[list[str]]:
        """As if nothing were ticked, so that progress does not make the headings stale."""
        files = {id: self._plan.tasks[id].files for id in self._tasks}
        return schedule(self._plan, files, self._cap).waves

    def _body(self, wave: list[str], lines: list[str]) -> list[str]:
        body = []
        for id in wave:
            item = self._tasks[id].item
            body += "\n".join(lines[item.row : item.end]).rstrip("\n").split("\n")
        return [*body, _GAP]

    def _fill_headings(self, rows: list[list[str]], bodies: list[list[str]], lines: list[str]) -> None:
        """Renumber the headings that there are, and put each wave where the first task under its heading was."""
        slots = {heading: heading.end - 1 for heading in self._headings}
        for node in reversed(self._tasks.values()):
            heading = self._wave_over[node.item.heading]
            if heading:
                slots[heading] = node.item.row
        for index, heading in enumerate(self._headings):
            title = re.sub(r"(?i)(wave\s*)\d+", rf"\g<1>{self._first + index}", lines[heading.row], count=1)
            rows[heading.row] = [title]
            if index < len(bodies):
                rows[slots[heading]] += bodies[index]
            elif re.fullmatch(_BARE, self._outline.folded[heading.row]):
                rows[heading.row] = [_GAP]

    def _add_headings(self, rows: list[list[str]], bodies: list[list[str]]) -> None:
        ends = [node.item.end for node in self._tasks.values()] + [heading.end for heading in self._headings]
        last_row = rows[max(ends) - 1]
        level = self._headings[0].level if self._headings else 2
        for index in range(len(self._headings), len(bodies)):
            last_row += [_GAP, f"{'#' * level} Wave {self._first + index}", *bodies[index]]


def _with_gaps_closed(lines: Iterable[str]) -> list[str]:
    result = []
    for _, run in groupby(lines, key=lambda line: line in ("", _GAP)):
        same = list(run)
        result += [""] if _GAP in same else same
    return result
