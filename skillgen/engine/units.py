"""The parts of the state: a unit of work, a task's history and a gate."""

from dataclasses import dataclass, field
from typing import Literal

from skillgen.engine.events import Failed, Reported, Verify
from skillgen.engine.work import NO_WORK, Work
from skillgen.rules import ROLES, judges_of

type Stage = Literal["working", "reported", "queued", "failed"]


@dataclass(eq=False)
class Unit:
    """Tasks from their first dispatch until they land or are set aside, through every retry."""

    id: str
    base: str  # The tip at its first dispatch.
    dirty: str  # The name of the list of what was uncommitted then.
    started: float
    tasks: list[str] = field(default_factory=list)
    terms: str = ""
    files: list[str] = field(default_factory=list)
    open_ended: bool = False
    stage: Stage = "working"
    job: str = ""  # Its latest worker.
    on_disk: bool = True  # Its work is in the user's checkout, not in a room or the store.
    report: Reported | None = None
    ending: tuple[str, str] | None = None  # The outcome and the reason, when its work is not to be queued.
    work: Work = NO_WORK
    order: int = 0  # Work that was captured later lies on top.
    idle: list[str] | None = None  # Once it has passed: its commands that pass without it too.
    weighed: list[str] = field(default_factory=list)  # The commands that were tried without it.
    held: bool = False
    released: bool = False  # It was held to the end, and cannot be held again.
    failure: Failed | None = None
    blamed: list[Verify] = field(default_factory=list)
    disowned: list[str] = field(default_factory=list)
    cleared: list[str] = field(default_factory=list)  # Files named like secrets that the user let it commit.
    kept: list[str] = field(default_factory=list)

    @property
    def to_tick(self) -> list[str]:
        parked = self.report.parked if self.report else []
        return [id for id in self.tasks if id not in parked]

    @property
    def is_under_way(self) -> bool:
        return self.stage != "failed" and not self.held


@dataclass(eq=False)
class Task:
    failures: list[Failed] = field(default_factory=list)  # Since it last landed.
    tries: int = 0
    named: list[str] = field(default_factory=list)
    claimed: list[str] = field(default_factory=list)
    included: list[str] = field(default_factory=list)
    waiting: Reported | None = None  # A report that is for the user to settle.
    handoff: Reported | None = None
    revised: list[str] = field(default_factory=list)  # What changed after its tick, so that it is to be redone.
    vouched_for: str = ""  # A digest of its words as the user said they were done, until that tick lands.


@dataclass(eq=False)
class Gate:
    passed: set[str] = field(default_factory=set)
    outcome: str = ""  # That of the last verdict.
    subject: str = ""
    judged_at: float = 0.0
    summary: str = ""  # Like the findings, it is known only in the checkout where the judge reported.
    findings: list[str] = field(default_factory=list)
    rounds: int = 0
    failures: int = 0
    granted: int = 0
    mended: bool = False
    heard: bool = False  # The user has answered the last verdict.


def review_gates(unit: str) -> dict[str, str]:
    """The key of each gate that reviews a unit, by the role that judges it."""
    return {role: f"{ROLES[role].gate}:{unit}" for role in judges_of("task")}
