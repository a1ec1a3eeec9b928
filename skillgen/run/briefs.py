"""Jobs as the host sees them: a brief file each, and the arguments of the call that starts it."""

import shlex
from pathlib import Path
from typing import Any

from skillgen.files import write_atomic
from skillgen.run.change import Change
from skillgen.run.core.state import Job
from skillgen.run.core.steps import Halted


def _path(change: Change, job: Job) -> Path:
    if change.config.route(job.role)[1] == "momus":  # It reads nothing but one path of this form.
        return change.root / ".omo/plans" / f"skillgen-{change.slug}-{job.id}.md"
    return change.desk_file(f"{job.id}.md")


def hand_out(change: Change, jobs: list[Job]) -> list[dict[str, Any]]:
    tidy(change)
    # A stamp in each brief tells it from one that lacks the latest note, or that an earlier run left.
    unwritten = [job for job in jobs if not _is_current(change, job)]
    if unwritten:
        from skillgen.run.briefing import Briefing
        from skillgen.templating import Templates

        templates, briefing = Templates(change.config, change.helper), Briefing(change)
        for job in unwritten:
            text = templates.render(job.role, **briefing.values(job))
            write_atomic(_path(change, job), f"{text.rstrip()}\n\n{_stamp(change, job)}")
    return [
        {
            "id": job.id,
            "role": job.role,
            "tasks": job.tasks,
            "brief": str(_path(change, job)),
            "call": _call(change, job),
        }
        for job in jobs
    ]


def _stamp(change: Change, job: Job) -> str:
    return f"<!-- {job.origin} {len(change.state.notes)} -->\n"


def _is_current(change: Change, job: Job) -> bool:
    path = _path(change, job)
    return path.is_file() and path.read_bytes().endswith(_stamp(change, job).encode())


def _call(change: Change, job: Job) -> dict[str, object]:
    argument, value = change.config.route(job.role, job.category)
    tasks = "..".join(dict.fromkeys([*job.tasks[:1], *job.tasks[-1:]]))
    call: dict[str, object] = {
        argument: value,
        "description": f"{job.id} {tasks}" if job.role == "worker" else f"{job.id} {job.role} {tasks}".strip(),
        # In backticks, no word of the path can be taken for one of OMO's keywords.
        "prompt": f"Read and follow `{_path(change, job).as_posix()}`",
    }
    return call | ({"load_skills": [], "run_in_background": False} if change.config.host == "omo" else {})


def tidy(change: Change) -> None:
    """OMO would take a finished review's brief for a plan to execute."""
    out = {_path(change, job) for job in change.state.pending()}
    for path in (change.root / ".omo/plans").glob(f"skillgen-{change.slug}-j*.md"):
        if path not in out and path.stem.rpartition("-")[2] in change.state.jobs:
            path.unlink()


def failure_report(change: Change, phase: str, halted: Halted) -> Path:
    from skillgen.run.briefing import explain
    from skillgen.templating import Templates

    text = Templates(change.config, change.helper).render(
        "halted.md.j2",
        change=change.name,
        reason=halted.text,
        blocked=[
            {
                "ids": ids,
                "failures": [explain(change, each, 800) for each in change.state.task(ids[0]).failures],
                "note": change.command("note", '"GUIDANCE"', *(f"--task {shlex.quote(id)}" for id in ids)),
            }
            for ids in _by_last_failure(change, halted).values()
        ],
        resume=change.again(phase),
    )
    write_atomic(path := change.desk_file("halted.md"), text)
    return path


def _by_last_failure(change: Change, halted: Halted) -> dict[str, list[str]]:
    """Tasks that were one job are reported together."""
    groups: dict[str, list[str]] = {}
    for id in halted.tasks:
        groups.setdefault(change.state.task(id).failures[-1]["id"], []).append(id)
    return groups
