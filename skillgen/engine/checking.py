"""What is known about a trial. Each function raises `Due` for a run that it still needs."""

from collections.abc import Iterable, Mapping, Sequence

from skillgen.engine import questions
from skillgen.engine.events import Checked, Verify
from skillgen.engine.progress import verifies
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Due, Run
from skillgen.engine.units import Unit
from skillgen.engine.work import PRE_COMMIT, Check, Entry, Trial


def trial_of(now: Situation, units: Sequence[Unit] = (), *, without: Iterable[Unit] = ()) -> Trial:
    """The tip and the documents, with the work of `units`, and less what was committed for those `without`."""
    files: dict[str, Entry] = {}
    for unit in without:
        files |= unit.work.undone
    files |= now.repository.documents
    for unit in sorted(units, key=lambda unit: unit.order):
        files |= unit.work.done
    ticks = list(now.plan.ticked_with(tasks_of(units)))
    return Trial(now.repository.tip, files, ticks, in_checkout=not now.is_isolated)


def with_files(trial: Trial, files: Mapping[str, Entry]) -> Trial:
    return trial._replace(files={**trial.files, **files})


def held_before(now: Situation, unit: Unit) -> list[Unit]:
    """The held work that a unit's worker saw, or that its retry will see."""
    return [other for other in now.state.held if other.order < unit.order or unit.stage != "queued"]


def trial_before(now: Situation, unit: Unit) -> Trial:
    """What a unit's worker started from."""
    return trial_of(now, held_before(now, unit), without=[unit])


def tasks_of(units: Iterable[Unit]) -> list[str]:
    return [id for unit in units for id in unit.to_tick]


def verifies_of(now: Situation, units: Sequence[Unit]) -> list[Verify]:
    """The commands of these units' boxes, then those of other tasks that their earlier work broke."""
    tasks = tasks_of(units)
    present = {*tasks, *now.plan.ticked}
    blamed = [verify for unit in units for verify in unit.blamed if present.issuperset(verify.tasks)]
    return verifies(now.plan, tasks) + [verify for verify in blamed if _is_still_planned(now, verify)]


def _is_still_planned(now: Situation, verify: Verify) -> bool:
    return any(box.verify == verify.command for box in now.plan.boxes)


def binding_checks(now: Situation) -> list[Check]:
    return [Check(command) for command in now.project_checks if command not in now.state.advisory]


def failure_of(now: Situation, units: Sequence[Unit], *, with_suite: bool = True) -> Checked | None:
    """The first thing that these units fail together. The hook goes first, so that a formatter costs no second run."""
    trial = trial_of(now, units)
    if now.repository.is_hooked and (failure := first_failure(now, trial, [PRE_COMMIT])):
        return failure
    own = [Check(verify.command) for verify in verifies_of(now, units)]
    suite = binding_checks(now) if with_suite else []
    return first_failure(now, trial, [*own, *suite])


def first_failure(now: Situation, trial: Trial, checks: Sequence[Check], *, rerun: bool = True) -> Checked | None:
    """With `rerun`, a failure counts only once it has repeated."""
    results = now.state.results.get(trial.key, {})
    due: list[Check] = []
    for check in dict.fromkeys(checks):
        runs = results.get(check, [])
        if runs and not runs[-1].exit:
            continue
        if len(runs) > int(rerun):
            if due:
                break
            return runs[-1]
        due.append(check)
    if due:
        require_approval(now, [check.command for check in due if not check.is_hook])
        raise Due(Run(trial, due))
    return None


def passes(now: Situation, trial: Trial, check: Check) -> bool:
    """By a single run."""
    return not first_failure(now, trial, [check], rerun=False)


def passing(now: Situation, trial: Trial, commands: Sequence[str]) -> set[str]:
    """Those that pass, each by a single run, and all in one visit to the room."""
    results = now.state.results.get(trial.key, {})
    if due := [command for command in dict.fromkeys(commands) if Check(command) not in results]:
        require_approval(now, due)
        raise Due(Run(trial, [Check(command) for command in due], past_failures=True))
    return {command for command in commands if not results[Check(command)][-1].exit}


def require_approval(now: Situation, commands: Iterable[str]) -> None:
    """The user sees each command before it first runs, and so too `setup`."""
    setup = [now.config.setup] if now.config.setup else []
    unseen = [command for command in dict.fromkeys([*setup, *commands]) if command not in now.state.confirmed]
    if unseen and now.config.confirm != "never":
        raise Due(questions.commands(unseen))
