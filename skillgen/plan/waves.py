"""Scheduling: which open tasks run together."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count, product
from typing import NamedTuple

from skillgen.errors import SkillgenError
from skillgen.plan.model import Plan
from skillgen.plan.order import chain_lengths
from skillgen.plan.paths import Footprint, Occupied, footprint, with_lock_files
from skillgen.rules import MAX_PARALLEL

type _Prints = Mapping[str, Mapping[Footprint, str]]  # By task, each with the pattern that it stands for.

_MOST_TO_RETRY = 40  # Counting rivals is quadratic.


class _Entry(NamedTuple):
    """A ready task. The least goes first."""

    minus_chain: int
    minus_rivals: int
    line: int
    id: str


@dataclass(frozen=True)
class Schedule:
    """`held` says why a task is not in the first wave that its dependencies allow."""

    waves: list[list[str]]
    held: dict[str, str]


def compute_waves(plan: Plan, max_parallel: int = MAX_PARALLEL) -> Schedule:
    """The schedule of the plan's open tasks."""
    if max_parallel < 1:
        raise SkillgenError("max_parallel must be at least 1")
    return schedule(plan, {task.id: task.files for task in plan.open}, max_parallel)


def schedule(plan: Plan, files: Mapping[str, Sequence[str]], cap: int, stuck: Collection[str] = ()) -> Schedule:
    """The waves of the tasks in `files`. Other tasks count as done; `stuck` ones never finish.

    Ties go by document order, unless letting the most contested tasks go first saves a wave.
    """
    prints = {id: _footprints(patterns) for id, patterns in files.items()}
    plain = _Scheduler(plan, prints, cap, stuck, rivals={}).run()
    patterns = sum(map(len, prints.values()))
    if not plain.held or len(prints) > _MOST_TO_RETRY or patterns > 5 * _MOST_TO_RETRY:
        return plain
    retried = _Scheduler(plan, prints, cap, stuck, _count_rivals(prints)).run()
    return retried if len(retried.waves) < len(plain.waves) else plain


def _footprints(patterns: Sequence[str]) -> dict[Footprint, str]:
    return {footprint(pattern): pattern for pattern in with_lock_files(patterns)}


def _count_rivals(prints: _Prints) -> dict[str, int]:
    """For each task, how many others have files that overlap its own."""
    rivals = dict.fromkeys(prints, 0)
    for one, other in combinations(prints, 2):
        if any(mine.overlaps(theirs) for mine, theirs in product(prints[one], prints[other])):
            rivals[one] += 1
            rivals[other] += 1
    return rivals


class _Scheduler:
    """One pass over the graph, filling each wave from the tasks that are ready."""

    def __init__(
        self, plan: Plan, prints: _Prints, cap: int, stuck: Collection[str], rivals: Mapping[str, int]
    ) -> None:
        self._plan = plan
        self._prints = prints
        self._cap = cap
        self._stuck = stuck
        self._rivals = rivals
        needs = dict(plan.needs)
        for id in plan.tasks.keys() - prints.keys():
            needs[id] = ()  # It is done, whatever it once waited for.
        self._lengths = chain_lengths(needs, prints)
        self._waiting = {node: len(before) for node, before in needs.items()}
        self._followers: dict[str, list[str]] = {node: [] for node in needs}
        for node, before in needs.items():
            for earlier in before:
                self._followers[earlier].append(node)
        self._held: dict[str, str] = {}
        self._queue = _Queue(prints, cap, self._held)

    def run(self) -> Schedule:
        waves = []
        ready = self._release([node for node, count in self._waiting.items() if not count])
        while wave := self._queue.take():
            for task in sorted(set(ready).difference(wave)):
                self._held.setdefault(task, f"the wave is full ({self._cap} tasks)")
            waves.append(sorted(wave, key=lambda task: self._plan.tasks[task].line))
            ready = self._release([follower for task in wave for follower in self._finish(task)])
        return Schedule(waves, self._held)

    def _finish(self, node: str) -> Iterator[str]:
        """The nodes for which this was the last to wait for."""
        for follower in self._followers[node]:
            self._waiting[follower] -= 1
            if not self._waiting[follower]:
                yield follower

    def _release(self, free: list[str]) -> list[str]:
        """Queue the tasks among these nodes, and those behind the others, which take no time. Returns the tasks."""
        queued = []
        while free:
            node = free.pop()
            if node not in self._prints:
                free += self._finish(node)
            elif node not in self._stuck:
                line = self._plan.tasks[node].line
                self._queue.add(_Entry(-self._lengths[node], -self._rivals.get(node, 0), line, node))
                queued.append(node)
        return queued


class _Queue:
    """Ready tasks, best first.

    A task that clashes is parked under the footprint that it met. While a wave holds that footprint the whole
    lot is passed over at once, which keeps thousands of tasks on one file linear.
    """

    def __init__(self, prints: _Prints, cap: int, held: dict[str, str]) -> None:
        self._prints = prints
        self._cap = cap
        self._held = held
        self._lots: dict[Footprint | None, list[_Entry]] = {}
        self._heads: list[tuple[_Entry, int, Footprint | None]] = []  # The best of each lot, and outdated ones.
        self._serial = count()  # Keeps the heap from comparing lots.

    def add(self, entry: _Entry, lot: Footprint | None = None) -> None:
        heapq.heappush(self._lots.setdefault(lot, []), entry)
        if self._is_head(entry, lot):
            self._offer(lot)

    def take(self) -> list[str]:
        """The next wave."""
        wave: list[str] = []
        occupied = Occupied()
        passed: set[Footprint] = set()
        while self._heads and len(wave) < self._cap:
            entry, _, lot = heapq.heappop(self._heads)
            if not self._is_head(entry, lot):
                continue
            if lot and lot in occupied.owner:
                passed.add(lot)
                continue
            heapq.heappop(self._lots[lot])
            self._offer(lot)
            if self._place(entry, occupied):
                wave.append(entry.id)
        for lot in passed:
            self._offer(lot)
        return wave

    def _place(self, entry: _Entry, occupied: Occupied) -> bool:
        """Give a task its files in the wave, or park it."""
        prints = self._prints[entry.id]
        for own, pattern in prints.items():
            met = occupied.clash(own)
            if met:
                self._held.setdefault(entry.id, f"{pattern} overlaps the files of {occupied.owner[met]}")
                self.add(entry, met)
                return False
        for own in prints:
            occupied.add(own, entry.id)
        return True

    def _is_head(self, entry: _Entry, lot: Footprint | None) -> bool:
        return self._lots[lot][:1] == [entry]

    def _offer(self, lot: Footprint | None) -> None:
        if self._lots[lot]:
            heapq.heappush(self._heads, (self._lots[lot][0], next(self._serial), lot))
