"""What a run in chat cost, from the host's own history. Nothing there is written."""

import json
import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.hosts.events import Usage


@dataclass(frozen=True)
class Reply:
    """One answer of the model. Times are seconds since the epoch."""

    started: float
    ended: float
    usage: Usage


@dataclass(frozen=True)
class SubAgent:
    id: str
    parent: str  # The id of the agent that started it.
    started: float
    prompt: str


@dataclass(frozen=True)
class Spent:
    usage: Usage
    seconds: float  # From the first reply to the last.


@dataclass(frozen=True)
class ChatUsage:
    jobs: dict[str, Spent]  # By the job's id. A job that the host has no record of is left out.
    main_replies: Sequence[Reply] = ()  # Those of the agents that dispatched the jobs.

    @property
    def main(self) -> Spent | None:
        return _total(self.main_replies) if self.main_replies else None


class ChatLog(ABC):
    def usage(self, root: Path, prompts: Mapping[str, str], since: float = 0, until: float = inf) -> ChatUsage:
        """What each job, given by its id and the prompt of its call, cost in the project at `root`.

        Give the times, in seconds since the epoch, at which the run began and ended: a main agent may do other work
        as well. It raises SkillgenError if the host's history is missing, or of a form that cannot be read.
        """
        try:
            return self._usage(root, prompts, since, until)
        except (OSError, sqlite3.Error, LookupError, TypeError, ValueError, AttributeError) as error:
            problem = f"{type(error).__name__}: {error}"
            raise SkillgenError(
                f"the host's history cannot be read ({problem}); if the host is newer than skillgen, upgrade skillgen"
            ) from None

    def _usage(self, root: Path, prompts: Mapping[str, str], since: float, until: float) -> ChatUsage:
        jobs_by_mark = {self.mark(prompt): job for job, prompt in prompts.items()}
        replies: dict[str, list[Reply]] = {}
        parents = set()
        for agent in self.sub_agents(root, since):
            job = next((job for mark, job in jobs_by_mark.items() if mark in agent.prompt), None)
            if job and since <= agent.started <= until:
                replies.setdefault(job, []).extend(self.replies(agent.id))
                parents.add(agent.parent)
        main = [reply for parent in parents for reply in self.replies(parent)]
        main = [reply for reply in main if reply.ended >= since and reply.started <= until]
        jobs = {job: _total(found) for job, found in replies.items() if found}
        return ChatUsage(jobs, main)

    def mark(self, prompt: str) -> str:
        """What tells a job's agent from others: its brief's path, which survives a main agent's rewording."""
        path = re.search(r"`([^`]+)`", prompt)
        return path[1] if path else prompt

    @abstractmethod
    def sub_agents(self, root: Path, since: float) -> Iterable[SubAgent]:
        """Those of this project. Any that started before `since` may be left out."""

    @abstractmethod
    def replies(self, agent: str) -> Iterable[Reply]:
        """Those of one of these sub-agents, or of its parent."""


def _total(replies: Sequence[Reply]) -> Spent:
    seconds = max(reply.ended for reply in replies) - min(reply.started for reply in replies)
    return Spent(sum((reply.usage for reply in replies), Usage()), seconds)


def require_history(path: Path, label: str) -> Path:
    if not path.exists():
        raise SkillgenError(f"{label} has no history at {path}; ask on the machine where the change was applied")
    return path


def same_project(root: Path, folder: str) -> bool:
    """Whether a host that was started in `folder` could have worked on the project at `root`."""
    return root.is_relative_to(folder) or Path(folder).is_relative_to(root)


def records_in(path: Path) -> Iterator[dict[str, Any]]:
    """The JSON lines of a file. The host may be in the middle of writing the last."""
    with path.open("rb") as file:
        for line in file:
            if line.endswith(b"\n") and line.strip():
                yield json.loads(line)
