"""What apply decides from."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from skillgen.config import Config
from skillgen.engine.ownership import Layout
from skillgen.engine.progress import terms
from skillgen.engine.state import State
from skillgen.engine.work import Entry, Trial
from skillgen.files import fingerprint
from skillgen.plan.model import Box, Plan
from skillgen.rules import Tier


class Coverage(Protocol):
    """Digests of the change's requirements, by "capability: name"."""

    @property
    def digests(self) -> Mapping[str, str]: ...

    def of(self, task: Box) -> dict[str, str]:
        """Those that a task answers for."""


class Repository(Protocol):
    """Facts about the branch and the user's checkout. Reading one changes neither."""

    @property
    def tip(self) -> str: ...

    @property
    def branch(self) -> str: ...

    @property
    def is_hooked(self) -> bool:
        """Whether there is a pre-commit hook."""

    @property
    def has_tests(self) -> bool: ...

    @property
    def documents(self) -> Mapping[str, Entry]:
        """The documents that differ from the tip's. Every landing carries them."""

    @property
    def guarded(self) -> Mapping[str, Entry]:
        """All the documents and the config, as they are now."""

    @property
    def documents_digest(self) -> str:
        """Of the documents' words, apart from ticks and line ends."""

    @property
    def undone(self) -> Sequence[str]:
        """Tasks that are still ticked on the disk, although the user has undone their commit."""

    @property
    def has_unlanded_facts(self) -> bool: ...

    @property
    def dirty(self) -> Mapping[str, str]:
        """Each path that is uncommitted in the checkout, with a mark that changes when the file does."""

    def dirty_then(self, name: str) -> Mapping[str, str]:
        """`dirty`, as it was at a dispatch."""

    def at_tip(self, paths: Collection[str]) -> Mapping[str, Entry]: ...

    def has_path(self, name: str) -> bool:
        """Whether a path from a task's title is at the tip, or in the checkout."""

    def uncommitted(self, paths: Collection[str]) -> Mapping[str, Entry]:
        """What the disk holds at those of `paths` that differ from the tip, there or in the index."""

    def ignored(self, patterns: Sequence[str], since: float) -> Sequence[str]:
        """What git ignores under `patterns`, if it was written since then and is no cache."""

    @property
    def coverage(self) -> Coverage: ...

    @property
    def open_elsewhere(self) -> Sequence[str]:
        """The other files of tasks that OpenSpec tracks for this change, if they have an open box."""

    @property
    def stacked_on(self) -> Sequence[str]:
        """The active changes that this one builds on, in the order in which they must be archived."""

    def commit(self, trial: Trial) -> str:
        """The id of a trial's commit, which is on no branch."""

    def output(self, log: str) -> str:
        """The end of a log."""


class Situation(NamedTuple):
    name: str
    change: str  # As it is typed after a command.
    helper: str
    again: str  # The command that carries on.
    config: Config
    state: State
    plan: Plan
    layout: Layout
    repository: Repository
    checks: Sequence[str]  # As they are configured or detected now.
    words: str  # A digest of the plan apart from its ticks.
    only: Collection[str] | None = None  # The tasks that the user asked for, with all that they need.
    agent: str = ""  # Under `run`: what is started in each room, in words for the user.
    slots: int | None = None  # Under `run`: how many workers may be out, if fewer than usual.
    queue_is_busy: bool = False  # Under `run`: a check or a landing is going on.

    @property
    def in_rooms(self) -> bool:
        return bool(self.agent)

    @property
    def is_isolated(self) -> bool:
        return self.config.isolate and self.state.isolated

    @property
    def tier(self) -> Tier:
        return tier_of(self.state, self.plan, self.config)

    @property
    def is_as_noted(self) -> bool:
        """Whether the documents are as the main agent left them, when it took a note in during these jobs."""
        return bool(self.state.revised) and self.state.revised == self.repository.documents_digest

    def asked_of(self, tasks: Sequence[str]) -> str:
        """A digest of these tasks' words and requirements."""
        requirements = [self.repository.coverage.of(self.plan.tasks[id]) for id in tasks]
        return fingerprint(terms(self.plan, tasks), requirements)

    @property
    def project_checks(self) -> Sequence[str]:
        """Fixed at the dispatch, so that no worker can take one away."""
        return self.state.agreed.checks if self.state.agreed else self.checks


def tier_of(state: State, plan: Plan, config: Config) -> Tier:
    """Follow-up tasks do not raise it."""
    return config.tier(len({*plan.tasks, *plan.skipped} - state.follow_ups))
