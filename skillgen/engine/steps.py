"""What the engine can decide. A driver carries out an effect and asks again; an action is for someone else."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgen.engine.events import Assignment, Job
from skillgen.engine.facts import Event, Fact, Landed
from skillgen.engine.work import Check, Entry, Trial
from skillgen.files import fingerprint


class Append(NamedTuple):
    events: Sequence[Event]


class Dispatch(NamedTuple):
    """Start jobs. The driver gives them their ids."""

    jobs: Sequence[Job]
    units: Sequence[Assignment] = ()


class Capture(NamedTuple):
    """Read these units' work from the user's disk."""

    units: Sequence[str]


class Rebase(NamedTuple):
    """Move a unit's work onto `ground`, which is what its paths hold without it."""

    unit: str
    ground: Mapping[str, Entry]


class LayOut(NamedTuple):
    """Write work that was done in a room to the user's disk, where the next worker will be."""

    unit: str


class Run(NamedTuple):
    """Run checks until one fails or, with `past_failures`, all of them."""

    trial: Trial
    checks: Sequence[Check]
    past_failures: bool = False


class SetAside(NamedTuple):
    """Put a unit's work in a stash, and end the unit."""

    unit: str
    why: str


class Revert(NamedTuple):
    """Give documents these contents, after stashing what they hold, and open these boxes on the disk."""

    files: Mapping[str, Entry]
    boxes: Sequence[str]


class Land(NamedTuple):
    """Commit the documents, the record and `files`, with these edits to the plan."""

    message: str
    landed: Landed
    files: Mapping[str, Entry] = {}
    tick: Sequence[str] = ()
    untick: Sequence[str] = ()
    append: Mapping[str, list[str]] = {}  # New tasks: each id's title and sub-bullets.
    facts: Sequence[Fact] = ()  # They hold only if it lands.
    units: Sequence[str] = ()
    checked: str = ""  # The trial that it was checked as.
    takes_edits: bool = False  # `files` were made from the user's uncommitted versions, and replace those.


type Effect = Append | Dispatch | Capture | Rebase | LayOut | Run | SetAside | Revert | Land


class Option(NamedTuple):
    choice: str
    label: str
    events: Sequence[Event] = ()


STOP = Option("stop", "Stop here")


class Ask(NamedTuple):
    kind: str
    text: str
    options: Sequence[Option]
    recommended: str = ""  # The choice that is, if not the first.

    @property
    def id(self) -> str:
        return f"{self.kind}-{fingerprint(self.text, [repr(option.events) for option in self.options])[:4]}"


class Chore(NamedTuple):
    """The action `work`: something for the main agent to do itself. `events` are appended when it is handed over."""

    text: str
    command: str
    events: Sequence[Event] = ()
    paths: Sequence[str] = ()  # What may be changed to do it.
    note: str = ""  # The id of the note that `command` takes in, if it does.


class Done(NamedTuple):
    text: str


class Halted(NamedTuple):
    text: str
    tasks: Sequence[str] = ()
    events: Sequence[Event] = ()  # Appended when it is reported.


type Action = Ask | Chore | Done | Halted
type Step = Effect | Action


class Due(Exception):
    """Raised by a decision that cannot go on until this step is taken, so that a search reads as straight code."""

    def __init__(self, step: Step) -> None:
        self.step = step


def some(names: Sequence[str], most: int = 10) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
