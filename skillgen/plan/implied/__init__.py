"""The order of a plan that has no deps block, from its layout and its words.

Evidence is weighed in this order: stated edges and firm links, tasks that the wave graph omits, the wave graph, and
last sections, groups and mentions. The tasks are put in one sequence that honours the edges, and that sequence is then
cut into steps, lanes and stages, so the result can hold no cycle.
"""

from dataclasses import replace
from graphlib import CycleError
from itertools import groupby
from typing import NamedTuple

from skillgen.plan.implied.links import Link, read_links
from skillgen.plan.implied.mentions import Ids
from skillgen.plan.implied.parents import promote_working_parents
from skillgen.plan.implied.stages import Stager
from skillgen.plan.implied.wavegraph import Place, read_wave_graph
from skillgen.plan.order import Graph, end_of, runnable_order, start_of
from skillgen.plan.outline import Outline
from skillgen.plan.tree import Node


class Implied(NamedTuple):
    graph: Graph
    batches: dict[str, int]
    reasons: dict[str, str]


class _Step(NamedTuple):
    """Tasks of one step wait for all earlier steps. With no wave graph, the whole plan is one, less its closing."""

    closing: bool
    part: int  # Goes up wherever the list passes from tasks that the wave graph has to ones that it omits, or back.
    wave: int | None


class Evidence(NamedTuple):
    places: dict[Node, Place]  # Each box that the wave graph lists.
    links: list[Link]


def read_evidence(outline: Outline, nodes: list[Node]) -> Evidence:
    """This also settles which parents are tasks, so it comes before any graph is built."""
    ids = Ids(nodes)
    wave_graph = read_wave_graph(outline, nodes, ids)
    promote_working_parents(outline, nodes, {node: place.wave for node, place in wave_graph.places.items()})
    return Evidence(wave_graph.places, [*read_links(outline, nodes, ids), *wave_graph.links])


def imply_order(stated: Graph, evidence: Evidence, nodes: list[Node], outline: Outline) -> Implied:
    listed, links = evidence
    tasks = [node for node in nodes if node.kind == "task"]
    places = {task: _place(task, listed) for task in tasks}
    steps = _steps(places)
    rank = {task.id: number for number, task in enumerate(sorted(tasks, key=steps.__getitem__))}

    graph = _with_firm_links(stated, links)
    try:
        order = runnable_order(graph, rank)
    except CycleError:
        graph = stated
        links = [replace(link, firm=False) for link in links]
        order = runnable_order(graph, rank)

    by_id = {task.id: task for task in tasks}
    sequence = [by_id[id] for id in order if id in by_id]
    stager = Stager(graph, tasks, outline, links, has_wave_graph=bool(listed))
    for step, members in groupby(sequence, steps.__getitem__):
        in_lanes: dict[Place | None, list[Node]] = {}
        for task in members:
            in_lanes.setdefault(places[task], []).append(task)
        is_wave = step.wave is not None
        omitted = bool(listed) and not is_wave
        stager.add_step(list(in_lanes.values()), _reason(step, omitted), is_wave=is_wave, in_turn=omitted)
    return Implied(graph, stager.batches, stager.reasons)


def _place(task: Node, listed: dict[Node, Place]) -> Place | None:
    """Where the wave graph lists the task, or else the nearest group above it."""
    return next((listed[box] for box in task.lineage if box in listed), None)


def _steps(places: dict[Node, Place | None]) -> dict[Node, _Step]:
    steps = {}
    part = 0
    was_listed = False
    for task, listed in places.items():
        if task.lineage[-1].closing and not listed:
            steps[task] = _Step(True, 0, None)
            continue
        if bool(listed) != was_listed:
            part += 1
        was_listed = bool(listed)
        steps[task] = _Step(False, part, listed.wave if listed else None)
    return steps


def _with_firm_links(stated: Graph, links: list[Link]) -> Graph:
    graph = {node: list(before) for node, before in stated.items()}
    for number, link in enumerate(links):
        if link.firm:
            graph[f"link {number}"] = [end_of(node) for node in link.earlier]
            for node in link.later:
                graph[start_of(node)].append(f"link {number}")
    return graph


def _reason(step: _Step, omitted: bool) -> str:
    if step.closing:
        return "it describes the finished work, so it comes last"
    if omitted:
        return "the wave graph omits it, so it waits for all above it"
    if step.wave is not None:
        return "it follows the graph's earlier waves, and any task above it that the graph omits"
    return ""
