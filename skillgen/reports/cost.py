"""What a change cost: from its record for `run`'s jobs, and from the host's own history for those in chat."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from skillgen.engine.facts import Spent
from skillgen.engine.steps import some
from skillgen.hosts.events import Usage
from skillgen.hosts.usage import Reply
from skillgen.project import find_project
from skillgen.repo.change import Change
from skillgen.reports.chat_usage import MAIN, chat_spending
from skillgen.reports.viewing import viewed


@dataclass(frozen=True)
class Figures:
    """A figure that no host gave is None. `input` excludes what a cache served."""

    jobs: int
    seconds: float | None
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    usd: float | None


@dataclass(frozen=True)
class Cost:
    changes: dict[str, Figures]
    roles: dict[str, Figures]
    tasks: dict[str, Figures]  # A job with several tasks is shared out evenly. Gates belong to no task.
    total: Figures
    notes: list[str]  # What the figures leave out.


def change_cost(change: str | None = None) -> Cost:
    """What a change cost, given its name or path. With none, all active changes, with tasks named CHANGE/ID."""
    if change:
        with viewed(change) as named:
            return cost_of(named)
    by_change, notes, counted = {}, [], set[Reply]()
    for plan in find_project().all_plans():
        with viewed(str(plan)) as each:
            spent, gaps = _spending(each, counted)
        by_change[each.name] = [replace(job, tasks=[f"{each.name}/{id}" for id in job.tasks]) for job in spent]
        notes += [f"{each.name}: {gap}" for gap in gaps]
    return _add_up(by_change, notes)


def cost_of(change: Change) -> Cost:
    change.require_folder()
    spent, gaps = _spending(change)
    return _add_up({change.name: spent}, gaps)


def total_of(change: Change) -> Figures:
    return _sum(_spending(change)[0])


def _spending(change: Change, counted: set[Reply] | None = None) -> tuple[list[Spent], list[str]]:
    chat = chat_spending(change, counted)
    spent = [*change.state.spent, *chat.spent]
    gaps = [f"No usage for the jobs in chat: {chat.problem}."] if chat.problem else []
    return spent, [*gaps, *_gaps(change, spent)]


def _gaps(change: Change, spent: Sequence[Spent]) -> Iterator[str]:
    jobs = [job for job in spent if job.role != MAIN]
    silent = sum(_usage(job) == Usage() for job in jobs)
    if silent:
        yield f"No host gave any usage for {silent} of {len(jobs)} jobs."
    unpriced = sum(job.usd is None for job in jobs) - silent
    if unpriced:
        yield f"The host gave tokens but no price for {unpriced} of {len(jobs)} jobs."
    charged = {id for job in jobs for id in job.tasks}
    elsewhere = [id for id, tick in change.state.ticks.items() if id not in charged and tick.attempts]
    if elsewhere:
        yield f"No figures for {some(elsewhere)}: until the archive, only the checkout that ran a chat knows its usage."


def _add_up(by_change: Mapping[str, Sequence[Spent]], notes: list[str]) -> Cost:
    jobs = [job for spent in by_change.values() for job in spent]
    by_role: dict[str, list[Spent]] = defaultdict(list)
    by_task: dict[str, list[Spent]] = defaultdict(list)
    for job in jobs:
        by_role[job.role].append(job)
        for place, id in enumerate(job.tasks):
            by_task[id].append(_share(job, place))
    return Cost(_sums(by_change), _sums(by_role), _sums(by_task), _sum(jobs), notes)


def _share(job: Spent, place: int) -> Spent:
    """The part that falls to one of a job's tasks. The parts add up to the whole."""
    parts = len(job.tasks)

    def tokens(number: int | None) -> int | None:
        return number and number // parts + (place < number % parts)

    return replace(
        job,
        seconds=job.seconds / parts,
        input=tokens(job.input),
        output=tokens(job.output),
        cache_read=tokens(job.cache_read),
        cache_write=tokens(job.cache_write),
        usd=job.usd and job.usd / parts,
    )


def _sums(groups: Mapping[str, Sequence[Spent]]) -> dict[str, Figures]:
    return {name: _sum(jobs) for name, jobs in groups.items()}


def _sum(jobs: Sequence[Spent]) -> Figures:
    usage = sum(map(_usage, jobs), Usage())
    return Figures(
        jobs=sum(job.role != MAIN for job in jobs),
        seconds=round(sum(job.seconds for job in jobs), 1) if jobs else None,
        input=usage.input,
        output=usage.output,
        cache_read=usage.cache_read,
        cache_write=usage.cache_write,
        usd=usage.usd and round(usage.usd, 6),
    )


def _usage(job: Spent) -> Usage:
    return Usage(job.input, job.output, job.cache_read, job.cache_write, job.usd)
