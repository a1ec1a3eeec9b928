"""The JSON wave graph that Kiro puts in a plan: `{"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}, ...]}`."""

import json
import re
from collections import Counter
from graphlib import CycleError
from itertools import chain
from typing import NamedTuple

from skillgen.plan.headings import enclosing, task_number
from skillgen.plan.implied.links import Link
from skillgen.plan.implied.mentions import Ids
from skillgen.plan.model import Finding
from skillgen.plan.order import runnable_order
from skillgen.plan.outline import Outline
from skillgen.plan.tree import Node
from skillgen.rules import MAX_EDGES

_TASK_KEYS = ("tasks", "taskids", "task_ids", "items", "parallel")
_DEPENDENCY_KEYS = ("dependencies", "depends_on", "dependson", "depends", "deps")


class Place(NamedTuple):
    wave: int
    lane: Node  # The box itself, or the first under the heading that the graph lists.


class WaveGraph(NamedTuple):
    places: dict[Node, Place]  # Each box that it lists.
    links: list[Link]  # Dependencies between tasks, which some graphs add.


class _Block(NamedTuple):
    row: int  # That of its first line inside the fence.
    text: str


class _Wave(NamedTuple):
    name: str
    tasks: list[object]
    after: list[str]
    in_turn: bool  # It says "parallel": false, or "maxParallel": 1.


class _FaultError(Exception):
    def __init__(self, problem: str, *, word: str = "", offset: int = 0) -> None:
        self.problem = problem
        self.word = word  # A value at fault, by which its line is found.
        self.offset = offset  # Otherwise, how many lines into the block the fault is.


class _Entries:
    """What the graph's entries name: a box, or else the boxes under the heading with that number."""

    def __init__(self, outline: Outline, nodes: list[Node], ids: Ids) -> None:
        self._ids = ids
        self._sections: dict[str | None, list[Node]] = {}
        self._named = 0
        numbers = {heading: task_number(heading) for heading in outline.headings}
        uses = Counter(numbers.values())
        over = enclosing(outline.headings)
        for node in nodes:
            for heading in over[node.item.heading]:
                if not node.parent and uses[numbers[heading]] == 1:
                    self._sections.setdefault(numbers[heading], []).append(node)

    def boxes(self, entry: object) -> list[Node]:
        written = str(_lowered(entry).get("id", entry))[:60]
        id = re.sub(r"(?i)^\s*(?:task\s+)?", "", written).partition(" ")[0].rstrip(".:*")
        node = self._ids.get(id)
        boxes = [node] if node else self._sections.get(id)
        if not boxes:
            raise _FaultError(f"names {written}, which is not the id of one task; correct or remove it", word=written)
        self._named += len(boxes)
        if self._named > 2 * MAX_EDGES:
            raise _FaultError("names too many tasks; list each once")
        return boxes


def read_wave_graph(outline: Outline, nodes: list[Node], ids: Ids) -> WaveGraph:
    """A graph with any fault is reported and ignored whole, as it may be from before the tasks were renumbered."""
    blocks = _blocks(outline)
    if not blocks:
        return WaveGraph({}, [])
    block = blocks[-1]
    try:
        if len(blocks) > 1:
            raise _FaultError("is the second in this plan; keep one")
        return _read(block, _Entries(outline, nodes, ids))
    except _FaultError as fault:
        line = block.row + _offset(fault, block.text) + 1
        message = f"the wave graph {fault.problem}. Until then it is ignored, and the tasks run as they are listed"
        outline.findings.append(Finding(line, 1, "W005", message))
        return WaveGraph({}, [])


def _offset(fault: _FaultError, text: str) -> int:
    pattern = rf"(?<![\w.]){re.escape(fault.word)}(?![\w.])"
    quoted = text.rfind(f'"{fault.word}"')
    places = [quoted] if quoted >= 0 else [match.start() for match in re.finditer(pattern, text)]
    return text.count("\n", 0, places[-1]) if fault.word and places else fault.offset


def _blocks(outline: Outline) -> list[_Block]:
    headings = {heading.row: heading.text.casefold() for heading in outline.headings}
    heading = ""
    blocks = []
    for row in sorted({*headings, *outline.hidden}):
        heading = headings.get(row, heading)
        token = outline.hidden.get(row)
        if not token or token.type != "fence" or token.level or token is outline.hidden.get(row - 1):
            continue
        text = token.content.casefold()
        is_json = token.info.strip().casefold().startswith("json") or text.lstrip().startswith("{")
        if is_json and ("dependency graph" in heading or ("waves" in text and "tasks" in text)):
            blocks.append(_Block(row + 1, token.content))
    return blocks


def _read(block: _Block, names: _Entries) -> WaveGraph:
    try:
        # Numbers stay as they were written, since task 1.10 is not task 1.1.
        data = _lowered(json.loads(block.text, parse_int=str, parse_float=str))
    except json.JSONDecodeError as error:
        raise _FaultError(f"is not JSON ({error.msg}); correct it", offset=error.lineno - 1) from None
    except RecursionError:
        raise _FaultError("nests too deep; flatten it") from None
    listed = data.get("waves")
    if not listed or not isinstance(listed, list):
        raise _FaultError('has no list of "waves"; write {"waves": [{"id": 0, "tasks": ["1.1"]}]}')
    waves = _in_order([_wave(entry, number) for number, entry in enumerate(listed)])

    entries = _items(data.get("tasks")) + [entry for wave in waves for entry in wave.tasks]
    return WaveGraph(_places(waves, names), _links(block, data, entries, names))


def _places(waves: list[_Wave], names: _Entries) -> dict[Node, Place]:
    together: list[list[object]] = []
    for wave in waves:
        together += [[entry] for entry in wave.tasks] if wave.in_turn else [wave.tasks]
    places: dict[Node, Place] = {}
    for wave_number, entries in enumerate(together):
        for entry in entries:
            boxes = names.boxes(entry)
            place = Place(wave_number, boxes[0])
            for node in boxes:
                if places.setdefault(node, place).wave != wave_number:
                    raise _FaultError(f"has {node.id} in two waves; keep one", word=node.id)
    return places


def _lowered(value: object) -> dict[str, object]:
    return {key.casefold(): each for key, each in value.items()} if isinstance(value, dict) else {}


def _items(value: object) -> list[object]:
    if isinstance(value, list):
        return list(value)
    return [value] if isinstance(value, str) and value else []


def _dependencies(entry: dict[str, object]) -> list[object]:
    return [each for key in _DEPENDENCY_KEYS for each in _items(entry.get(key))]


def _wave(entry: object, number: int) -> _Wave:
    fields = _lowered(entry)
    lists = [value for value in (entry, *map(fields.get, _TASK_KEYS)) if isinstance(value, list)]
    name = str(fields.get("id", fields.get("wave", fields.get("name", number))))[:60]
    if not lists:
        raise _FaultError(f'has no list of "tasks" in wave {name}; add one', word=name)
    in_turn = fields.get("parallel") is False or fields.get("maxparallel") == "1"
    return _Wave(name, lists[0], [str(each) for each in _dependencies(fields)], in_turn)


def _in_order(waves: list[_Wave]) -> list[_Wave]:
    """By their numbers if they have them, and after any waves that they depend on."""
    if all(wave.name.isdecimal() for wave in waves):
        waves = sorted(waves, key=lambda wave: int(wave.name))
    by_name: dict[str, _Wave] = {}
    for wave in waves:
        if by_name.setdefault(wave.name, wave) is not wave:
            raise _FaultError(f"has two waves named {wave.name}; number them apart", word=wave.name)
    # A name that is no wave's may be a task's, which the order of the waves already covers.
    graph = {wave.name: [name for name in wave.after if name in by_name] for wave in waves}
    return [by_name[name] for name in _sorted(graph, "waves")]


def _sorted(graph: dict[str, list[str]], what: str) -> list[str]:
    try:
        return runnable_order(graph, {name: rank for rank, name in enumerate(graph)})
    except CycleError as error:
        cycle = error.args[1][:12]
        problem = f"has a cycle of {what}, {' -> '.join(cycle)}; remove one of these dependencies"
        raise _FaultError(problem, word=cycle[0]) from None


def _links(block: _Block, data: dict[str, object], entries: list[object], names: _Entries) -> list[Link]:
    stated = [(entry, _dependencies(_lowered(entry))) for entry in entries]
    for key in _DEPENDENCY_KEYS:
        stated += [(id, _items(needs)) for id, needs in _lowered(data.get(key)).items()]
    links = []
    graph: dict[str, list[str]] = {}
    for entry, needs in stated:
        if needs:
            later = names.boxes(entry)
            earlier = [names.boxes(each) for each in needs]
            links.append(Link(block.row + 1, list(chain.from_iterable(earlier)), later, firm=True))
            graph.setdefault(later[0].id, []).extend(boxes[0].id for boxes in earlier)
    _sorted(graph, "tasks")
    return links
