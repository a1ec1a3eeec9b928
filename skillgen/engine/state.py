"""What the record and the journal add up to. `fold/` does the adding."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from skillgen.engine import events, facts
from skillgen.engine.units import Gate, Task, Unit
from skillgen.engine.work import Check, Entry


@dataclass(eq=False, repr=False)
class State:
    # From the record, and from facts that are waiting to be committed.
    landings: list[facts.Landed] = field(default_factory=list)
    waves: list[facts.Landed] = field(default_factory=list)  # Those that no rollback has reversed.
    ticks: dict[str, facts.Tick] = field(default_factory=dict)
    tick_landings: dict[str, facts.Landed] = field(default_factory=dict)
    broken: set[str] = field(default_factory=set)
    retired: set[str] = field(default_factory=set)
    deferred: set[str] = field(default_factory=set)
    deferred_as: dict[str, str] = field(default_factory=dict)  # A digest of each task's words at that time.
    advisory: set[str] = field(default_factory=set)
    follow_ups: set[str] = field(default_factory=set)
    followed: facts.Followed | None = None  # The latest.
    gates: defaultdict[str, Gate] = field(default_factory=lambda: defaultdict(Gate))
    bases: dict[str, str] = field(default_factory=dict)
    carried: set[str] = field(default_factory=set)
    owed: dict[str, facts.Owed] = field(default_factory=dict)
    paid: list[facts.Paid] = field(default_factory=list)
    spent: list[facts.Spent] = field(default_factory=list)

    # What the user has said in this checkout.
    branch: str = ""
    confirmed: set[str] = field(default_factory=set)
    agents: set[str] = field(default_factory=set)  # Empty until the start is confirmed. Chat is the empty string.
    opted: set[str] = field(default_factory=set)  # Optional tasks that are to be done.
    narrowed: list[str] = field(default_factory=list)  # The `--only` flags of `next`, until it is done.
    may_dispatch: bool = False
    isolated: bool = True
    question: events.Asked | None = None
    stopped: str = ""  # The question at which they chose to stop.
    shown: Counter[str] = field(default_factory=Counter)
    notes: list[events.Noted] = field(default_factory=list)
    open_notes: list[events.Noted] = field(default_factory=list)  # Those that are not in the documents yet.
    revising: bool = False
    revised: str = ""  # The digest of documents that the main agent edited for a note, while jobs were under way.
    through: str = ""
    agreed: events.Agreed | None = None
    agreed_checks: list[str] = field(default_factory=list)  # They outlast the agreement.
    reverting: events.Reverting | None = None
    original: events.Upgrading | None = None
    created: list[str] = field(default_factory=list)

    # What is in flight.
    tasks: defaultdict[str, Task] = field(default_factory=lambda: defaultdict(Task))
    units: dict[str, Unit] = field(default_factory=dict)
    jobs: dict[str, events.Job] = field(default_factory=dict)
    dispatches: dict[str, events.Dispatched] = field(default_factory=dict)  # By job.
    outcomes: dict[str, str] = field(default_factory=dict)  # Of each job that is over.
    out: dict[str, events.Job] = field(default_factory=dict)  # The jobs that are not.
    last_job: int = 0
    captures: int = 0
    batch: list[str] = field(default_factory=list)
    on_disk: dict[str, Entry] = field(default_factory=dict)  # What agents left in the user's checkout.
    results: dict[str, dict[Check, list[events.Checked]]] = field(default_factory=dict)  # By trial.
    formatted: set[Entry] = field(default_factory=set)  # What formatters have written.
    baselined: set[str] = field(default_factory=set)
    probed: events.Probed | None = None
    swept: str = ""
    left_out: set[str] = field(default_factory=set)  # Paths in the checkout that workers disowned.
    never_landed: set[str] = field(default_factory=set)  # Paths that were changed only in a room.
    ignored: set[str] = field(default_factory=set)  # Paths that workers wrote and git ignores.
    stashes: list[events.Stashed] = field(default_factory=list)
    stashing: events.Stashing | None = None
    moving: events.Moving | None = None
    rolling_back: int | None = None
    archiving: str = ""
    migrated: bool = False

    def pending(self, phase: str | None = None) -> list[events.Job]:
        return [job for job in self.out.values() if phase in (None, job.phase)]

    def unit_of(self, job: str) -> Unit | None:
        return self.units.get(self.jobs[job].unit) if job in self.jobs else None

    @property
    def held(self) -> list[Unit]:
        return sorted((unit for unit in self.units.values() if unit.held), key=lambda unit: unit.order)

    @property
    def is_under_way(self) -> bool:
        return bool(self.pending("apply")) or any(unit.is_under_way for unit in self.units.values())
