"""Scheduling: which open tasks run together."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from skillgen.errors import SkillgenError
from skillgen.plan.model import Plan
from skillgen.plan.order import chain_lengths
from skillgen.plan.paths import Footprint, Occupied, footprint, with_lock_files
from skillgen.rules import MAX_PARALLEL

_Entry = tuple[int, int, int, str]  # Minus a task's chain, minus its rivals, its line, its id: the least goes first.
_Prints = Mapping[str, Mapping[Footprint, str]]  # By task, each with the pattern that it stands for.
_MOST_TO_RETRY = 40  # Counting rivals is quadratic.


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
    prints = {id: {footprint(each): each for each in with_lock_files(patterns)} for id, patterns in files.items()}
    plain = _schedule(plan, prints, cap, stuck, {})
    if not plain.held or max(len(prints), sum(map(len, prints.values())) / 5) > _MOST_TO_RETRY:
        return plain
    rivals = {
        id: sum(any(a.overlaps(b) for a in mine for b in prints[other]) for other in prints if other != id)
        for id, mine in prints.items()
    }
    return min(plain, _schedule(plan, prints, cap, stuck, rivals), key=lambda each: len(each.waves))


def _schedule(plan: Plan, prints: _Prints, cap: int, stuck: Collection[str], rivals: Mapping[str, int]) -> Schedule:
    result = Schedule([], {})
    needs = {node: () if node in plan.tasks and node not in prints else before for node, before in plan.needs.items()}
    lengths = chain_lengths(needs, prints)
    waiting = {node: len(before) for node, before in needs.items()}
    followers: dict[str, list[str]] = {node: [] for node in needs}
    for node, before in needs.items():
        for earlier in before:
            followers[earlier].append(node)
    queue = _Queue(prints, cap, result.held)

    def release(free: list[str], finished: list[str]) -> Iterator[str]:
        """Queue the tasks among `free`, and all that become free once the `finished` nodes are past."""
        while free or finished:
            if finished:
                for follower in followers[finished.pop()]:
                    waiting[follower] -= 1
                    if not waiting[follower]:
                        free.append(follower)
            elif (node := free.pop()) not in prints:
                finished.append(node)
            elif node not in stuck:
                queue.add((-lengths[node], -rivals.get(node, 0), plan.tasks[node].line, node))
                yield node

    fresh = set(release([node for node, count in waiting.items() if not count], []))
    while wave := queue.take():
        for task in fresh.difference(wave):
            result.held.setdefault(task, f"the wave is full ({cap} tasks)")
        result.waves.append(sorted(wave, key=lambda task: plan.tasks[task].line))
        fresh = set(release([], wave))
    return result


class _Queue:
    """Ready tasks, best first.

    A task that clashes is parked under the footprint that it met. While a wave holds that footprint the whole
    lot is passed over at once, which keeps thousands of tasks on one file linear.
    """

    def __init__(self, prints: _Prints, cap: int, held: dict[str, str]) -> None:
        self.prints, self.cap, self.held = prints, cap, held
        self.lots: dict[Footprint | None, list[_Entry]] = {}
        self.heads: list[tuple[_Entry, int, Footprint | None]] = []  # The best of each lot, and outdated ones.
        self.serial = 0

    def add(self, entry: _Entry, lot: Footprint | None = None) -> None:
        heapq.heappush(self.lots.setdefault(lot, []), entry)
        if self.lots[lot][0] == entry:
            self._offer(lot)

    def _offer(self, lot: Footprint | None) -> None:
        if self.lots[lot]:
            self.serial += 1
            heapq.heappush(self.heads, (self.lots[lot][0], self.serial, lot))

    def take(self) -> list[str]:
        wave: list[str] = []
        occupied = Occupied()
        passed: set[Footprint] = set()
        while self.heads and len(wave) < self.cap:
            entry, _, lot = heapq.heappop(self.heads)
            if not self.lots[lot] or self.lots[lot][0] != entry:
                continue
            if lot and lot in occupied.owner:
                passed.add(lot)
                continue
            task = heapq.heappop(self.lots[lot])[-1]
            self._offer(lot)
            for print_, pattern in self.prints[task].items():
                if met := occupied.clash(print_):
                    self.held.setdefault(task, f"{pattern} overlaps the files of {occupied.owner[met]}")
                    self.add(entry, met)
                    break
            else:
                wave.append(task)
                for print_ in self.prints[task]:
                    occupied.add(print_, task)
        for lot in passed:
            self._offer(lot)
        return wave
