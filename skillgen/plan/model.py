"""What a plan is once it has been read."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from skillgen.errors import SkillgenError

Kind = Literal["task", "group", "check"]
Chore = Literal["commit", "archive"]


@dataclass(frozen=True, order=True)
class Finding:
    """One lint result. Codes that start with E make a plan unsafe to run; W is a warning."""

    line: int
    column: int
    code: str
    message: str

    @property
    def is_error(self) -> bool:
        return self.code.startswith("E")

    def place(self, path: str) -> str:
        return f"{path}:{self.line}:{self.column}:"

    def show(self, path: str) -> str:
        return f"{self.place(path)} {self.code} {self.message}"


class PlanError(SkillgenError):
    """A plan that is unsafe to run."""

    def __init__(self, path: str, findings: list[Finding]) -> None:
        shown = [finding.show(path) for finding in findings[:20]]
        if len(findings) > 20:
            shown.append(f"and {len(findings) - 20} more")
        super().__init__("\n".join(shown))
        self.findings = [(path, finding) for finding in findings]


@dataclass(frozen=True)
class Box:
    """One checkbox. `text` is its own list item, without the boxes nested in it."""

    id: str
    line: int
    kind: Kind
    done: bool
    title: str
    text: str
    parent: str | None
    depends: tuple[str, ...]
    files: tuple[str, ...]
    verify: str | None
    covers: tuple[str, ...]
    category: str | None
    critical: bool
    batch: int | None  # Tasks that share a batch are one section's run of one-at-a-time tasks.
    optional: bool = False  # Written `[ ]*`, or in a group that is.
    chore: Chore | None = None  # Set when the task does nothing but commit or archive.
    waits: str = ""  # In an ordered plan, why it follows the tasks that it does.


class HiddenBox(NamedTuple):
    """An open checkbox in code or in a comment, which is no task."""

    line: int
    title: str


@dataclass(frozen=True)
class Plan:
    """`needs` maps each node to the nodes before it, and lists them in a runnable order.

    A node is a task id or a junction, which stands for many tasks so that edges stay few.
    """

    source: str
    mode: Literal["graph", "ordered"]
    boxes: tuple[Box, ...]
    needs: Mapping[str, tuple[str, ...]]
    critical_path: tuple[str, ...]
    hidden: tuple[HiddenBox, ...] = ()
    warnings: tuple[Finding, ...] = ()  # What could not be read, and so has no effect on the order.
    skipped: frozenset[str] = frozenset()

    def skipping(self, ids: Collection[str]) -> Plan:
        """The plan as if these tasks were not in it. What came before one still comes before what follows it."""
        return replace(self, skipped=self.skipped.union(ids)) if ids else self

    def by_default(self) -> Plan:
        """The plan as a run takes it unless told otherwise: no optional tasks, and no worker for a chore."""
        return self.skipping([task.id for task in self.open if task.optional or task.chore])

    @cached_property
    def by_id(self) -> dict[str, Box]:
        return {box.id: box for box in self.boxes}

    @cached_property
    def tasks(self) -> dict[str, Box]:
        return {box.id: box for box in self.boxes if box.kind == "task" and box.id not in self.skipped}

    @cached_property
    def open(self) -> list[Box]:
        return [task for task in self.tasks.values() if not task.done]

    @cached_property
    def left(self) -> list[Box]:
        """The skipped tasks that are open."""
        return [box for box in self.boxes if box.id in self.skipped and not box.done]

    @cached_property
    def ticked(self) -> list[str]:
        return [box.id for box in self.boxes if box.done]

    @cached_property
    def _checks(self) -> dict[str | None, list[Box]]:
        checks: dict[str | None, list[Box]] = {}
        for box in self.boxes:
            if box.kind == "check":
                checks.setdefault(box.parent, []).append(box)
        return checks

    def checks(self, id: str) -> list[Box]:
        """The checks under a box, at any depth."""
        found = []
        for check in self._checks.get(id, ()):
            found += [check, *self.checks(check.id)]
        return found

    def ancestors(self, box: Box) -> Iterator[Box]:
        while box.parent is not None:
            box = self.by_id[box.parent]
            yield box

    def lineage(self, box: Box) -> list[Box]:
        """A box, then its ancestors."""
        return [box, *self.ancestors(box)]

    def ticked_with(self, ids: Collection[str]) -> dict[str, list[str]]:
        """Every box that finishing these tasks ticks, each with those of the tasks that it rests on."""
        finished = set(ids)
        remaining = [task for task in self.open if task.id not in finished]
        unfinished = {group.id for task in remaining for group in self.ancestors(task)}
        ticked: dict[str, list[str]] = {}
        for task in self.tasks.values():
            if task.id in finished:
                for box in self.lineage(task):
                    ticked.setdefault(box.id, []).append(task.id)
        for box in self._ticked_by_committing(remaining):
            ticked.setdefault(box.id, [])
        ticked = {id: tasks for id, tasks in ticked.items() if id not in unfinished}
        for id, tasks in list(ticked.items()):
            ticked.update({check.id: tasks for check in self.checks(id)})
        return ticked

    def reopened_with(self, ids: Collection[str]) -> set[str]:
        """Every box that reopening these tasks unticks, with the commits that follow them."""
        commits = self._commits & self._behind(ids) if self._commits else set()
        reopened = set()
        for id in self.by_id.keys() & {*ids, *commits}:
            for box in self.lineage(self.by_id[id]):
                reopened.add(box.id)
                reopened.update(check.id for check in self.checks(box.id))
        return reopened

    @cached_property
    def _commits(self) -> set[str]:
        """The skipped tasks that only commit."""
        return {id for id in self.skipped if self.by_id[id].chore == "commit"}

    def _ticked_by_committing(self, remaining: list[Box]) -> Iterator[Box]:
        """Each open commit that waits for none of the `remaining` tasks, nor for the archive, with its groups."""
        if not self._commits:
            return
        archives = [box for box in self.left if box.chore == "archive"]
        waiting = self._behind([box.id for box in (*remaining, *archives)])
        for commit in self.left:
            if commit.id in self._commits and commit.id not in waiting:
                yield from (box for box in self.lineage(commit) if not box.verify)

    def _behind(self, ids: Collection[str]) -> set[str]:
        """These nodes, and all that wait for them."""
        behind = set(ids)
        for node, before in self.needs.items():
            if not behind.isdisjoint(before):
                behind.add(node)
        return behind
