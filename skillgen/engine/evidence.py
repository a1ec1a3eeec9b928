"""What a pass is worth. A command counts only if it is also seen to be able to fail."""

from collections.abc import Sequence

from skillgen.engine import debt
from skillgen.engine.checking import binding_checks, first_failure, passing, tasks_of, trial_before, with_files
from skillgen.engine.events import Probed, Weighed
from skillgen.engine.facts import Tick
from skillgen.engine.progress import terms, verifies
from skillgen.engine.reviews import gates_for
from skillgen.engine.secrets import masked
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Append, Due
from skillgen.engine.units import Unit
from skillgen.engine.work import Trial
from skillgen.plan.paths import is_manifest, is_prose, owns


def weigh(now: Situation, batch: Sequence[Unit]) -> list[Weighed]:
    """Run each unit's commands without its work, whenever the work or the commands are new."""
    own = verifies(now.plan, tasks_of(batch)) if now.is_isolated else []
    commands = {unit: [verify.command for verify in own if set(verify.tasks) & set(unit.tasks)] for unit in batch}
    trials = {unit: _without(now, unit) for unit in batch if unit.idle is None or unit.weighed != commands[unit]}
    weighed = []
    for unit, trial in trials.items():
        alike = [command for other in trials if trials[other] == trial for command in commands[other]]
        passed = passing(now, trial, alike)
        idle = [command for command in commands[unit] if command in passed]
        weighed.append(Weighed(unit.id, idle, commands[unit]))
    return weighed


def _without(now: Situation, unit: Unit) -> Trial:
    """Work with both tests and code keeps its tests, which must then fail for want of the code."""
    trial = trial_before(now, unit)
    written = unit.work.written
    tests = {path: entry for path, entry in written.items() if owns(now.config.test_files, path)}
    has_code = any(not is_manifest(path) and not is_prose(path) for path in written.keys() - tests.keys())
    return with_files(trial, tests) if has_code else trial


def ticks(now: Situation, batch: Sequence[Unit], trial: Trial) -> list[Tick]:
    own = verifies(now.plan, tasks_of(batch))
    checks = [check.command for check in binding_checks(now)]
    found = []
    for unit in batch:
        was_reviewed = bool(gates_for(now, unit))
        for id in unit.to_tick:
            commands = [verify.command for verify in own if id in verify.tasks]
            if commands:
                verified = any(command not in (unit.idle or ()) for command in commands)
            else:
                verified = _checks_can_fail(now, trial)
            tick = tick_of(now, id, "room" if now.is_isolated else "checkout")
            passed = [*commands, *map(masked, checks)]
            found.append(tick._replace(commands=passed, verified=verified, reviewed=was_reviewed))
    return found


def tick_of(now: Situation, id: str, how: str) -> Tick:
    """A tick that rests on nothing yet."""
    task = now.plan.tasks[id]
    return Tick(
        task=id,
        commands=[],
        verified=False,
        how=how,
        reviewed=False,
        attempts=now.state.tasks[id].tries,
        terms=terms(now.plan, [id]),
        requirements=now.repository.coverage.of(task),
        debts=sorted(debt.named_in(task.covers)),
    )


def _checks_can_fail(now: Situation, trial: Trial) -> bool:
    """Checks that still pass on spoiled sources are not looking at the room."""
    checks = binding_checks(now)
    if not checks or not now.is_isolated:
        return bool(checks)
    commands = [check.command for check in checks]
    probed = now.state.probed
    if probed and probed.checks == commands and probed.noticed:
        return True
    noticed = bool(first_failure(now, trial._replace(spoiled=True), checks, rerun=False))
    if not probed or (probed.checks, probed.noticed) != (commands, noticed):
        raise Due(Append([Probed(commands, noticed)]))
    return noticed
