"""Where a change stands, from its plan, record and journal alone."""

from typing import Any

from skillgen.engine.debt import still_open
from skillgen.engine.leftovers import left_open
from skillgen.engine.progress import is_blocked
from skillgen.engine.situation import tier_of
from skillgen.files import quoted
from skillgen.plan.model import Box
from skillgen.plan.waves import compute_waves
from skillgen.repo.change import Change
from skillgen.reports.remarks import remarks


def status(change: Change) -> dict[str, Any]:
    state, plan, config = change.state, change.plan, change.config
    stages = {id: "held" if unit.held else unit.stage for unit in state.units.values() for id in unit.tasks}
    return {
        "change": change.name,
        "mode": plan.mode,
        "tier": tier_of(state, plan, config),
        "tasks": [_task(change, task, stages.get(task.id, "")) for task in plan.tasks.values()],
        "waves": [
            {
                "number": wave.wave,
                "tasks": [tick.task for tick in wave.ticks],
                "seconds": round(wave.at - wave.started, 1),
            }
            for wave in state.waves
        ],
        "upcoming": compute_waves(plan, config.max_parallel).waves,
        "jobs": [{"id": job.id, "role": job.role, "tasks": job.tasks} for job in state.pending()],
        "gates": [
            {"gate": key, "rounds": gate.rounds, "outcome": gate.outcome}
            for key, gate in state.gates.items()
            if gate.outcome
        ],
        "questions": [{"id": state.question.question, "text": state.question.text}] if state.question else [],
        "debt": len(still_open([state])),
        "remarks": [*remarks(change), *left_open(plan)],
    }


def _task(change: Change, task: Box, stage: str) -> dict[str, Any]:
    state = change.state
    history = state.tasks[task.id]
    tick = state.ticks.get(task.id) if task.done else None
    failure = history.failures[-1] if history.failures and not task.done else None
    can_reproduce = bool(failure and failure.run and failure.run.commit)
    return {
        "id": task.id,
        "title": task.title,
        "state": _state(change, task, stage),
        "wave": (state.tick_landings[task.id].wave or None) if tick else None,
        "attempts": max(history.tries, tick.attempts if tick else 0),
        "evidence": tick.commands if tick else [],
        "failure": failure.reason if failure else None,
        "reproduce": change.command("reproduce", quoted(task.id)) if can_reproduce else None,
    }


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
    return {"working": "running", "reported": "reported", "queued": "reported", "held": "held"}.get(stage, "open")
