"""The facts about a change that commits carry, in its record. schemas/record.json describes them."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self, dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class _Frozen:
    """Each subclass is a frozen dataclass, and is stored under its own name in lower case.

    It becomes one when it is first used: making them all would be a fifth of the time of `report`, which uses a few.
    """

    kinds: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        cls.kinds[cls.__name__.lower()] = cls

    def __new__(cls, *arguments: object, **keywords: object) -> Self:
        return super().__new__(as_dataclass(cls))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


def as_dataclass[T](kind: type[T]) -> type[T]:
    if kind is not _Frozen and "__dataclass_fields__" not in vars(kind):
        as_dataclass(kind.__mro__[1])
        dataclass(kind, frozen=True, eq=False, repr=False)
    return kind


class Event(_Frozen):
    """Something that happened. The journal gives it its id and its time."""

    id: str = field(default="", kw_only=True)
    at: float = field(default=0.0, kw_only=True)


class Fact(Event):
    """An event that the next landing commits. It holds no agent's or user's prose, apart from masked debt."""


class Tick(NamedTuple):
    """What a ticked box rests on."""

    task: str
    commands: list[str]  # Those that passed on the commit: the task's own, then the project's checks.
    verified: bool  # One of them was also seen to be able to fail.
    how: str  # "room", "checkout" where rooms are off, or "person" for a task that the user did and confirmed.
    reviewed: bool
    attempts: int
    terms: str  # A digest of the task's words.
    requirements: dict[str, str]  # A digest of each requirement that it covers.
    debts: list[str]  # The debt that it takes up.


class Landed(Fact):
    """A commit, whose trailer holds this id. It is written only in that commit's record, never in the journal."""

    what: str  # "wave", "documents", "verdicts", "rollback", "archive" or "abandon".
    wave: int = 0  # Its number; for a rollback, that of the last wave that stays.
    started: float = 0.0
    ticks: list[Tick] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)  # Those in which a worker committed part of the work itself.
    folder: str = ""  # Where an archive put the change.
    override: str = ""
    overridden: list[str] = field(default_factory=list)
    reverses: list[str] = field(default_factory=list)  # A rollback's waves. On two branches, numbers repeat.


class Reopened(Fact):
    """Ticked tasks are open again. `broken` ones were reopened because their command no longer passed."""

    tasks: list[str]
    broken: bool = False


class Reaffirmed(Fact):
    """The user kept a tick after its task or requirements were edited. The digests replace the tick's."""

    task: str
    terms: str
    requirements: dict[str, str]


class Retired(Fact):
    """The user gave up a ticked task's command, which later work has made untrue."""

    command: str


class Deferred(Fact):
    """The user will do this task after the closing gates."""

    task: str
    terms: str = ""  # A digest of its words. Once they change, its id may be another task's.


class Advisory(Fact):
    """The user accepted a check that was red."""

    command: str


class Judged(Fact):
    """A verdict. `subject` is a digest of what was judged."""

    gate: str
    subject: str
    outcome: str


class Accepted(Fact):
    """The user passed a gate, or approved a section of the design."""

    gate: str
    subject: str


class Granted(Fact):
    """The user gave a gate more rounds."""

    gate: str
    rounds: int


class Followed(Fact):
    """Closing gates that failed added these tasks."""

    gates: list[str]
    tasks: list[str]
    requirements: str = ""  # A digest of the requirements, if they are still as the tester judged them.


class Based(Fact):
    """Digests of the main specs' requirements as they were at the proposal."""

    requirements: dict[str, str]


class Owed(Fact):
    """A finding became debt."""

    debt: str
    change: str
    priority: str
    text: str


class Paid(Fact):
    debt: str
    how: str  # "closed" or "waived".
    reason: str


class Carried(Fact):
    """This proposal left these items of debt open."""

    debts: list[str]


class Spent(Fact):
    """What one job used. A figure that its host did not give is None."""

    role: str
    tasks: list[str]
    seconds: float
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    usd: float | None = None
