"""What `init`, `build` and `doctor` need from a host."""

import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillgen.config import Config
from skillgen.errors import SkillgenError
from skillgen.hosts import DEFAULT, NAMES, host_named
from skillgen.hosts.host import Host

AGENT_PROMPT = "You are given the path of a brief. Read it, do what it says, and end with the report command in it."


class Wording(NamedTuple):
    """The phrases in which the skills differ between hosts. Templates see it as `host`."""

    invoke: str  # What the user types before a skill's name.
    long_command: str  # How to run a command that may take many minutes; it follows "Run this".
    ask: str  # How to ask the user; it follows "put the question and its options to the user".
    tool: str  # The tool that starts an agent.
    call: str  # Its arguments for a worker, apart from the prompt.
    prompt: str  # The name of the argument that holds the prompt.
    wait: str  # How to wait for agents.
    consult: str  # How to send a question to another agent; it follows "hand it out".
    consultants: Mapping[str, str]  # What each agent is for, if the host has several kinds.
    side_by_side: str  # What else there is to say of sending several.


class Hazard(NamedTuple):
    """Text in a skill on which the host would act."""

    pattern: re.Pattern[str]
    problem: str  # What would happen, and the fix. `{}` stands for the text.
    safe_in_code: bool = False


class Check(NamedTuple):
    """`run` returns what it found, or raises SkillgenError with the fix."""

    name: str
    level: str  # What a failure counts as: warn or fail.
    run: Callable[[Config], str]


class Setup(ABC):
    hazards: Sequence[Hazard] = ()
    signs: Sequence[str]  # Files by which a project shows that it is used with the host. `build` writes none of them.

    def __init__(self, host: Host) -> None:
        self.host = host

    @abstractmethod
    def wording(self, config: Config) -> Wording: ...

    def agent_definition(self, name: str, role: str, model: str) -> str | None:
        """The text of ../agents/NAME.md, if that is how a role gets its model."""
        return None

    def is_used_in(self, home: Path) -> bool:
        """By the project's files alone."""
        return any((home / sign).exists() for sign in self.signs)

    def is_installed(self, home: Path) -> bool:
        return shutil.which(self.host.program) is not None

    @abstractmethod
    def skill_folders(self, home: Path) -> list[Path]:
        """Every folder from which the host loads skills."""

    @abstractmethod
    def model(self, config: Config, role: str) -> str | None:
        """The model that a role gets in chat. None if the host picks one for each role by itself."""

    def checks(self) -> list[Check]:
        """What `doctor` checks for this host alone."""
        return []


def find_host(home: Path) -> str:
    """The host that a project is used with, as far as its files and this machine show."""
    setups = {name: host_named(name).setup() for name in NAMES}
    used_programs = {setup.host.program for setup in setups.values() if setup.is_used_in(home)}

    def evidence(name: str) -> tuple[bool, ...]:
        setup = setups[name]
        return setup.host.program in used_programs, setup.is_installed(home), setup.is_used_in(home), name == DEFAULT

    return max(NAMES, key=evidence)


def other_host(config: Config) -> str | None:
    """A host that the project's files show signs of, if they show none of the one that is set."""
    used = [name for name in NAMES if host_named(name).setup().is_used_in(config.home)]
    programs = {host_named(name).program for name in used}
    return used[0] if used and host_named(config.host).program not in programs else None


def agent_description(role: str) -> str:
    return f"The {role} of skillgen runs. Use it only for jobs that skillgen prints."


def refuse_unasked(is_allowed: Callable[[str], bool], place: str) -> str:
    """Fail if the user's rules let an agent run a command that only the user should decide on."""
    unasked = [name for name in ("answer", "run", "verify", "abandon") if is_allowed(f"skillgen {name} CHANGE")]
    if unasked:
        raise SkillgenError(
            f"a rule for skillgen in {place} lets an agent use {', '.join(unasked)} without asking you; "
            "replace it with the allow-list in the manual's page on hosts"
        )
    return "no rule for skillgen lets an agent approve for you"


def wildcard_matches(pattern: str, command: str) -> bool:
    """A `*` stands for any text, and one at the end may also stand for no further words."""
    expression = ".*".join(map(re.escape, pattern.removesuffix(" *").split("*")))
    rest = "(?: .*)?" if pattern.endswith(" *") else ""
    return re.fullmatch(expression + rest, command, re.DOTALL) is not None
