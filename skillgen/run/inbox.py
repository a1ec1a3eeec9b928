"""What workers, reviewers and the user tell the run. Each function returns the reply to print."""

import re
from collections.abc import Sequence
from pathlib import Path

from skillgen.errors import SkillgenError, nearest
from skillgen.plan.paths import footprint, is_forbidden, normalise, owns, with_lock_files
from skillgen.rules import JUDGE_OUTCOMES, LOST, WORKER_OUTCOMES
from skillgen.run.briefs import hand_out
from skillgen.run.change import Change
from skillgen.run.core.debt import owed
from skillgen.run.core.ownership import uncommitted, unincluded
from skillgen.run.core.state import Event, Job, Unit, Wave, event

_FINDING = re.compile(r"\W*(P[123])\b[\s:：\])-]*(.+)", re.I | re.S)


def open_job(change: Change, id: str) -> Job:
    job = change.state.jobs.get(id.lower())
    if not job:
        out = ", ".join(f"{job.id} ({' '.join([job.role, *job.tasks[:3]])})" for job in change.state.pending())
        raise SkillgenError(f"{change.name} has no job {id}; " + (f"use one of {out}" if out else "none is out"))
    if job.report:
        raise SkillgenError(f"{job.id} is over, and its outcome stands; stop work on it")
    return job


def open_unit(change: Change, id: str) -> tuple[Job, Unit, Wave]:
    job = open_job(change, id)
    unit = change.state.unit_of(job.id)
    if job.role != "worker" or not unit or not change.state.wave:
        raise SkillgenError(f"{job.id} is a review; change no file, and report what you find")
    return job, unit, change.state.wave


def about(job: Job, type: str, **values: object) -> Event:
    return event(type, job=job.id, origin=job.origin, tasks=job.tasks, **values)


def report(
    change: Change,
    id: str,
    outcome: str,
    summary: str,
    *,
    undone: Sequence[str] = (),
    ran: Sequence[tuple[str, int]] = (),
    findings: Sequence[str] = (),
    departures: Sequence[str] = (),
    tasks: Sequence[str] = (),
) -> str:
    parsed = [_FINDING.fullmatch(finding) for finding in findings]
    found = [{"priority": match[1].upper(), "text": match[2]} for match in parsed if match]
    if len(found) < len(findings):
        raise SkillgenError('start each finding with its priority, as in --finding "P1: app.py:12 loses the id"')
    if not summary.strip():
        raise SkillgenError("the summary is empty; say in a sentence what happened")
    with change.lock():
        earlier = change.state.jobs[id].report if id in change.state.jobs else None
        if earlier and (earlier.get("outcome") == outcome or earlier["type"] == "claimed"):
            return f"{id} is already recorded."
        job = open_job(change, id)
        _check_outcome(change, job, outcome, undone, any(each["priority"] == "P1" for each in found))
        if tasks and (outcome != "needs-user" or not set(tasks) <= set(job.tasks)):
            raise SkillgenError(f"--task goes with needs-user, and names some of: {', '.join(job.tasks)}")
        reported = about(
            job,
            "reported",
            role=job.role,
            gate=job.gate,
            subject=job.subject,
            outcome=outcome,
            summary=summary,
            undone=list(undone),
            ran=[{"command": command, "exit": code} for command, code in ran],
            findings=found,
            departures=list(departures),
            parked=list(tasks or job.tasks) if outcome == "needs-user" else [],
        )
        debts = [owed(change.name, **each) for each in found if each["priority"] != "P1"]
        change.journal.append(reported, *debts)
    return f"Recorded {job.id} as {outcome}. If this was your job, it is over: change nothing more."


def _check_outcome(change: Change, job: Job, outcome: str, undone: Sequence[str], blocking: bool) -> None:
    allowed = WORKER_OUTCOMES if job.role == "worker" else JUDGE_OUTCOMES
    if outcome not in (*allowed, LOST):
        raise SkillgenError(f"a {job.role} cannot report {outcome}; use one of {', '.join(allowed)}")
    if outcome == "done" and undone:
        raise SkillgenError("done is refused while anything is left undone; finish it, or report blocked")
    if outcome in ("done", "pass") and blocking:
        raise SkillgenError(
            f"a P1 finding blocks, so this is not {outcome}; report {list(allowed)[1]}, or lower it to P2"
        )
    unit = change.state.unit_of(job.id)
    if outcome == "done" and unit and unit.test_first and not unit.red:
        raise SkillgenError(
            f"done is refused: no test was seen to fail first. Run `{change.command('red', job.id)}` with the test "
            'written and the code unchanged; if that cannot be, add --skip "why", which reviewers will read'
        )


def claim(change: Change, id: str, typed: Sequence[str]) -> tuple[str, bool]:
    """Returns the reply, and whether the paths may be changed now."""
    paths = [normalise(change.relative(Path(path).resolve()) if Path(path).is_absolute() else path) for path in typed]
    guarded = [*change.own, change.config_path]
    for path in paths:
        if is_forbidden(path, change.project.depth):
            raise SkillgenError(f"{path} is outside the repository or inside .git; name a path relative to the project")
        if owns(guarded, path):
            raise SkillgenError(f"{path} is not a worker's to change; if it is wrong, report spec-problem")
    with change.lock():
        running = {task: job.id for job in change.state.pending() if job.role == "worker" for task in job.tasks}
        if id.lower() not in change.state.jobs and id not in running:
            task = _task(change, id)
            change.journal.append(event("named", task=task, paths=paths))
            return f"{task} may change {', '.join(paths)}. When all are named: {change.again()}", True
        job, unit, wave = open_unit(change, running.get(id, id))
        refused = _rival(change, wave, unit, [path for path in paths if not owns(unit.files, path)])
        change.journal.append(about(job, "claimed", paths=paths, refused=refused))
    if refused:
        return f"Not now: {refused}. Your task will get it in a later wave. Stop here; no report is needed.", False
    return f"You may change {', '.join(paths)}.", True


def _rival(change: Change, wave: Wave, unit: Unit, paths: list[str]) -> str:
    wanted = with_lock_files(paths)
    for path in wanted:
        for other in wave.units.values():
            if other is not unit and any(footprint(path).overlaps(footprint(f)) for f in with_lock_files(other.files)):
                return f"{path} belongs to {other.id}, which is running"
    edits = {} if unit.open_ended else uncommitted(change, paths, wave)
    theirs = [path for path in (*unincluded(change, edits, edits), *wave.left) if owns(wanted, path)]
    return f"{min(theirs)} holds the user's uncommitted work" if theirs else ""


def _task(change: Change, id: str) -> str:
    known = {each.casefold(): each for each in change.plan.tasks}
    if id.casefold() not in known:
        raise SkillgenError(f"the plan has no task {id}{nearest(id, change.plan.tasks)}; see {change.command('waves')}")
    return known[id.casefold()]


def note(change: Change, text: str, ids: Sequence[str]) -> str:
    if not text.strip():
        raise SkillgenError("the note is empty; pass the user's words")
    change.require_folder()
    with change.lock():
        tasks = [_task(change, id) for id in ids]
        events = [event("noted", text=text, tasks=tasks)]
        if tasks:
            from skillgen.run.core.progress import untick
            from skillgen.run.effects import recover

            recover(change)
            events += untick(change.state, change.plan, tasks)
        change.journal.append(*events)
        if tasks:
            recover(change)
        out = hand_out(change, change.state.pending())
    lines = ["Noted for every later brief. It redoes no finished work unless --task names it."]
    if tasks:
        lines = [f"Noted, and reopened {', '.join(tasks)}. Next: {change.again()}"]
    if out:
        lines.append(
            f"The brief of {', '.join(job['id'] for job in out)} has it too, for an agent that has yet to start."
        )
    return "\n".join(lines)


def answer(change: Change, id: str, choice: str) -> str:
    with change.lock():
        question = change.state.question
        if not question or question["question"] != id:
            raise SkillgenError(f"{id} is not the open question; run {change.again()} to see what is due")
        if choice not in question["options"]:
            raise SkillgenError(f"{choice} is not an option; use one of {', '.join(question['options'])}")
        reply = ""
        if choice == "branch":
            taken = change.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n")
            names = [change.slug, *(f"{change.slug}-{number}" for number in range(2, len(taken) + 2))]
            name = next(each for each in names if each not in taken)
            change.git("switch", "-c", name)
            reply = f"Now on the branch {name}. "
        change.journal.append(event("answered", question=id, choice=choice), *question["options"][choice])
    return f"{reply}Next: {change.again(question['phase'])}"
