"""Where a change stands, from its plan, record and journal alone. schemas/status.json describes these records."""

from typing import NamedTuple

from skillgen.engine.debt import still_open
from skillgen.engine.leftovers import left_open
from skillgen.engine.progress import is_blocked
from skillgen.engine.situation import tier_of
from skillgen.files import quoted
from skillgen.openspec.deltas import stacked_on
from skillgen.plan.model import Box, Plan
from skillgen.plan.waves import compute_waves
from skillgen.project import shown
from skillgen.repo.change import Change
from skillgen.reports.advice import advise
from skillgen.reports.remarks import remarks
from skillgen.rules import ROLES
lazy from skillgen.engine.closing import subject_of

_CLOSING_GATES = (ROLES["tester"].gate, ROLES["verifier"].gate)
_STATE_AT_STAGE = {"working": "running", "reported": "reported", "queued": "reported", "held": "held"}


class TaskStatus(NamedTuple):
    id: str
    title: str
    state: str
    wave: int | None
    attempts: int
    evidence: list[str]
    failure: str | None
    reproduce: str | None


class WaveStatus(NamedTuple):
    number: int
    tasks: list[str]
    seconds: float


class JobStatus(NamedTuple):
    id: str
    role: str
    tasks: list[str]


class Transcript(NamedTuple):
    job: str
    role: str
    tasks: list[str]
    path: str


class GateStatus(NamedTuple):
    gate: str
    rounds: int
    outcome: str
    outdated: bool  # What it judged has been taken back, or has changed since.


class Question(NamedTuple):
    id: str
    text: str


class Status(NamedTuple):
    change: str
    branch: str | None  # Only where this is not the checkout's state, but that of the branch of `run --branch`.
    mode: str | None  # None, like the tier, until there is a plan.
    tier: str | None
    tasks: list[TaskStatus]
    waves: list[WaveStatus]
    upcoming: list[list[str]]
    jobs: list[JobStatus]
    logs: list[Transcript]
    gates: list[GateStatus]
    questions: list[Question]
    debt: int
    stacked_on: list[str]
    remarks: list[str]
    stage: str
    next: str


def status(change: Change) -> Status:
    state, config = change.state, change.config
    # With no folder either, reading the plan raises the error that lists the changes.
    plan = change.plan if change.plan_file.exists() or not change.folder.is_dir() or not change.in_openspec else None
    stack = stacked_on(change.view, change.name) if change.in_openspec else []
    advice = advise(change, stack)
    return Status(
        change=change.name,
        branch=change.branch,
        mode=plan.mode if plan else None,
        tier=tier_of(state, plan, config) if plan else None,
        tasks=_tasks(change, plan) if plan else [],
        waves=[
            WaveStatus(wave.wave, [tick.task for tick in wave.ticks], round(wave.at - wave.started, 1))
            for wave in state.waves
        ],
        upcoming=compute_waves(plan, config.max_parallel).waves if plan else [],
        jobs=[JobStatus(job.id, job.role, job.tasks) for job in state.pending()],
        logs=_transcripts(change),
        gates=_gates(change),
        questions=[Question(state.question.question, state.question.text)] if state.question else [],
        debt=len(still_open([state])),
        stacked_on=stack,
        remarks=[*remarks(change), *left_open(plan)] if plan else [],
        stage=advice.stage,
        next=advice.text,
    )


def _tasks(change: Change, plan: Plan) -> list[TaskStatus]:
    stages = {id: "held" if unit.held else unit.stage for unit in change.state.units.values() for id in unit.tasks}
    return [_task(change, task, stages.get(task.id, "")) for task in plan.tasks.values()]


def _task(change: Change, task: Box, stage: str) -> TaskStatus:
    state = change.state
    history = state.tasks[task.id]
    tick = state.ticks.get(task.id) if task.done else None
    failure = history.failures[-1] if history.failures and not task.done else None
    if task.id in state.deferred:
        failure = None
    can_reproduce = bool(failure and failure.run and failure.run.commit)
    return TaskStatus(
        id=task.id,
        title=task.title,
        state=_state(change, task, stage),
        wave=(state.tick_landings[task.id].wave or None) if tick else None,
        attempts=max(history.tries, tick.attempts if tick else 0),
        evidence=tick.commands if tick else [],
        failure=failure.reason if failure else None,
        reproduce=change.command("reproduce", quoted(task.id)) if can_reproduce else None,
    )


def _state(change: Change, task: Box, stage: str) -> str:
    state = change.state
    if task.done and stage not in ("working", "reported", "queued"):
        return "done" if task.id in state.ticks and state.ticks[task.id].verified else "unverified"
    if task.id in state.deferred:
        return "deferred"
    if waiting := state.tasks[task.id].waiting:
        return waiting.outcome
    if is_blocked(state, change.config, task):
        return "blocked"
    return _STATE_AT_STAGE.get(stage, "open")


def _gates(change: Change) -> list[GateStatus]:
    judged = {key: gate for key, gate in change.state.gates.items() if gate.outcome}
    return [GateStatus(key, gate.rounds, gate.outcome, _is_outdated(change, key)) for key, gate in judged.items()]


def _is_outdated(change: Change, key: str) -> bool:
    state = change.state
    gate, unit = state.gates[key], key.partition(":")[2]
    if key in _CLOSING_GATES:
        return subject_of(state, change.documents_digest()) not in (gate.subject, *gate.passed)
    return bool(unit) and gate.outcome == "pass" and unit not in state.ticks and unit not in state.units


def _transcripts(change: Change) -> list[Transcript]:
    """Those of `run`'s jobs. Anyone may have deleted them since."""
    state = change.state
    jobs = [job for job in state.jobs.values() if state.dispatches[job.id].in_rooms]
    logs = [(job, change.desk / f"{job.id}.log") for job in jobs]
    return [Transcript(job.id, job.role, job.tasks, shown(path)) for job, path in logs if path.is_file()]
