"""What a change's jobs in chat used, from the journal and the host's own history."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from math import inf
from typing import NamedTuple

from skillgen.briefs.handing import prompt_for
from skillgen.engine.events import Job, Reported
from skillgen.engine.facts import Spent
from skillgen.errors import SkillgenError
from skillgen.hosts import host_named
from skillgen.hosts.usage import ChatUsage, Reply
from skillgen.repo.change import Change

MAIN = "main"  # The role of the agent that dispatches the jobs. It is not a job itself.


class ChatSpending(NamedTuple):
    spent: list[Spent]
    problem: str = ""  # Why the host's history could not be read.


def chat_spending(change: Change, counted: set[Reply] | None = None) -> ChatSpending:
    """One conversation can serve several changes, so `counted` gathers the main agent's replies, to count each once."""
    state = change.state
    jobs = [job for job in state.jobs.values() if not state.dispatches[job.id].in_rooms]
    if not jobs:
        return ChatSpending([])
    try:
        logged, problem = _read_history(change, jobs), ""
    except SkillgenError as error:
        logged, problem = ChatUsage({}), str(error)
    if counted is not None:
        logged = replace(logged, main_replies=[reply for reply in logged.main_replies if reply not in counted])
        counted.update(logged.main_replies)
    reported = {event.job: event.at for event in change.journal.events if isinstance(event, Reported)}
    spent = []
    for job in jobs:
        if used := logged.jobs.get(job.id):
            spent.append(Spent(job.role, job.tasks, round(used.seconds, 1), **asdict(used.usage)))
        else:
            started = state.dispatches[job.id].at
            ended = time.time() if job.id in state.out else reported.get(job.id, started)
            spent.append(Spent(job.role, job.tasks, round(ended - started, 1)))
    if logged.main:
        spent.append(Spent(MAIN, [], round(logged.main.seconds, 1), **asdict(logged.main.usage)))
    return ChatSpending(spent, problem)


def _read_history(change: Change, jobs: Sequence[Job]) -> ChatUsage:
    """A main agent may do other work as well, so only the time from the change's first step to its last counts."""
    events = change.journal.events
    until = inf if change.state.pending() else events[-1].at
    prompts = {job.id: prompt_for(change, job) for job in jobs}
    return host_named(change.config.host).chat_log().usage(change.root, prompts, events[0].at, until)
