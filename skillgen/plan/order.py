"""The graph of a plan's stated edges, an order in which it can run, and its longest chain.

A node is a task's id or a junction, which stands for many tasks. No id holds a space, so a name with one is a junction.
"""

import heapq
from collections.abc import Collection, Iterable, Mapping
from graphlib import TopologicalSorter

from skillgen.plan.depends.names import Section
from skillgen.plan.tree import Node

type Graph = dict[str, list[str]]


def start_of(node: Node) -> str:
    """The node that holds a box's dependencies. A parent's is a junction before it and all its children."""
    return f"before {node.id}" if node.subtasks else node.id


def end_of(node: Node) -> str:
    """The node that is past once a box and all its children are. A group's own id is that junction."""
    return f"after {node.id}" if node.subtasks and node.kind == "task" else node.id


def stated_graph(nodes: list[Node], sections: Iterable[Section]) -> Graph:
    graph: Graph = {section.node: [member.id for member in section.members] for section in sections}
    ends = {node.id: end_of(node) for node in nodes}
    for node in nodes:
        if node.kind != "check":
            _add_box(graph, node)
        owner = next(box for box in node.lineage if box.kind != "check")
        targets = [target for target in node.depends if node is owner or target != owner.id]
        graph[start_of(owner)] += [ends.get(target, target) for target in targets]
    return graph


def _add_box(graph: Graph, node: Node) -> None:
    before = graph.setdefault(start_of(node), [])
    if node.parent:
        before.append(start_of(node.parent))
        if node.parent.kind == "task":
            before.append(node.parent.id)
    if node.subtasks:
        graph[end_of(node)] = [end_of(child) for child in node.subtasks]
        if node.kind == "task":
            graph[node.id] = [start_of(node)]
            graph[end_of(node)].append(node.id)


def runnable_order(graph: Graph, rank: Mapping[str, int]) -> list[str]:
    """All nodes, in the order of `rank` as far as the edges allow. Raises graphlib.CycleError."""
    sorter = TopologicalSorter(graph)
    sorter.prepare()
    ready: list[tuple[int, str]] = []
    order = []
    while sorter.is_active():
        for node in sorter.get_ready():
            heapq.heappush(ready, (rank.get(node, -1), node))
        _, first = heapq.heappop(ready)
        order.append(first)
        sorter.done(first)
    return order


def chain_lengths(needs: Mapping[str, Iterable[str]], tasks: Collection[str]) -> dict[str, int]:
    """For each node, the most tasks on any chain that starts there. `needs` is in a runnable order."""
    lengths = dict.fromkeys(needs, 0)
    for node in reversed(list(needs)):
        if node in tasks:
            lengths[node] += 1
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
        task = node if node in rank else following.get(node)
        if task is None:
            continue
        for earlier in needs[node]:
            following[earlier] = max(following.get(earlier, task), task, key=merit)
    chain = [max(rank, key=merit)]
    while chain[-1] in following:
        chain.append(following[chain[-1]])
    return tuple(chain)
