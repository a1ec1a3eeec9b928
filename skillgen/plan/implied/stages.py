"""Cutting a sequence of tasks into stages. The tasks of one stage may run together; each stage waits for the last."""

from dataclasses import dataclass, field

from skillgen.plan.headings import parallel_headings
from skillgen.plan.implied.links import Link
from skillgen.plan.implied.mentions import mentioned
from skillgen.plan.order import Graph
from skillgen.plan.outline import Outline
from skillgen.plan.paths import is_prose, paths_in_title
from skillgen.plan.tree import Node

type _Side = tuple[Link, bool]  # One side of a link; True is the later one.


@dataclass
class _Stage:
    section: int
    shared: bool  # Whether others may join.
    tasks: list[Node] = field(default_factory=list)
    by_id: dict[str, Node] = field(default_factory=dict)  # Its tasks and their groups, by folded id.
    by_path: dict[str, Node] = field(default_factory=dict)
    by_side: dict[_Side, list[Node]] = field(default_factory=dict)
    extended: set[str] = field(default_factory=set)  # T010, when the stage holds T010.1.


class Stager:
    """Adds the stages to a graph, and notes each task's batch and why it waits."""

    def __init__(
        self, graph: Graph, tasks: list[Node], outline: Outline, links: list[Link], *, has_wave_graph: bool
    ) -> None:
        self.batches: dict[str, int] = {}
        self.reasons: dict[str, str] = {}
        self._graph = graph
        self._outline = outline
        self._waves = parallel_headings(outline.headings)
        if has_wave_graph:  # It says what a wave holds, which may be groups of steps.
            self._waves = [None] * len(self._waves)
        self._sections = self._number_sections(tasks)
        self._uses_marks = any(task.fields.parallel for task in tasks)
        self._previous: list[str] = []
        self._sides: dict[Node, list[_Side]] = {}
        self._linked: dict[Node, Link] = {}
        for link in links:
            self._index(link)

    def add_step(self, lanes: list[list[Node]], reason: str, *, is_wave: bool, in_turn: bool) -> None:
        """Lanes run side by side, after every earlier step. With `in_turn`, no two tasks of a lane share a stage."""
        ends = []
        for lane in lanes:
            ends += self._add_lane(lane, reason, in_turn)
            if len(lane) > 1 or not is_wave:
                self._add_batches(lane, in_turn, has_rivals=len(lanes) > 1)
        self._previous = ends if len(ends) == 1 else [self._junction(ends)]

    def _number_sections(self, tasks: list[Node]) -> dict[str, int]:
        """A section is the tasks under one Wave heading, or else a run of siblings under one heading."""
        sections = {}
        number = 0
        previous: object = None
        for task in tasks:
            key = self._waves[task.item.heading] or (task.item.heading, task.parent)
            if key != previous:
                number += 1
            sections[task.id] = number
            previous = key
        return sections

    def _index(self, link: Link) -> None:
        if link.firm:
            self._linked.update(dict.fromkeys(link.later, link))
            return
        for is_later, nodes in ((False, link.earlier), (True, link.later)):
            for node in nodes:
                self._sides.setdefault(node, []).append((link, is_later))

    def _add_lane(self, lane: list[Node], reason: str, in_turn: bool) -> list[str]:
        stages: list[_Stage] = []
        for task in lane:
            shared = not in_turn and self._may_share(task)
            why = self._why_apart(task, shared, stages[-1]) if stages else ""
            if not stages:
                stages.append(_Stage(self._sections[task.id], shared))
            elif why:
                # A task that waits for a later section runs as part of that section.
                stages.append(_Stage(max(stages[-1].section, self._sections[task.id]), shared))
                reason = reason if in_turn else why
            elif len(stages) > 1:
                reason = f"it starts no sooner than {stages[-1].tasks[0].id}"
            self._join(task, stages[-1])
            link = self._linked.get(task)
            self.reasons[task.id] = f"line {link.line} puts it after {link.earlier[-1].id}" if link else reason

        previous = self._previous
        for stage in stages:
            for task in stage.tasks:
                self._graph[task.id] += previous
            previous = [self._junction([*(task.id for task in stage.tasks), *previous])]
        return previous

    def _junction(self, needs: list[str]) -> str:
        name = f"stage {len(self._graph)}"
        self._graph[name] = needs
        return name

    def _may_share(self, task: Node) -> bool:
        if task.fields.alone or any(box.vague for box in task.lineage):
            return False
        if self._waves[task.item.heading] or task.fields.parallel:
            return True
        return task.states and not (self._uses_marks and self._names_no_neighbour(task))

    def _names_no_neighbour(self, task: Node) -> bool:
        """Planners that mark parallel tasks leave the rest to the list, and state only what lies further away."""
        return bool(task.depends) and all(self._sections.get(id) != self._sections[task.id] for id in task.depends)

    def _why_apart(self, task: Node, shared: bool, stage: _Stage) -> str:
        """Why a task cannot join a stage, or nothing if it can."""
        if self._sections[task.id] > stage.section:
            return "sections and groups run in order"
        if not shared:
            return "nothing says that it can run beside the tasks above it"
        if not stage.shared:
            return f"nothing says that {stage.tasks[0].id} can run beside the tasks below it"
        for id in task.depends:
            if id in stage.extended and id != task.follows:
                return f"it depends on {id}, and so on what was inserted after {id}"
        return self._doubt(task, stage)

    def _doubt(self, task: Node, stage: _Stage) -> str:
        settled = {*task.depends, *(box.id for box in task.lineage)}
        for word in sorted(mentioned(task, self._outline)):
            other = stage.by_id.get(word)
            if other and other.id not in settled:
                return f"it mentions {other.id}"
        for link, is_later in self._sides.get(task, ()):
            for other in stage.by_side.get((link, not is_later), ()):
                if other.id not in settled:
                    return f"line {link.line} links it to {other.id}"
        for path in _code_in_title(task):
            other = stage.by_path.get(path)
            if other and other.id not in settled:
                return f"it names {path}, as {other.id} does"
        return ""

    def _join(self, task: Node, stage: _Stage) -> None:
        stage.tasks.append(task)
        if not stage.shared:
            return
        stage.extended.add(task.follows)
        stage.by_path.update(dict.fromkeys(_code_in_title(task), task))
        for box in task.lineage:
            stage.by_id[box.fields.id.casefold()] = box
        for side in self._sides.get(task, ()):
            stage.by_side.setdefault(side, []).append(task)

    def _add_batches(self, lane: list[Node], in_turn: bool, has_rivals: bool) -> None:
        """A batch is a run of one-at-a-time tasks under one heading and in one top-level group."""
        previous: object = None
        number = 0
        for task in lane:
            if not in_turn and self._may_share(task):
                previous = None
                continue
            key = (task.item.heading, task.lineage[-1] if task.parent or task.subtasks else None)
            may_wait_for_rival = has_rivals and any(box.depends or box in self._linked for box in task.lineage)
            if key != previous or may_wait_for_rival:
                number = task.line
            self.batches[task.id] = number
            previous = key


def _code_in_title(task: Node) -> list[str]:
    """Two tasks that name one source file are likely to both change it. A document is more often only cited."""
    paths = paths_in_title(task.fields.title)
    return [path for path in paths if not path.endswith("/") and not is_prose(path)]
