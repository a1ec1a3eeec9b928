"""What goes into a job's brief: all that it needs, and no more."""

import shlex
from pathlib import Path
from typing import Any

from skillgen.plan.model import Box
from skillgen.plan.paths import fixed_part
from skillgen.plan.specs import covered, delta_requirements
from skillgen.plan.waves import compute_waves
from skillgen.repo.shell import tail
from skillgen.rules import BRIEF
from skillgen.run.change import Change
from skillgen.run.core.debt import still_open
from skillgen.run.core.state import Event, Job, review_gates
from skillgen.run.moves import restore_command


class Briefing:
    def __init__(self, change: Change) -> None:
        self.change, self.plan, self.state = change, change.plan, change.state
        self.requirements = delta_requirements(change.folder) if change.in_openspec else []

    def values(self, job: Job) -> dict[str, Any]:
        change, state = self.change, self.state
        tasks = [self.plan.tasks[id] for id in job.tasks if id in self.plan.tasks]
        names = covered(tasks, [each.name for each in self.requirements])
        documents = [change.folder / name for name in ("proposal.md", BRIEF, "design.md")]
        documents += sorted((change.folder / "specs").rglob("spec.md")) if change.in_openspec else []
        gates = [job.gate] if job.gate else list(review_gates(job.unit).values())
        unit = state.unit_of(job.id)
        values: dict[str, Any] = {
            "job": job.id,
            "role": job.role,
            "change": change.name,
            "root": change.root.as_posix(),
            "plan": change.plan_path,
            "documents": [change.relative(path) for path in documents if path.is_file()],
            "commands": {verb: change.command(verb, job.id) for verb in ("report", "claim", "red")},
            "tasks": [{"id": task.id, "text": self._text(task)} for task in tasks],
            "requirements": [each._asdict() for each in self.requirements if each.name in names or not tasks],
            "notes": [{"text": note["text"], "tasks": note["tasks"]} for note in state.notes],
            "findings": [finding for key in gates for finding in state.gate(key).findings],
            "diff": shlex.join(["git", "diff", *job.diff]),
            "red": (unit and unit.red) or {},
            "handoffs": self._handoffs(job, tasks),
            "debts": [debt["text"] for debt in still_open(state.shared).values()],
            "by_user": [id for id, task in self.plan.tasks.items() if task.done and not state.task(id).commit],
        }
        if job.role == "worker" and unit and state.wave:
            failures = state.task(job.tasks[0]).failures
            values |= {
                "files": unit.files,
                "open_ended": unit.open_ended,
                "alone": len(state.wave.units) == 1,
                "verify": [command for _, command in state.wave.verify_for(job.tasks)],
                "checks": state.wave.checks,
                "test_first": unit.test_first if not unit.red else [],
                "rework": unit.rounds > 1,
                "earlier": (state.task(job.unit).handoff or {}).get("summary", ""),
                "failure": explain(change, failures[-1], 3000) if failures else None,
            }
        if job.role == "plan-reviewer":
            values["waves"] = [
                [self._for_review(self.plan.tasks[id]) for id in wave]
                for wave in compute_waves(self.plan, change.config.max_parallel).waves
            ]
        return values

    def _text(self, task: Box) -> str:
        """The task as written, under its groups and over its checks."""
        boxes = [box for each in (task, *self.plan.ancestors(task)) for box in (each, *self.plan.checks(each.id))]
        return "\n".join(box.text for box in sorted(boxes, key=lambda box: box.line))

    def _handoffs(self, job: Job, tasks: list[Box]) -> list[dict[str, Any]]:
        """A worker hears from those that it builds on, a reviewer from the worker, the verifier from everyone."""
        if job.role == "worker":
            stated = {id for task in tasks for box in (task, *self.plan.ancestors(task)) for id in box.depends}
            ids = [id for id, task in self.plan.tasks.items() if {id, task.parent} & stated]
            if self.plan.mode == "ordered" and self.state.waves:
                ids += self.state.waves[-1]["tasks"]
        else:
            ids = job.tasks or [id for id in self.plan.tasks if job.role == "verifier" and self.state.task(id).commit]
        reports = {each["id"]: each for id in ids if (each := self.state.task(id).handoff)}
        return [{key: each[key] for key in ("tasks", "summary", "departures")} for each in reports.values()]

    def _for_review(self, task: Box) -> dict[str, Any]:
        new = [file for file in task.files if not (self.change.root / fixed_part(file)).exists()]
        return {"id": task.id, "text": self._text(task), "new": new, "verify": task.verify}


def explain(change: Change, failure: Event, size: int) -> dict[str, str]:
    log = change.root / ".skillgen" / change.slug / Path(failure.get("log", "")).name
    restore = restore_command(failure["saved"]) if failure["saved"] else ""
    return {"reason": failure["reason"], "output": tail(log, size), "restore": restore}
