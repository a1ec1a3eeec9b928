"""What the core is given, and what it can decide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from skillgen.config import Config
from skillgen.files import digest
from skillgen.run.core.state import Event, State

if TYPE_CHECKING:
    from skillgen.plan.model import Plan

HOOK = "the pre-commit hook"  # Checked like a command, and followed by a digest of what it is shown.


class Difference(NamedTuple):
    """A file's mode and content on each side, as one string; empty where there is no file."""

    old: str
    new: str


class Checkout(Protocol):
    """Read-only facts about the checkout. Paths are relative to the project."""

    @property
    def head(self) -> str: ...

    @property
    def branch(self) -> str: ...

    @property
    def tree(self) -> str:
        """A snapshot of all the files on disk."""

    @property
    def staged(self) -> Sequence[str]: ...

    @property
    def hooked(self) -> bool:
        """Whether there is a pre-commit hook."""

    def diff(self, old: str, new: str) -> Mapping[str, Difference]: ...

    def contents(self, paths: Sequence[str]) -> Mapping[str, str]:
        """Those of `paths` that are in the snapshot."""

    def exists(self, path: str) -> bool: ...

    def is_file(self, path: str) -> bool: ...

    def untracked(self, patterns: Sequence[str], since: float = 0) -> Sequence[str]:
        """The files under `patterns`, written since then, that are not in the index, ignored or not."""

    @property
    def ignored(self) -> Sequence[str]:
        """The files and folders that git ignores."""

    @property
    def nested(self) -> Sequence[str]:
        """Untracked folders that are repositories of their own, and so in no snapshot."""

    def with_contents(self, tree: str, contents: Mapping[str, str]) -> str:
        """The tree that differs from `tree` by these files."""

    def base(self, commit: str, path: str) -> str:
        """`commit` if it is still in the history, or else the commit before the one that added `path`."""


class Workplace(Protocol):
    """The part of a situation that tells the user's work from ours. It needs no plan."""

    @property
    def state(self) -> State: ...

    @property
    def checkout(self) -> Checkout: ...

    @property
    def own(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Situation:
    """Everything that apply decides from."""

    change: str  # As it is typed after a command.
    helper: str
    config: Config
    state: State
    plan: Plan
    checkout: Checkout
    checks: Sequence[str]
    words: str  # A digest of the plan apart from its ticks.
    plan_path: str
    record_path: str
    own: Sequence[str]  # The change folder, as patterns.
    config_path: str
    # These are seldom needed, and each reads files.
    reset_away: Callable[[], list[str]]  # Tasks still ticked on disk whose commit the user has undone.
    documents: Callable[[], str]  # Like `words`, for all the change's documents.
    unrecorded: Callable[[], bool]  # Whether the record on disk lacks some of the journal's facts.


# Effects: the driver carries one out, appends its events, and asks again.


class Append(NamedTuple):
    events: list[Event]


class Run(NamedTuple):
    """Run commands until one fails. `paths` are what the hook is shown, and `tick` the boxes."""

    commands: list[str]
    paths: Sequence[str] = ()
    tick: Sequence[str] = ()


class Move(NamedTuple):
    """Give `paths` the content that they have in `tree`, after saving what they hold now under the name `save`."""

    paths: list[str]
    tree: str
    save: str
    events: list[Event]


class Commit(NamedTuple):
    message: str
    paths: list[str]
    tick: list[str]
    event: Event


class Dispatch(NamedTuple):
    event: Event


Effect = Append | Run | Move | Commit | Dispatch


# Actions: the driver prints one, and the main agent carries it out.


class Option(NamedTuple):
    choice: str
    label: str
    events: Sequence[Event] = ()


STOP = Option("stop", "Stop here")


@dataclass(frozen=True)
class Ask:
    kind: str
    text: str
    options: Sequence[Option]

    @property
    def id(self) -> str:
        return f"{self.kind}-{digest(self.text, self.options)[:4]}"


@dataclass(frozen=True)
class Work:
    """`keys` are counted each time that it is printed, so that the core can stop asking."""

    text: str
    command: str
    keys: Sequence[str] = ()


@dataclass(frozen=True)
class Done:
    text: str


@dataclass(frozen=True)
class Halted:
    text: str
    tasks: Sequence[str] = ()
    events: Sequence[Event] = ()  # Appended when it is printed.


Step = Effect | Ask | Work | Done | Halted


def some(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
