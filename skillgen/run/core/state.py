"""What the journal's events add up to. schemas/record.json describes the shared ones."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from skillgen.rules import ROLES

Event = dict[str, Any]

# Facts about the change, which commits carry to teammates. Every other event is about this checkout alone.
SHARED = frozenset(
    {
        *("noted", "named", "claimed", "red", "reported", "failed", "resolved", "reopened", "committed", "advisory"),
        *("accepted", "granted", "followed", "based", "owed", "paid", "carried"),
    }
)


def event(type: str, **values: Any) -> Event:
    return {"type": type, **values}


def edit_plan(**edits: object) -> Event:
    """An intent to change tasks.md on disk, which the driver then carries out."""
    return event("began", what="edit", **edits)


def review_gates(task: str) -> dict[str, str]:
    """The key of each review gate of a critical task, by the role that judges it."""
    return {role: f"{ROLES[role].gate}:{task}" for role in ("spec-reviewer", "quality-reviewer")}


@dataclass
class Job:
    id: str
    role: str
    phase: str
    tasks: list[str]
    unit: str = ""  # The unit that it works on or reviews.
    gate: str = ""
    subject: str = ""  # A digest of what it judges.
    diff: list[str] = field(default_factory=list)  # The arguments of the `git diff` that shows it.
    category: str | None = None
    origin: str = ""  # The event that dispatched it; job ids are unique only within one checkout.
    report: Event | None = None


@dataclass
class Unit:
    """The tasks that one worker takes in a wave. They pass, fail and are set aside together."""

    id: str
    tasks: list[str]
    terms: list[str]  # A digest of what each task asked for at the dispatch.
    files: list[str]
    open_ended: bool  # Some task's files are unknown.
    test_first: list[str]  # Commands that must have been seen to fail.
    job: str = ""  # Its latest worker.
    rounds: int = 0  # How many workers it has had.
    red: Event | None = None
    parked: list[str] = field(default_factory=list)  # Tasks of it that only a person can do.
    dismissed: tuple[str, str] | None = None  # The outcome and the reason, when it cannot go on in this wave.
    rework: bool = False
    shelf: tuple[str, list[str]] | None = None  # The tree and the paths of its work, while that is off the disk.


@dataclass
class Wave:
    """Agents at work in the checkout. The closing gates are a wave without units."""

    number: int
    at: float
    tree: str
    head: str
    branch: str
    base: str  # HEAD at the dispatch; `head` follows any commit that the user accepts.
    staged: list[str]
    ignored: list[str]
    nested: list[str]
    words: str  # A digest of the plan, apart from its ticks.
    ticked: list[str]
    checks: list[str]
    verify: list[tuple[list[str], str]]  # A command, after the tasks that must all be in for it to apply.
    units: dict[str, Unit] = field(default_factory=dict)
    probe: str = ""  # While units are checked one at a time: the one that came in last.
    rewrites: int = 0
    left: list[str] = field(default_factory=list)  # Changed paths that the user said to leave.
    undo: list[str] = field(default_factory=list)
    committed: list[str] = field(default_factory=list)  # Paths that agents changed in commits of their own.

    def verify_for(self, tasks: Iterable[str]) -> list[tuple[list[str], str]]:
        """Those of `verify` that apply when just these tasks are in."""
        present = set(tasks)
        return [(ids, command) for ids, command in self.verify if present.issuperset(ids)]


@dataclass
class Gate:
    passed: set[str] = field(default_factory=set)
    last: Event | None = None
    findings: list[str] = field(default_factory=list)  # What the latest failure asked for.
    rounds: int = 0
    failures: int = 0
    granted: int = 0
    mended: bool = False
    heard: bool = False  # The user has answered the last verdict.


@dataclass
class TaskRecord:
    failures: list[Event] = field(default_factory=list)  # Since it was last reopened.
    tries: int = 0
    named: list[str] = field(default_factory=list)
    claimed: list[str] = field(default_factory=list)
    waiting: Event | None = None  # A failure that is for the user to settle.
    handoff: Event | None = None
    commit: Event | None = None


class State:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.shared: list[Event] = []
        self.tasks: dict[str, TaskRecord] = {}
        self.gates: dict[str, Gate] = {}
        self.jobs: dict[str, Job] = {}
        self.last_job = 0
        self.wave: Wave | None = None
        self.waves: list[Event] = []
        self.notes: list[Event] = []
        self.advisory: set[str] = set()
        self.follow_ups: set[str] = set()
        self.bases: dict[str, str] = {}
        self.carried: set[str] = set()
        self.results: dict[str, dict[str, list[Event]]] = {}  # By tree, then by command.
        self.residue: dict[str, str] = {}  # What our own commands wrote: path to content.
        self.made: set[str] = set()  # The part of it that they created.
        self.created: list[str] = []  # What OpenSpec made outside the change folder when it made that.
        self.included: dict[str, str] = {}
        self.confirmed: set[str] | None = None
        self.may_dispatch = False
        self.rejected: set[str] = set()  # Tasks charged for a hook that is not yet known to pass without them.
        self.raw: dict[str, str] = {}  # By content and path: the blob of a file's own bytes, where git alters them.
        self.question: Event | None = None
        self.stopped = ""
        self.abandoned: Event | None = None  # An open wave's rollback, until the user has been told of it.
        self.shown: Counter[str] = Counter()
        self.original: Event | None = None  # A plain list as it was before its upgrade.
        self.intents: dict[str, Event] = {}  # Work on the disk or in git that was begun and is not known to be over.
        for each in events:
            self.apply(each)

    def task(self, id: str) -> TaskRecord:
        return self.tasks.get(id) or self.tasks.setdefault(id, TaskRecord())

    def gate(self, key: str) -> Gate:
        return self.gates.get(key) or self.gates.setdefault(key, Gate())

    def pending(self, phase: str | None = None) -> list[Job]:
        return [job for job in self.jobs.values() if not job.report and phase in (None, job.phase)]

    def unit_of(self, job: str) -> Unit | None:
        return self.wave.units.get(self.jobs[job].unit) if self.wave and job in self.jobs else None

    def apply(self, event: Event) -> None:
        if event["type"] in SHARED:
            self.shared.append(event)
        # `owed` and `paid` are read across changes, by debt.py.
        if handler := getattr(self, f"_{event['type']}", None):
            handler(event)

    def _own_job(self, event: Event) -> Job | None:
        job = self.jobs.get(event.get("job", ""))
        return job if job and job.origin == event.get("origin") else None

    def _dispatched(self, event: Event) -> None:
        if "wave" in event:
            units = {unit["id"]: Unit(**{**unit, "files": list(unit["files"])}) for unit in event["units"]}
            self.wave = Wave(**event["wave"], at=event["at"], units=units)
        self.may_dispatch, self.abandoned = False, None
        for values in event["jobs"]:
            job = self.jobs[values["id"]] = Job(**values, origin=event["id"])
            self.last_job += 1
            if job.role == "worker" and self.wave and (unit := self.unit_of(job.id)):
                unit.job, unit.rework, self.wave.probe, self.wave.rewrites = job.id, False, "", 0
                unit.rounds += 1
                for key in review_gates(unit.id).values():
                    self.gate(key).mended = True
        if any(job["role"] == "worker" for job in event["jobs"]):  # A worker may mend what no tree shows.
            self._retried(event)

    def _reported(self, event: Event) -> None:
        self.last_job = max(self.last_job, int(event["job"][1:]))
        if job := self._own_job(event):
            job.report = event
        if event["role"] != "worker":
            gate = self.gate(event["gate"])
            gate.last, gate.mended, gate.heard = event, False, False
            gate.rounds += 1
            gate.failures += event["outcome"] != "pass"
            if event["outcome"] == "pass":
                gate.passed.add(event["subject"])
                gate.findings = []
            elif event["outcome"] == "fail":
                gate.findings = [each["text"] for each in event["findings"] if each["priority"] == "P1"]
                gate.findings = gate.findings or [event["summary"]]
            return
        for id in event["tasks"]:
            self.task(id).tries += 1
            self.task(id).handoff = event
        for id in event["parked"]:
            self.task(id).waiting = event
        if job and (unit := self.unit_of(job.id)):
            unit.parked += event["parked"]
            if event["outcome"] != "done" and (not event["parked"] or set(unit.tasks) <= set(unit.parked)):
                unit.dismissed = unit.dismissed or (event["outcome"], event["summary"])

    def _named(self, event: Event) -> None:
        self.task(event["task"]).named += event["paths"]

    def _claimed(self, event: Event) -> None:
        for id in event["tasks"]:
            self.task(id).claimed += event["paths"]
        if (job := self._own_job(event)) and (unit := self.unit_of(job.id)):
            if event["refused"]:
                job.report, unit.dismissed = event, ("deferred", event["refused"])
            else:
                unit.files += event["paths"]

    def _red(self, event: Event) -> None:
        if (job := self._own_job(event)) and (unit := self.unit_of(job.id)):
            unit.red = event

    def _failed(self, event: Event) -> None:
        for id in event["tasks"]:
            self.task(id).failures.append(event)
            if event["outcome"] == "spec-problem":
                self.task(id).waiting = event
        if self.wave and (job := self._own_job(event)):
            if event["outcome"] == "rejected":
                self.rejected.update(event["tasks"])
            self.wave.units.pop(job.unit, None)
            self.wave.probe, self.wave.rewrites = "", 0

    def _hook_tried(self, event: Event) -> None:
        """The hook was run without any task's work. If it still failed, they were not at fault."""
        if event["passed"]:
            self.rejected = set()
        for record in map(self.task, self.rejected):
            record.failures[-1:] = [{**failure, "charged": 0} for failure in record.failures[-1:]]

    def _kept(self, event: Event) -> None:
        self.raw |= event["raw"]

    def _dismissed(self, event: Event) -> None:
        if self.wave and (unit := self.wave.units.get(event["unit"])):
            unit.dismissed = event["outcome"], event["reason"]
            self.task(unit.id).claimed += event.get("paths", [])

    def _shelved(self, event: Event) -> None:
        if self.wave:
            for id, paths in event["units"].items():
                self.wave.units[id].shelf = None if paths is None else (event["tree"], paths)
            self.wave.probe, self.wave.rewrites = event["probe"], 0

    def _resolved(self, event: Event) -> None:
        for id in event["tasks"]:
            self.task(id).waiting = None

    def _noted(self, event: Event) -> None:
        self.notes.append(event)
        for id in event["tasks"]:
            record = self.task(id)
            record.waiting = None
            record.failures = [{**failure, "charged": 0} for failure in record.failures[-1:]]
            for gate in map(self.gate, review_gates(id).values()):
                gate.rounds = gate.failures = gate.granted = 0
                gate.heard = True
            for unit in self.wave.units.values() if self.wave else ():
                unit.rework |= id in unit.tasks

    def _reopened(self, event: Event) -> None:
        for id in event["tasks"]:
            self.task(id).commit = None

    def _committed(self, event: Event) -> None:
        if event["what"] == "wave":
            self.waves.append(event)
            for id in event["tasks"]:
                self.task(id).commit, self.task(id).failures = event, []
        elif event["what"] == "rollback":
            self.waves = [wave for wave in self.waves if wave["wave"] <= event["wave"]]
            self._reopened(event)

    def _closed(self, event: Event) -> None:
        self.wave = None
        for job in self.pending("apply"):  # Only a rollback closes a wave with jobs still out.
            job.report = event

    def _abandoned(self, event: Event) -> None:
        self.abandoned = event

    def _told(self, event: Event) -> None:
        self.abandoned = None

    def _created(self, event: Event) -> None:
        self.created += event["paths"]

    def _rebased(self, event: Event) -> None:
        """The user has explained a change under an open wave."""
        if self.wave:
            vars(self.wave).update(event["wave"])

    def _adopted(self, event: Event) -> None:
        if self.wave and (unit := self.wave.units.get(event["unit"])):
            unit.files += event["paths"]
            self.results = {}  # They may have changed while the commands ran.

    def _ran(self, event: Event) -> None:
        self.results.setdefault(event["tree"], {}).setdefault(event["command"], []).append(event)

    def _retried(self, event: Event) -> None:
        """Forget failures. Passes are kept for the latest trees only, so that a long journal stays linear."""
        self.results = {
            tree: {command: runs for command, runs in results.items() if not runs[-1]["exit"]}
            for tree, results in list(self.results.items())[-20:]
        }

    def _rewrote(self, event: Event) -> None:
        """Our own commands, or our own ticks, changed the checkout."""
        self.residue |= event["residue"]
        self.made.update(event["made"])
        # A pass on content that the commands then changed says nothing about that content.
        results = self.results.pop(event["was"], {})
        if event["same"]:
            self.results[event["tree"]] = results
        elif self.wave:
            self.wave.rewrites += 1

    def _advisory(self, event: Event) -> None:
        self.advisory.add(event["command"])

    def _accepted(self, event: Event) -> None:
        gate = self.gate(event["gate"])
        gate.passed.add(event["subject"])
        gate.heard, gate.mended, gate.findings = True, True, []

    def _granted(self, event: Event) -> None:
        self.gate(event["gate"]).granted += event["rounds"]
        self.gate(event["gate"]).heard = True

    def _followed(self, event: Event) -> None:
        self.follow_ups.update(event["tasks"])
        for key in event["gates"]:
            self.gate(key).mended = True

    def _based(self, event: Event) -> None:
        self.bases = event["requirements"] | self.bases

    def _carried(self, event: Event) -> None:
        self.carried.update(event["debts"])

    def _included(self, event: Event) -> None:
        self.included |= event["paths"]

    def _confirmed(self, event: Event) -> None:
        self.confirmed = {*(self.confirmed or ()), *event["commands"]}
        self.may_dispatch = True

    def _asked(self, event: Event) -> None:
        self.question = event

    def _answered(self, event: Event) -> None:
        self.question = None
        self.stopped = event["question"] if event["choice"] == "stop" else ""

    def _shown(self, event: Event) -> None:
        self.shown.update(event["keys"])

    def _upgrading(self, event: Event) -> None:
        self.original = event if event["boxes"] else None

    def _began(self, event: Event) -> None:
        self.intents[event["what"]] = event

    def _ended(self, event: Event) -> None:
        self.intents.pop(event["what"], None)
