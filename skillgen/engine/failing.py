"""Putting a failure into words, and into the event that charges for it."""

from collections.abc import Sequence

from skillgen.engine.events import Checked, Failed, Verify
from skillgen.engine.progress import mark
from skillgen.engine.situation import Situation
from skillgen.engine.steps import some
from skillgen.engine.units import Unit

# Outcomes that cost no attempt.
_FREE = ("deferred", "replanned", "noted", "review", "spec-problem", "needs-user", "interrupted")


def describe(run: Checked) -> str:
    """Never with the command's output."""
    if run.check.is_hook and not run.setup:
        return f"the {run.check.command} hook rejected the commit"
    how = "ran out of time" if run.timed_out else f"exited with {run.exit}"
    return f"`{run.setup or run.check.command}` {how}"


def marks(now: Situation, tasks: Sequence[str]) -> dict[str, str]:
    return {id: mark(now.plan.tasks[id]) for id in tasks if id in now.plan.tasks}


def failed(now: Situation, unit: Unit, outcome: str, reason: str) -> Failed:
    is_first_conflict = outcome == "conflict" and not any(
        failure.outcome == "conflict" for failure in now.state.tasks[unit.id].failures
    )
    is_free = outcome in _FREE or is_first_conflict
    return Failed(unit.id, marks(now, unit.tasks), outcome, reason, charged=0 if is_free else 1)


def failed_check(now: Situation, unit: Unit, run: Checked, verify: Verify | None) -> Failed:
    reason = describe(run)
    blamed = verify if verify and not set(verify.tasks) & set(unit.tasks) else None
    if blamed:
        reason += f", which is the command of {some(blamed.tasks)}"
    return Failed(unit.id, marks(now, unit.tasks), "failed", reason + ignored_hint(now, unit), 1, run, blamed)


def ignored_hint(now: Situation, unit: Unit) -> str:
    ignored = now.repository.ignored(unit.files, unit.started) if unit.on_disk else []
    return f"; git ignores {some(ignored)}, so the commit lacks that" if ignored else ""


def blocked(now: Situation, unit: str, tasks: Sequence[str], reason: str) -> Failed:
    """A failure that uses up every attempt."""
    return Failed(unit, marks(now, tasks), "blocked", reason, now.config.caps.attempts)
