"""Finding which unit of a wave is at fault, and setting its work aside."""

from skillgen.files import digest
from skillgen.run.core.checks import describe, judge
from skillgen.run.core.ownership import change_folder, on_disk, only_untracked
from skillgen.run.core.progress import mark
from skillgen.run.core.state import Event, Unit, Wave, event
from skillgen.run.core.steps import HOOK, Append, Halted, Move, Run, Situation, Step

_FREE = ("deferred", "replanned", "spec-problem", "needs-user")  # Outcomes that cost no attempt.


def set_aside(
    now: Situation, wave: Wave, unit: Unit, paths: list[str], outcome: str, reason: str, log: str = ""
) -> Move:
    failed = event(
        "failed",
        job=unit.job,
        origin=now.state.jobs[unit.job].origin,
        tasks=unit.tasks,
        marks={id: mark(now.plan.tasks[id]) for id in unit.tasks if id in now.plan.tasks},
        outcome=outcome,
        reason=reason,
        charged=now.config.caps.attempts if outcome == "dropped" else int(outcome not in _FREE),
        log=log,
        saved="",  # The move fills it in.
    )
    return Move(paths, wave.tree, unit.job, [failed])


def narrow(
    now: Situation, wave: Wave, work: dict[str, list[str]], failure: Event | None, verify: list[tuple[list[str], str]]
) -> Move:
    """A unit is charged only when it was the last to join a checkout that passed without it.

    The unit whose own command failed is tried first, and alone: if it passes, another one broke it.
    """
    units = on_disk(wave)
    if guilty := units[0] if len(units) == 1 else wave.units.get(wave.probe):
        reason = (
            describe(failure)
            if failure
            else "the checks or hooks rewrite its files each time; ignore their output in .gitignore"
        )
        outcome = "rejected" if failure and failure["command"].startswith(HOOK) else "failed"
        return set_aside(now, wave, guilty, work[guilty.id], outcome, reason, failure["log"] if failure else "")
    suspects = {id for ids, command in verify if failure and command == failure["command"] for id in ids}
    first = next((unit for unit in units if suspects.intersection(unit.tasks)), units[0])
    changes = now.checkout.diff(wave.tree, now.checkout.tree)
    rest = {
        id: [path for path in paths if not only_untracked(now, path, changes[path])]
        for id, paths in work.items()
        if id != first.id
    }
    shelved = event("shelved", units=rest, tree=now.checkout.tree, probe=first.id)
    return Move([path for paths in rest.values() for path in paths], wave.tree, "", [shelved])


def unshelve(wave: Wave, unit: Unit, *, probe: bool) -> Move:
    tree, paths = unit.shelf or ("", [])
    back = event("shelved", units={unit.id: None}, tree=tree, probe=unit.id if probe else "")
    # If the user edited one of these while it was shelved, they are told where that edit is kept.
    return Move(paths, tree, "undone" if set(paths) & set(wave.left) else "", [back])


def try_hook_alone(now: Situation) -> Step:
    """After a rejection: a hook that is broken, or that objects to the documents, is no task's fault."""
    paths = change_folder(now)
    due, failure = judge(now, [f"{HOOK} {digest(paths)}"])
    if due:
        return Run(due, paths)
    tried = event("hook_tried", passed=not failure)
    if not failure:
        return Append([tried])
    text = f"The pre-commit hook fails without any task's work, so none is charged. Its output is in {failure['log']}."
    return Halted(text, events=[tried, event("retried")])
