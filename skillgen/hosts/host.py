"""What skillgen needs from a host.

`Host` is the whole of it. `Host.agent()` gives the headless half, an `Agent`; `hosts.command.Command` is one too.
A runner uses an `Agent` like this:

    agent.prepare(project_root)                     # once; raises SkillgenError if the program is missing
    reader = agent.reader()                         # one for each job, kept for its resumption
    launch = agent.launch(assignment, brief)
    ...start launch.argv, with no shell, in assignment.folder, with launch.environment and launch.stdin...
    for event in reader.feed(line): ...             # each line of standard output and error; see hosts/events.py
    failure = reader.close(exit_code)               # None for the code if the runner ended the agent
    agent.tidy(assignment)                          # before the work is taken from the room

- Send the output to a file, and follow that: a host can exit without flushing a full pipe. Drop what is past a
  generous length in a line (a megabyte), rather than split it.
- A `Failure`, from `feed` or `close`, is the host's and costs no attempt. End the agent as soon as `feed` gives one.
  A report that the agent has already made still stands.
- With no report and no failure, resume once: `agent.launch(assignment, reminder, reader.session)`, with the same
  assignment and reader. If `reader.session` is None, nothing can be resumed. The exit code means nothing else.
- To end an agent, first list its descendants, since hosts give commands process groups of their own. Send the host
  SIGINT, at which some print their usage, and kill them all a moment later.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
lazy from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.rules import ROLES
lazy from skillgen.config import Config
lazy from skillgen.hosts.events import Reader
lazy from skillgen.hosts.setup import Setup
lazy from skillgen.hosts.usage import ChatLog

type Call = Mapping[str, object]


class Assignment(NamedTuple):
    """One job, as the host that is to do it must know it. Every path is absolute."""

    config: Config
    role: str  # One of `rules.ROLES`. Any other is given a worker's rights and model.
    title: str  # Names the session in the host's own history.
    room: Path  # The top of the room's checkout.
    folder: Path  # The project's root in the room, where the agent starts.
    mailbox: Path  # The existing folder in which `skillgen report` writes. It lies in `room`, but not in its .git.
    checkout: Path  # The project's root in the user's checkout, whose untracked host settings still apply.
    environment: Mapping[str, str]  # The room's, with the SKILLGEN_ variables.
    category: str | None = None  # The task's own.


class Launch(NamedTuple):
    """How to start an agent. No argument holds a key or the brief."""

    argv: list[str]
    environment: dict[str, str]  # All of it.
    stdin: str


class Agent(ABC):
    """A program that does one job with nobody watching."""

    label: str  # How the user knows it.
    reports_cost: bool  # Whether its usage can have `usd`. It still lacks it for a model with no known price.

    @abstractmethod
    def prepare(self, checkout: Path) -> None:
        """What must happen once before any job starts. It raises SkillgenError, with the fix, if none could."""

    @abstractmethod
    def confined(self) -> bool:
        """Whether the host stops the agent's shell from writing outside its room and the temporary folder."""

    @abstractmethod
    def launch(self, assignment: Assignment, prompt: str, session: str | None = None) -> Launch:
        """Start with the least rights that work, and the role's model. With `session`, carry that one on."""

    @abstractmethod
    def reader(self) -> Reader: ...

    def tidy(self, assignment: Assignment) -> None:
        """Remove what a killed host leaves in the room, and which would pass for the agent's work."""
        return


class Host(ABC):
    """One agent program. `next` and `report` import a host's module, so it loads all but its chat half lazily."""

    label: str  # How the user knows it.
    program: str  # Its command. Hosts that share one take the same names of models and agents.
    package: str  # The npm package that installs it.
    pack: str  # The folder of a project in which it finds skills; one of `hosts.PACKS`.
    categories: Sequence[str] = ()  # The names by which a task can ask for a kind of model.
    sandbox_advice: str  # What to tell the user when the host's sandbox stops `next` from writing to git or the cache.

    @abstractmethod
    def call(self, config: Config, role: str, category: str | None, description: str, prompt: str) -> dict[str, object]:
        """The arguments of the tool call that starts a job in chat."""

    @abstractmethod
    def dispatch_lines(self, calls: Sequence[Call]) -> Iterable[str]:
        """What tells the main agent to make these calls and to wait for them."""

    def brief_folder(self, config: Config, role: str) -> str | None:
        """The folder of the project in which this role's brief must be, if its agent reads no other."""
        return None

    def role_problem(self, key: str, value: str) -> str | None:
        """What is wrong with a role's `agent`, `category` or `model`, and the fix."""
        return "needs OMO; name an agent or a model" if key == "category" and not self.categories else None

    @abstractmethod
    def setup(self) -> Setup:
        """Its skills' wording and hazards, and what `init` and `doctor` look for."""

    def agent(self) -> Agent:
        """The headless half, if it has one."""
        raise SkillgenError(f"`run` cannot start {self.label}; give it another --host, or a --command")

    @abstractmethod
    def chat_log(self) -> ChatLog:
        """Where the host keeps what its conversations cost; `chat_log().usage(...)` is what `cost` shows."""


def judges(role: str) -> bool:
    """Whether the role must leave the files as they are. A tester has to build and run the product."""
    return role in ROLES and role not in ("worker", "tester")


def role_agent(config: Config, role: str) -> str | None:
    """The agent that the user's `roles` give a role: the one that `build` writes for a model, or one of their own."""
    chosen = config.roles.get(role, {})
    if "model" in chosen:
        return f"{config.prefix}-{role}"
    return chosen.get("agent")


def list_calls(tool: str, calls: Sequence[Call]) -> Iterator[str]:
    """One line for each call. Arguments that all of them share are given once."""
    if len(calls) == 1:
        yield f"Make this {tool} call:"
        yield f"- {arguments(calls[0])}"
        return
    shared = {key: value for key, value in calls[0].items() if all(call.get(key) == value for call in calls)}
    each = f", each with {arguments(shared)}" if shared else ""
    yield f"Make these {len(calls)} {tool} calls in one message{each}:"
    for call in calls:
        own = {key: value for key, value in call.items() if key not in shared}
        yield f"- {arguments(own)}"


def arguments(call: Call, separator: str = " ") -> str:
    return separator.join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in call.items())
