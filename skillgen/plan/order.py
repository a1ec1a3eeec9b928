"""The graph of a plan: stated edges, the order that its layout implies, and its longest chain."""

import heapq
import re
from collections.abc import Collection, Iterable, Mapping
from graphlib import TopologicalSorter
from itertools import groupby

from skillgen.plan.depends import Section
from skillgen.plan.fields import ID
from skillgen.plan.outline import Heading, Outline
from skillgen.plan.tree import Node

Graph = dict[str, list[str]]
WAVE = re.compile(r"[^a-z]*?wave\s*(\d{1,9})(?![\d.]\d)", re.I)
_IN_TURN = re.compile(r"(?:sequential|serial)(?:ly)?\s*+(?:[),\]]|$)|串行", re.I)
_HINT = (  # Compiled on first use: a graph never needs it.
    r"(?:\b(?:after|requires?|needs?|prerequisites?|depends)\b|依[赖賴]|前置)"
    r"((?:(?!parallel|none|[无無]|并行)[^();\n]){0,100})"
)


def stated_graph(nodes: list[Node], sections: Iterable[Section]) -> Graph:
    """A group is two junctions: one before its children, one after. A junction's name holds a space."""
    graph: Graph = {section.node: [member.id for member in section.members] for section in sections}
    for node in nodes:
        owner = next(box for box in node.lineage if box.kind != "check")
        before = graph.setdefault(owner.id if owner.kind == "task" else f"before {owner.id}", [])
        before += [target for target in node.depends if node is owner or target != owner.id]
        if node is owner and node.parent:
            before.append(f"before {node.parent.id}")
            graph.setdefault(node.parent.id, []).append(node.id)
    return graph


def runnable_order(graph: Graph, rank: Mapping[str, int]) -> list[str]:
    """All nodes, in the order of `rank` as far as the edges allow. Raises graphlib.CycleError."""
    sorter = TopologicalSorter(graph)
    sorter.prepare()
    ready: list[tuple[int, str]] = []
    order = []
    while sorter.is_active():
        for node in sorter.get_ready():
            heapq.heappush(ready, (rank.get(node, -1), node))
        order.append(heapq.heappop(ready)[1])
        sorter.done(order[-1])
    return order


def wave_headings(headings: list[Heading]) -> list[Heading | None]:
    """For each count of headings above a box, the Wave heading that it stands under."""
    waves: list[Heading | None] = [None]
    for heading in headings:
        inherited = waves[-1] if waves[-1] and waves[-1].level < heading.level else None
        waves.append(heading if WAVE.match(heading.text[:200]) else inherited)
    return waves


def imply_order(graph: Graph, tasks: list[Node], outline: Outline) -> dict[str, int]:
    """Add the order of an `ordered` plan to `graph`, and return the batch of each one-at-a-time task.

    `tasks` already honours the stated edges, so chaining it in stages cannot make a cycle.
    """
    headings, waves = outline.headings, _parallel_headings(outline.headings)
    section, shared = -1, False
    stages: list[dict[str, str]] = []  # The ids of each, by their folded form.
    runs: dict[str, object] = {}
    inserted: dict[str, int] = {}  # Whatever waits for T010 may mean T010.1 too; this is the stage of that.
    for task in tasks:
        wave = waves[task.item.heading]
        row = wave.row if wave else headings[task.item.heading - 1].row if task.item.heading else -1
        together = (wave or task.fields.parallel or task.states) and not any(box.vague for box in task.lineage)
        waits = any(inserted.get(id) == len(stages) for id in task.depends if id != task.follows)
        if row > section or not (together and shared) or waits or _hints_at(task, stages[-1], outline):
            stages.append({})
        inserted[task.follows] = len(stages)
        stages[-1][task.id.casefold()] = task.id
        section, shared = max(section, row), bool(together)  # A task that waits for a later section runs as part of it.
        runs[task.id] = not together and (section, task.parent and task.lineage[-1])

    previous: list[str] = []
    for number, stage in enumerate(stages):
        for member in stage.values():
            graph[member] += previous
        graph[f"stage {number}"] = [*stage.values(), *previous]
        previous = [f"stage {number}"]
    return {id: number for number, (alone, run) in enumerate(groupby(runs, runs.get)) if alone for id in run}


def _parallel_headings(headings: list[Heading]) -> list[Heading | None]:
    """Like `wave_headings`, without the document's title and "Wave 1 (sequential)"."""
    titles = [heading for heading in headings if heading.level == 1]
    title = titles[0] if len(titles) == 1 and len(headings) > 1 else None
    return wave_headings(
        [each._replace(text="") if each is title or _IN_TURN.search(each.text) else each for each in headings]
    )


def _hints_at(task: Node, stage: Mapping[str, str], outline: Outline) -> bool:
    """Whether prose such as "after T1" puts it in doubt that a task can join a stage."""
    text = "\n".join([outline.folded[row] for row in task.item.rows]).casefold()
    ids = (id for words in re.findall(_HINT, text) for id in re.findall(rf"(?<![a-z\d]){ID}", words))
    return any(id in stage and stage[id] not in task.depends for id in ids)


def chain_lengths(needs: Mapping[str, Iterable[str]], tasks: Collection[str]) -> dict[str, int]:
    """For each node, the most tasks on any chain that starts there. `needs` is in a runnable order."""
    lengths = dict.fromkeys(needs, 0)
    for node in reversed(list(needs)):
        lengths[node] += node in tasks
        for earlier in needs[node]:
            lengths[earlier] = max(lengths[earlier], lengths[node])
    return lengths


def longest_chain(needs: Mapping[str, Iterable[str]], rank: Mapping[str, int]) -> tuple[str, ...]:
    """One longest chain of the tasks in `rank`; ties go to the lower rank."""
    lengths = chain_lengths(needs, rank)
    following: dict[str, str] = {}  # The task that best continues a chain from each node.

    def merit(task: str) -> tuple[int, int]:
        return lengths[task], -rank[task]

    for node in reversed(list(needs)):
        if task := node if node in rank else following.get(node):
            for earlier in needs[node]:
                following[earlier] = max(following.get(earlier, task), task, key=merit)
    chain = [max(rank, key=merit)]
    while chain[-1] in following:
        chain.append(following[chain[-1]])
    return tuple(chain)
