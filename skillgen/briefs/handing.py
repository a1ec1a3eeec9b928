"""Jobs as a chat host sees them: a brief file each, and the arguments of the call that starts it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillgen.engine.events import Job
from skillgen.files import write_atomic
from skillgen.hosts import host_named
from skillgen.repo.change import Change
from skillgen.rules import ROLES
lazy from skillgen.briefs.briefing import Briefing


def hand_out(change: Change, jobs: Sequence[Job]) -> list[dict[str, Any]]:
    tidy(change)
    unwritten = [job for job in jobs if not _is_current(change, job)]
    if unwritten:
        change.prepare_desk()
        briefing = Briefing(change)
        for job in unwritten:
            write_atomic(_path(change, job), f"{briefing.text(job)}\n{_stamp(change, job)}")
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


def _path(change: Change, job: Job) -> Path:
    folder = host_named(change.config.host).brief_folder(change.config, job.role)
    if folder:
        return change.root / folder / f"skillgen-{change.slug}-{job.id}.md"
    return change.desk / f"{job.id}.md"


def _stamp(change: Change, job: Job) -> str:
    """It tells a brief from one that lacks the latest note or the edits for it, or that an earlier run left."""
    state = change.state
    return f"<!-- {state.dispatches[job.id].id} {len(state.notes)} {len(state.open_notes)} -->\n"


def _is_current(change: Change, job: Job) -> bool:
    path = _path(change, job)
    return path.is_file() and path.read_bytes().endswith(_stamp(change, job).encode())


def prompt_for(change: Change, job: Job) -> str:
    """In backticks, no word of the path can be taken for one of a host's keywords."""
    return f"Read and follow `{_path(change, job).as_posix()}`"


def _call(change: Change, job: Job) -> dict[str, object]:
    tasks = "..".join(dict.fromkeys([*job.tasks[:1], *job.tasks[-1:]]))
    description = f"{job.id} {tasks}" if job.role == "worker" else f"{job.id} {job.role} {tasks}".strip()
    prompt = prompt_for(change, job)
    return host_named(change.config.host).call(change.config, job.role, job.category, description, prompt)


def tidy(change: Change) -> None:
    """A host would take a finished review's brief, left in its own folder, for a plan to execute."""
    host, state = host_named(change.config.host), change.state
    for folder in filter(None, {host.brief_folder(change.config, role) for role in ROLES}):
        for path in (change.root / folder).glob(f"skillgen-{change.slug}-j*.md"):
            job = path.stem.removeprefix(f"skillgen-{change.slug}-")
            if job[1:].isdigit() and job not in state.out:
                path.unlink()
