"""Where a change stands, from its plan and journal alone."""

from typing import Any

from skillgen.plan.model import Box
from skillgen.plan.waves import compute_waves
from skillgen.run.change import Change
from skillgen.run.core.debt import still_open
from skillgen.run.core.progress import attempts, evidence, tier


def status(change: Change) -> dict[str, Any]:
    state, plan, config = change.state, change.plan, change.config
    running = {id for unit in (state.wave.units.values() if state.wave else ()) for id in unit.tasks}

    def describe(task: Box) -> dict[str, Any]:
        record = state.task(task.id)
        passed = evidence(state, task) if task.done else []
        if task.id in running:
            word = "running"
        elif task.done:
            word = "done" if passed else "unverified"
        elif attempts(state, task) >= config.caps.attempts:
            word = "blocked"
        else:
            word = record.waiting["outcome"] if record.waiting else "open"
        return {
            "id": task.id,
            "title": task.title,
            "state": word,
            "wave": record.commit["wave"] if record.commit and task.done else None,
            "attempts": record.tries,
            "evidence": passed,
            "failure": record.failures[-1]["reason"] if record.failures and not task.done else None,
        }

    question = state.question
    return {
        "change": change.name,
        "mode": plan.mode,
        "tier": tier(state, plan, config),
        "tasks": [describe(task) for task in plan.tasks.values()],
        "waves": [
            {"number": wave["wave"], "tasks": wave["tasks"], "seconds": round(wave["at"] - wave["started"], 1)}
            for wave in state.waves
        ],
        "upcoming": compute_waves(plan, config.max_parallel).waves,
        "jobs": [{"id": job.id, "role": job.role, "tasks": job.tasks} for job in state.pending()],
        "gates": [
            {"gate": key, "rounds": gate.rounds, "outcome": gate.last["outcome"]}
            for key, gate in state.gates.items()
            if gate.last
        ],
        "questions": [{"id": question["question"], "text": question["text"]}] if question else [],
        "debt": len(still_open(state.shared)),
    }
