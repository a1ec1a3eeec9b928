"""What workers and judges tell a run. Each function returns the reply to print."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skillgen.engine.debt import owed
from skillgen.engine.events import Claimed, Disowned, Finding, Job, Named, Reported
from skillgen.engine.facts import Event, Judged
from skillgen.engine.ownership import overlap, unowned, users_edits
from skillgen.engine.units import Unit
from skillgen.errors import SkillgenError, nearest
from skillgen.files import quoted
from skillgen.plan.paths import fixed_part, is_forbidden, normalise, owns
from skillgen.repo import disk
from skillgen.repo.change import Change
from skillgen.rules import JUDGE_OUTCOMES, LOST, ROLES, WORKER_OUTCOMES
lazy from skillgen.engine.steps import some

_FINDING = re.compile(r"\W*(P[123])\b[\s:：\])-]*(.+)", re.I | re.S)
_LONGEST_TEXT = 20_000
_MOST_LISTED = 40


class Report(NamedTuple):
    """As an agent types it."""

    outcome: str
    summary: str
    undone: Sequence[str] = ()
    ran: Sequence[tuple[str, int]] = ()
    findings: Sequence[str] = ()
    departures: Sequence[str] = ()
    tasks: Sequence[str] = ()
    not_mine: Sequence[str] = ()


def reported(job: Job, report: Report) -> Reported:
    """The event for a report, or the reason why it is refused."""
    matches = [_FINDING.fullmatch(finding) for finding in report.findings]
    findings = [Finding(match[1].upper(), match[2]) for match in matches if match]
    if len(findings) < len(matches):
        raise SkillgenError('start each finding with its priority, as in --finding "P1: app.py:12 loses the id"')
    if not report.summary.strip():
        raise SkillgenError("the summary is empty; say in a sentence what happened")
    if max(map(len, [report.summary, *report.findings, *report.departures, *report.undone])) > _LONGEST_TEXT:
        raise SkillgenError(f"a summary or finding may have {_LONGEST_TEXT} characters at most; shorten it")
    _check_outcome(job, report, any(finding.priority == "P1" for finding in findings))
    return Reported(
        job=job.id,
        role=job.role,
        tasks=job.tasks,
        gate=job.gate,
        outcome=report.outcome,
        summary=report.summary,
        undone=list(report.undone),
        ran=[f"{command} (exit {code})" for command, code in report.ran],
        findings=findings,
        departures=list(report.departures),
        parked=list(dict.fromkeys(report.tasks or job.tasks)) if report.outcome == "needs-user" else [],
    )


def _check_outcome(job: Job, report: Report, is_blocking: bool) -> None:
    outcome = report.outcome
    allowed = list(WORKER_OUTCOMES if job.role == "worker" else JUDGE_OUTCOMES)
    if job.role not in ROLES:  # The editor of `run`, whom a user's script may take for either.
        allowed = list(WORKER_OUTCOMES | JUDGE_OUTCOMES)
    if outcome not in (*allowed, LOST):
        raise SkillgenError(f"a {job.role} cannot report {outcome}; use one of {', '.join(allowed)}")
    if outcome == "done" and report.undone:
        raise SkillgenError("done is refused while anything is left undone; finish it, or report blocked")
    if outcome in ("done", "pass") and is_blocking:
        raise SkillgenError(f"a P1 finding blocks, so this is not {outcome}; report {allowed[1]}, or lower it to P2")
    if report.tasks and (outcome != "needs-user" or not set(report.tasks) <= set(job.tasks)):
        raise SkillgenError(f"--task goes with needs-user, and names some of: {', '.join(job.tasks)}")


def events_of(change: Change, job: Job, report: Reported) -> list[Event]:
    """The report, which stays in the journal, and the facts in it, which will be committed."""
    events: list[Event] = [report]
    if job.gate:
        events.append(Judged(job.gate, job.subject, report.outcome))
    return events + [owed(change.name, *finding) for finding in report.findings if finding.priority != "P1"]


def report(change: Change, id: str, given: Report) -> str:
    with change.journal.lock():
        if change.state.outcomes.get(id.lower()) in (given.outcome, "deferred"):
            return f"{id} is already recorded."
        job = _open_job(change, id)
        event = reported(job, given)
        if disowned := [_project_path(change, path) for path in given.not_mine]:
            change.append(Disowned(job.id, disowned))
        unit = change.state.unit_of(job.id)
        is_partly_done = 0 < len(event.parked) < len(job.tasks)
        if unit and job.role == "worker" and (given.outcome == "done" or is_partly_done):
            _require_owners(change, job, unit)
        change.append(*events_of(change, job, event))
    return f"Recorded {job.id} as {given.outcome}. If this was your job, it is over: change nothing more."


def _require_owners(change: Change, job: Job, unit: Unit) -> None:
    dirty, then = disk.dirty_paths(change.git), disk.load_dirty(change.home, unit.dirty)
    paths = unowned(change.layout, change.state, unit, dirty, then)
    if not paths:
        return
    listing = "".join(f"\n  {quoted(path)}" for path in paths[:_MOST_LISTED])
    if paths[_MOST_LISTED:]:
        listing += f"\n  and {len(paths) - _MOST_LISTED} more; a folder stands for all that is in it"
    raise SkillgenError(
        f"done is refused: these paths have changed, and no job owns them:{listing}\n"
        f"For those that you changed and the task needs, run: {change.command('claim', job.id)} PATH...\n"
        "For each of the others, add `--not-mine PATH` to your report, and leave it as it is: it may be the user's."
    )


def _open_job(change: Change, id: str) -> Job:
    state = change.state
    if id.lower() not in state.jobs:
        out = ", ".join(f"{job.id} ({' '.join([job.role, *job.tasks[:3]])})" for job in state.pending())
        raise SkillgenError(f"{change.name} has no job {id}; " + (f"use one of {out}" if out else "none is out"))
    if id.lower() not in state.out:
        raise SkillgenError(f"{id} is over, and its outcome stands; stop work on it")
    if state.dispatches[id.lower()].in_rooms:
        raise SkillgenError(f"{id} was started by `run`, and reports from its own room")
    return state.out[id.lower()]


def _project_path(change: Change, typed: str) -> str:
    """A name such as `log 12:30` stays as it is if it is a file's, though it looks like a path and a line."""
    path = Path(typed)
    relative = change.relative(path.parent.resolve() / path.name) if path.is_absolute() else typed
    tidied, literal = normalise(relative), posixpath.normpath(relative)
    if tidied.rstrip("/") == literal or is_forbidden(literal, change.project.depth):
        return tidied
    is_real = os.path.lexists(change.root / literal) or literal in disk.dirty_paths(change.git, [literal])
    return literal if is_real else tidied


def claim(change: Change, id: str, typed: Sequence[str]) -> tuple[str, bool]:
    """Returns the reply, and whether the paths may be changed now."""
    paths = [_project_path(change, path) for path in typed]
    for path in paths:
        _require_claimable(change, path)
    with change.journal.lock():
        state = change.state
        running = {task.casefold(): job.id for job in state.pending() if job.role == "worker" for task in job.tasks}
        if id.lower() not in state.jobs and id.casefold() not in running:
            task = task_named(change, id)
            change.append(Named(task, paths))
            return f"{task} may change {', '.join(paths)}. When all are named: {change.as_before()}", True
        job = _open_job(change, running.get(id.casefold(), id))
        unit = state.unit_of(job.id)
        if job.role != "worker" or not unit:
            raise SkillgenError(f"{job.id} is a review; change no file, and report what you find")
        wanted = [path for path in paths if not owns(unit.files, path, exact_case=True)]
        refused = _obstacle(change, unit, wanted)
        change.append(Claimed(job.id, paths, refused))
    if refused:
        return f"Not now: {refused}. Your task will get it in a later wave. Stop here; no report is needed.", False
    return f"You may change {', '.join(paths)}.{_caution(change, wanted)}", True


def _caution(change: Change, paths: Sequence[str]) -> str:
    """Only the worker knows whether it made an edit that is there before its claim."""
    changed = change.layout.named(paths, disk.dirty_paths(change.git, paths))
    if not changed:
        return ""
    return (
        f"\nChanged already: {some(changed)}. An edit that you did not make is the user's: "
        "leave that file as it is, and add `--not-mine PATH` to your report."
    )


def _require_claimable(change: Change, path: str) -> None:
    git, layout = change.git, change.layout
    if is_forbidden(path, change.project.depth):
        raise SkillgenError(f"{path} is outside the repository or inside .git; name a path relative to the project")
    if not path.strip("./*"):
        raise SkillgenError(
            f"{path} is the whole project, the user's files too; name the files or folders that you change"
        )
    if owns([*layout.own, layout.config], path):
        raise SkillgenError(f"{path} is not a worker's to change; if it is wrong, report spec-problem")
    if disk.in_submodule(git, path):
        raise SkillgenError(
            f"{path} is in a submodule or a nested repository, which cannot be committed here; report blocked"
        )
    if any((change.root / folder).is_symlink() for folder in Path(path).parents if folder.name):
        raise SkillgenError(f"{path} is reached through a link, which git does not follow; claim its real path")
    if path == fixed_part(path) and git("check-ignore", "--", f"./{git.in_repository(path)}", check=False):
        raise SkillgenError(
            f"git ignores {path}, so it cannot be part of the work, and checks will not see it. "
            "Use another path, or claim and change .gitignore first"
        )


def _obstacle(change: Change, unit: Unit, paths: list[str]) -> str:
    state = change.state
    for other in state.units.values():
        theirs = other.files if other.is_under_way else list(other.work.edits)
        if other is not unit and other.on_disk and not other.held and (path := overlap(paths, theirs)):
            return f"{path} belongs to {other.id}, which {'is running' if other.is_under_way else 'has not landed'}"
    edits = users_edits(state, unit.id, change.layout.named(paths, _dirty_before(change, unit)))
    still = disk.dirty_paths(change.git, edits).keys() & edits
    return f"{min(still)} holds the user's uncommitted work" if still else ""


def _dirty_before(change: Change, unit: Unit) -> list[str]:
    """What was uncommitted at the first dispatch, and what an earlier attempt said was not its own."""
    at_first = disk.load_dirty(change.home, unit.dirty)
    at_retry = disk.load_dirty(change.home, change.state.dispatches[unit.job].dirty)
    return [*at_first, *(path for path in at_retry if owns(unit.disowned, path))]


def task_named(change: Change, id: str) -> str:
    known = {each.casefold(): each for each in change.plan.tasks}
    if id.casefold() not in known:
        raise SkillgenError(f"the plan has no task {id}{nearest(id, change.plan.tasks)}; see {change.command('waves')}")
    return known[id.casefold()]
