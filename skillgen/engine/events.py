"""What is in flight in one checkout. These events stay in its journal, and no commit carries them."""

from dataclasses import field
from typing import NamedTuple

from skillgen.engine.facts import Event
from skillgen.engine.work import Check, Edit, Entry, Work


class Job(NamedTuple):
    id: str
    role: str
    tasks: list[str]
    phase: str = "apply"
    unit: str = ""  # The unit that it works on or reviews.
    gate: str = ""
    subject: str = ""  # A digest of what it judges.
    before: str = ""  # The commits whose difference it judges.
    after: str = ""
    category: str | None = None


class Assignment(NamedTuple):
    """The tasks that one worker takes. They pass, fail and are set aside together."""

    id: str
    tasks: list[str]
    terms: str  # A digest of what they asked for.
    files: list[str]
    open_ended: bool  # Some task's files are unknown.


class Verify(NamedTuple):
    """A command, and the tasks that must all be in for it to apply."""

    tasks: list[str]
    command: str


class Finding(NamedTuple):
    priority: str
    text: str


# What the user and the agents say.


class Confirmed(Event):
    """The user has seen these commands. With a branch, the run belongs to that branch from its tip on."""

    commands: list[str]
    branch: str = ""
    tip: str = ""
    agent: str = ""  # What they let `run` start.


class Opted(Event):
    """The user wants these optional tasks done."""

    tasks: list[str]


class Narrowed(Event):
    """The flags that `next` was last given, which other commands repeat when they print it."""

    flags: list[str]


class Asked(Event):
    """Each option holds the events that choosing it appends."""

    question: str
    again: str  # The command that carries on after the answer.
    text: str
    options: dict[str, list[Event]]


class Answered(Event):
    question: str
    choice: str  # Empty if the question was withdrawn.


class Shown(Event):
    """The main agent was given this work once more."""

    keys: list[str]


class Noted(Event):
    text: str
    tasks: list[str]
    taken_in: bool = False  # Notes of format 1 count as being in the documents already.


class Revising(Event):
    """The main agent was told to take notes in, and nobody else had touched the documents."""


class TakenIn(Event):
    """What lasts of these notes is in the documents, which then had this digest."""

    notes: list[str]
    documents: str


class Redoing(Event):
    """The user wants these ticked tasks done again. Each has what has changed since its tick."""

    tasks: dict[str, list[str]]


class Through(Event):
    """The user wants the documents with this digest applied and archived, with no further word."""

    documents: str


class Named(Event):
    """The main agent named a task's files."""

    task: str
    paths: list[str]


class Claimed(Event):
    """A worker asked for more paths. `refused` says why it has to wait."""

    job: str
    paths: list[str]
    refused: str = ""


class Disowned(Event):
    """These changed paths are not this job's, and are left alone."""

    job: str
    paths: list[str]


class Reported(Event):
    job: str
    role: str
    tasks: list[str]
    gate: str
    outcome: str
    summary: str
    undone: list[str] = field(default_factory=list)
    ran: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    departures: list[str] = field(default_factory=list)
    parked: list[str] = field(default_factory=list)  # Tasks that only a person can do.


class Interrupted(Event):
    """A job ended through no fault of its own, with no report."""

    job: str
    reason: str


class Resolved(Event):
    """The user settled what these tasks waited for. With `done`, they vouch for the tasks themselves."""

    tasks: list[str]
    done: bool = False
    terms: str = ""  # A digest of the words that they vouch for.


class Included(Event):
    """The user gave their uncommitted work in these paths to a task."""

    task: str
    paths: list[str]


class Ruled(Event):
    """The user said whether a unit's new files, which are named like secrets, may be committed."""

    unit: str
    paths: list[str]
    commit: bool


class Kept(Event):
    """The user's later edits to these paths of a unit stay on the disk, uncommitted, when it lands."""

    unit: str
    paths: list[str]


class Unisolated(Event):
    """The user chose to have commands run in the checkout."""


class Retried(Event):
    """Failures are forgotten, since their cause may have been put right outside git."""


class Agreed(Event):
    """The documents and the config as the jobs that are out were given them."""

    files: dict[str, Entry]
    words: str  # A digest of the plan apart from its ticks.
    ticks: list[str]  # Tasks whose box and record disagree.
    checks: list[str]


class Reverting(Event):
    """The user wants an edit to the documents taken back: these files as they were agreed, and these boxes open."""

    files: list[str]
    boxes: list[str]
    undone: list[str] = field(default_factory=list)  # Tasks that were opened because their commit is gone.


class Settled(Event):
    """Nothing is under way, so the documents may be edited freely."""


class Created(Event):
    """What OpenSpec made outside the change folder when it made that."""

    paths: list[str]


class Upgrading(Event):
    """The titles and ticks of a plain list before it becomes a graph; empty once it has."""

    titles: dict[str, str]
    ticked: list[str]


# The life of a unit.


class Dispatched(Event):
    jobs: list[Job]
    units: list[Assignment] = field(default_factory=list)
    tip: str = ""
    in_rooms: bool = False
    dirty: str = ""  # The name of a list of what was uncommitted in the checkout.
    flags: list[str] = field(default_factory=list)  # Those that the driver was started with.


class Rebriefed(Event):
    """What a unit's tasks ask for changed before its worker had begun."""

    unit: str
    terms: str


class Captured(Event):
    """A unit's work was read from the user's disk, or else from a room. `rebased` work was only moved to a new tip."""

    unit: str
    work: Work
    on_disk: bool
    rebased: bool = False


class Recalled(Event):
    """A unit's work is to be read from the disk again."""

    unit: str


class Batched(Event):
    """These units are checked together. Work that arrives meanwhile waits for the next batch."""

    units: list[str]


class Checked(Event):
    trial: str
    check: Check
    exit: int
    timed_out: bool
    log: str
    commit: str
    setup: str = ""  # The install or setup command, if that is what failed.


class Formatted(Event):
    """A hook rewrote these files of the work."""

    edits: dict[str, Edit]


class LeftOut(Event):
    """A hook or an agent changed these paths in a room, and no commit takes that."""

    paths: list[str]


class Ignored(Event):
    """A worker wrote these files among its own, and no commit takes them since git ignores them."""

    paths: list[str]


class Weighed(Event):
    """A unit passed its checks. `idle` are those of its commands that pass without it too."""

    unit: str
    idle: list[str]
    commands: list[str] = field(default_factory=list)


class Probed(Event):
    """Whether these checks failed when the sources were spoiled."""

    checks: list[str]
    noticed: bool


class Baselined(Event):
    """These checks have passed with no task's work."""

    checks: list[str]


class Held(Event):
    unit: str


class Released(Event):
    """Held units become one, under the first one's id, for a worker who may change code."""

    units: list[str]


class Failed(Event):
    unit: str
    marks: dict[str, str]  # A digest of each task as it was written.
    outcome: str
    reason: str
    charged: int  # How many attempts it costs.
    run: Checked | None = None
    blamed: Verify | None = None  # Another task's command, which this work broke.


class Stashing(Event):
    """A stash is about to be stored, and its files to be taken off the disk. Until `Stashed`, it is finished first."""

    commit: str
    name: str
    edits: dict[str, Edit]  # From what is on the disk to what replaces it.
    then: list[Event]


class Stashed(Event):
    commit: str
    name: str  # Empty if it could not be stored.


class Dropped(Event):
    """A unit is over without a landing."""

    unit: str


class Moving(Event):
    """The branch is about to move. Until `Moved`, the next call finds out whether it did."""

    commit: str
    landing: str
    branch: str
    units: list[str]
    facts: list[str]  # The ids of the journal's facts that the commit carries.
    edits: dict[str, Edit]  # From what is on the disk to what the commit has.
    checked: str = ""  # The trial that it was checked as.


class Moved(Event):
    arrived: bool


class RollingBack(Event):
    """Until it is over, running `rollback` again finishes this one, and reverses no further wave."""

    keep: int | None  # None once it is over.


class Archiving(Event):
    folder: str


class Published(Event):
    """These facts are in a record, and are never written again from the journal."""

    facts: list[str]


class Swept(Event):
    """Every ticked task's command passed on the finished change."""

    subject: str


# Left by format 1.


class Inherited(Event):
    """A worker claimed these paths for a task."""

    task: str
    paths: list[str]


class Migrated(Event):
    """What 0.1 had under way was taken over."""

    last_job: int


KINDS = Event.kinds  # Every event and fact, by the name that it is stored under.
