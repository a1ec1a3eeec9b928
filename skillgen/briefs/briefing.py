"""What goes into a job's brief: all that it needs, and no more."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillgen.briefs.background import Background
from skillgen.engine.closing import to_repeat
from skillgen.engine.debt import still_open
from skillgen.engine.events import Failed, Job
from skillgen.engine.progress import verifies
from skillgen.engine.revisions import outdated
from skillgen.engine.units import Unit, review_gates
from skillgen.files import quoted
from skillgen.openspec.coverage import Coverage
from skillgen.plan.model import Box
from skillgen.plan.passages import task_texts
from skillgen.plan.paths import fixed_part, is_all_prose
from skillgen.plan.specs import Requirement
from skillgen.plan.waves import compute_waves
from skillgen.repo.change import Change
from skillgen.repo.history import own_diff
from skillgen.repo.shell import tail
from skillgen.rules import BRIEF
from skillgen.templating import Templates

_HANDOFF_BUDGET = 8000  # Characters.
_LONGEST_UNCOVERED = 4000


class Briefing:
    def __init__(self, change: Change) -> None:
        self.change, self.plan, self.state = change, change.plan, change.state
        self.requirements = change.requirements()
        self.coverage = Coverage(self.plan, self.requirements)
        self.background = Background(change, self.requirements)
        self.templates = Templates(change.config, change.helper)

    def text(self, job: Job, room: Path | None = None) -> str:
        """`room` is the project's folder in the job's own room, under `run`."""
        return self.templates.render(job.role, **self.values(job, room)).rstrip() + "\n"

    def values(self, job: Job, room: Path | None) -> dict[str, Any]:
        change, state = self.change, self.state
        tasks = [self.plan.tasks[id] for id in job.tasks if id in self.plan.tasks]
        requirements = self._requirements_of(tasks)
        texts = task_texts(self.plan, [task.id for task in tasks])
        gates = [job.gate] if job.gate else list(review_gates(job.unit).values())
        unit = state.unit_of(job.id)
        values: dict[str, Any] = {
            "job": job.id,
            "role": job.role,
            "change": change.name,
            "root": (room or change.root).as_posix(),
            "in_room": bool(room),
            "plan": change.layout.plan,
            "documents": self._documents(room),
            "commands": {verb: self._command(verb, job, room) for verb in ("report", "claim")},
            "tasks": [{"id": id, "text": text} for id, text in texts.items()],
            "requirements": [each._asdict() for each in requirements],
            "main_specs": self.background.main_specs(requirements),
            "has_specs": self.background.has_specs,
            "context": self.background.context,
            "guidance": self.background.guidance,
            "notes": [{"text": note.text, "tasks": note.tasks} for note in state.notes],
            "findings": [finding for key in gates for finding in state.gates[key].findings],
            "diff": self._diff(job),
            "idle": (unit.idle or []) if unit else [],
            "weakened": unit.work.weakened if unit else [],
            "handoffs": self._handoffs(job, tasks),
            "debts": [debt.text for debt in still_open([state]).values()],
            "deferred": [f"{task.id}: {task.title}" for task in self.plan.open if task.id in state.deferred],
            "by_user": [id for id, task in self.plan.tasks.items() if task.done and self._is_by_user(id)],
        }
        if job.role == "tester":
            mended = [id for id in to_repeat(state, change.coverage()) if id in self.plan.tasks]
            values["repeat"] = [self.plan.tasks[id].text for id in mended]
        if job.role == "worker" and unit:
            values |= self._for_worker(unit)
            values["hazards"] = self.background.hazards(tasks, unit.files)
        if job.role == "plan-reviewer":
            waves = compute_waves(self.plan, change.config.max_parallel).waves
            values["waves"] = [[self._for_review(self.plan.tasks[id]) for id in wave] for wave in waves]
        return values

    def _requirements_of(self, tasks: Sequence[Box]) -> list[Requirement]:
        """All of them for a job with no task. Those that no task covers are left to the documents if they are long."""
        if not tasks:
            return self.requirements
        wanted = {each for task in tasks for each in self.coverage.requirements(task)}
        if sum(len(each.text) for each in self.coverage.uncovered) > _LONGEST_UNCOVERED:
            wanted.difference_update(self.coverage.uncovered)
        return [each for each in self.requirements if each in wanted]

    def _command(self, verb: str, job: Job, room: Path | None) -> str:
        if room:
            return f"skillgen {verb} {quoted(self.change.name)} {job.id}"
        return self.change.command(verb, job.id)

    def _documents(self, room: Path | None) -> list[str]:
        change = self.change
        if not change.in_openspec:
            return self._documents_beside(room or change.root)
        paths = [change.folder / name for name in ("proposal.md", BRIEF, "design.md")]
        paths += sorted((change.folder / "specs").rglob("spec.md"))
        return [path.relative_to(change.view, walk_up=True).as_posix() for path in paths if path.is_file()]

    def _documents_beside(self, folder: Path) -> list[str]:
        """One that is not committed is not in an agent's room, so it is named where it is."""
        change = self.change
        documents = []
        for path in change.project.documents_beside(change.root / change.layout.plan):
            relative = change.relative(path)
            documents.append(relative if (folder / relative).exists() else path.as_posix())
        return documents

    def _diff(self, job: Job) -> str:
        if job.role == "verifier":
            return own_diff(self.change)
        return f"git diff {job.before[:12]} {job.after[:12]}"

    def _is_by_user(self, id: str) -> bool:
        return id not in self.state.ticks or self.state.ticks[id].how == "person"

    def _for_worker(self, unit: Unit) -> dict[str, Any]:
        state = self.state
        history = state.tasks[unit.id]
        failure = history.failures[-1] if history.failures else None
        commands = [verify.command for verify in (*verifies(self.plan, unit.tasks), *unit.blamed)]
        checks = state.agreed.checks if state.agreed else []
        return {
            "files": unit.files,
            "open_ended": unit.open_ended,
            "alone": not any(other.stage == "working" and other is not unit for other in state.units.values()),
            "verify": list(dict.fromkeys(commands)),
            "checks": [check for check in checks if check not in state.advisory],
            "rework": bool(failure and failure.outcome in ("review", "noted") and unit.work.paths),
            "has_work": bool(unit.work.paths),
            "released": unit.released,
            "broken": [id for id in unit.tasks if id in state.broken],
            "revised": list(dict.fromkeys(each for id in unit.tasks for each in state.tasks[id].revised)),
            "is_prose": not unit.open_ended and is_all_prose(unit.files),
            "held": sorted({path for each in state.held for path in each.work.edits}),
            "earlier": history.handoff.summary if history.handoff else "",
            "failure": explain(failure, 3000) if failure else None,
        }

    def _handoffs(self, job: Job, tasks: Sequence[Box]) -> list[dict[str, Any]]:
        """A worker hears from those that it builds on, a reviewer from the worker, the verifier from everyone."""
        if job.role == "worker":
            stated = {id for task in tasks for box in (task, *self.plan.ancestors(task)) for id in box.depends}
            ids = [id for id, task in self.plan.tasks.items() if {id, task.parent} & stated]
            if self.plan.mode == "ordered":
                ids += self._landed_lately()
                ids += [id for unit in self.state.held for id in unit.tasks]
        else:
            ids = job.tasks or [id for id in self.plan.tasks if job.role == "verifier" and id in self.state.ticks]
        reports = {report.id: report for id in ids if (report := self.state.tasks[id].handoff)}
        stale = outdated(self.state, self.plan, self.coverage).keys() if reports else ()
        return [
            {
                "tasks": each.tasks,
                "summary": each.summary,
                "departures": each.departures,
                "is_outdated": any(id in stale for id in each.tasks),
            }
            for each in reports.values()
        ]

    def _landed_lately(self) -> list[str]:
        """A plain list does not say what a task builds on, so it hears from all before it, as far as they fit."""
        ids: list[str] = []
        sizes: dict[str, int] = {}
        for id in reversed(self.state.ticks):
            report = self.state.tasks[id].handoff
            if sum(sizes.values()) > _HANDOFF_BUDGET:
                break
            if report:
                sizes[report.id] = len(report.summary)
                ids.append(id)
        return ids[::-1]

    def _for_review(self, task: Box) -> dict[str, Any]:
        new = [file for file in task.files if not (self.change.root / fixed_part(file)).exists()]
        return {"id": task.id, "text": task_texts(self.plan, [task.id])[task.id], "new": new, "verify": task.verify}


def explain(failure: Failed, size: int) -> dict[str, str]:
    return {"reason": failure.reason, "output": tail(Path(failure.run.log), size) if failure.run else ""}
