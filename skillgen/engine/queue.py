"""The merge queue: check all the work that is ready as one commit, and land it or find what is wrong."""

from collections.abc import Sequence

from skillgen.engine import evidence, messages, questions
from skillgen.engine.blame import Blame, blame
from skillgen.engine.checking import failure_of, first_failure, tasks_of, trial_of, verifies_of
from skillgen.engine.events import Batched, Checked, Failed, Held, Released, Retried, Weighed
from skillgen.engine.facts import Landed
from skillgen.engine.failing import describe, failed, failed_check, marks
from skillgen.engine.progress import verifies
from skillgen.engine.reviews import gates_for
from skillgen.engine.schedule import is_for_a_person, with_needs
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Append, Halted, Land, Step, some
from skillgen.engine.units import Unit
from skillgen.engine.work import Check
from skillgen.plan.paths import owns


def advance(now: Situation, ready: Sequence[Unit]) -> Step | None:
    """`ready` is the work that nothing but the queue holds back."""
    held = [unit for unit in ready if unit.held]
    waiting = [unit for unit in ready if not unit.held]
    if not waiting:
        return None
    batch = [unit for unit in waiting if unit.id in now.state.batch]
    if not batch:
        return Append([Batched(_next_batch(now, waiting))])
    if not held and (weighed := _before_the_suite(now, batch)):
        return Append(weighed)
    if held and not failure_of(now, [*held, *batch]):
        return _land(now, [*held, *batch])
    if held and not now.is_isolated:  # The held work is on the disk, so nothing can be tried without it.
        return _hold_or_fail(now, batch[0], held)
    failure = failure_of(now, batch)
    if not failure:
        return _land(now, batch)
    if len(held) < len(now.state.held):  # Under `run`, held work that it may need is still being reviewed.
        return None
    return _deal_with(now, blame(now, batch, failure), failure, held)


def _before_the_suite(now: Situation, batch: Sequence[Unit]) -> list[Weighed]:
    """Under `run` the tip moves during a review, so the project's checks wait until after it, and run only once."""
    is_to_be_reviewed = any(unit.idle is None and gates_for(now, unit) for unit in batch)
    if not now.in_rooms or not is_to_be_reviewed or failure_of(now, batch, with_suite=False):
        return []
    return evidence.weigh(now, batch)


def _next_batch(now: Situation, waiting: Sequence[Unit]) -> list[str]:
    """Work on a path that earlier work also changes waits, and is merged once that has landed."""
    taken: set[str] = set()
    batch = []
    for unit in waiting:
        if taken.isdisjoint(unit.work.edits):
            taken.update(unit.work.edits)
            batch.append(unit.id)
    return batch[:1] if now.config.commits.each == "task" else batch


def _deal_with(now: Situation, found: Blame, failure: Checked, held: Sequence[Unit]) -> Step | None:
    if not found.culprits:
        return _red_tip(now, failure)
    unit = found.culprits[0]
    if sent_back := _sent_back(now, unit):
        reason = f"the work of {some(sent_back)}, which it builds on, was sent back"
        return Append([failed(now, unit, "interrupted", reason)])
    is_own_command = bool(found.verify and set(found.verify.tasks) & set(unit.tasks))
    if held and not unit.released and (is_own_command or _builds_on(now, unit, held)):
        return _hold_or_fail(now, unit, held)
    if len(found.culprits) == 1 and _must_fail_first(now, unit, failure):
        return Append([Held(unit.id)])
    return Append([failed_check(now, each, failure, found.verify) for each in found.culprits])


def _sent_back(now: Situation, unit: Unit) -> list[str]:
    """The tasks that a unit needs, whose work was held until a review or a note took it away."""
    others = [other for other in now.state.units.values() if other is not unit and not other.held]
    away = [other for other in others if other.failure and other.failure.outcome in ("review", "noted")]
    needed = with_needs(now.plan, unit.tasks) if away else set()
    return [id for id in tasks_of(away) if id in needed and not is_for_a_person(now, id)]


def _red_tip(now: Situation, failure: Checked) -> Step | None:
    if any(unit.stage != "queued" and unit.work.committed for unit in now.state.units.values()):
        return None  # A worker committed work that fails. The queue waits for its retry.
    if not failure.check.is_hook:
        return questions.red(now, failure)
    text = f"With no task's work, {describe(failure)}, so no task is charged. Its output is in {failure.log}."
    return Halted(text, events=[Retried()])


def _is_all_tests(now: Situation, unit: Unit) -> bool:
    return bool(unit.work.paths) and all(owns(now.config.test_files, path) for path in unit.work.paths)


def _must_fail_first(now: Situation, unit: Unit, failure: Checked) -> bool:
    """Tests that turn the checks red, in a task with no command of its own, are waiting for their code."""
    if unit.released or failure.check.is_hook or failure.setup or unit.work.committed:
        return False
    return _is_all_tests(now, unit) and not verifies(now.plan, unit.to_tick)


def _builds_on(now: Situation, unit: Unit, held: Sequence[Unit]) -> bool:
    """Whether a failure without the held work says nothing about this unit."""
    return any(not _is_all_tests(now, each) or each.work.edits.keys() & unit.work.edits.keys() for each in held)


def _hold_or_fail(now: Situation, unit: Unit, held: Sequence[Unit]) -> Step:
    own = [Check(verify.command) for verify in verifies_of(now, [unit])]
    failure = first_failure(now, trial_of(now, [*held, unit]), own)
    return Append([failed_check(now, unit, failure, None) if failure else Held(unit.id)])


def release(now: Situation, held: Sequence[Unit]) -> Step | None:
    """Nothing else can run: held work lands if it passes by now, or goes to a worker who may change code."""
    failure = failure_of(now, held)
    if not failure:
        return _land(now, held)
    if _is_narrowed(now, held):
        return None
    reason = f"{describe(failure)}, and no task is left that could make it pass"
    retry = Failed(held[0].id, marks(now, tasks_of(held)), "released", reason, 0, failure)
    return Append([Released([unit.id for unit in held]), retry])


def _is_narrowed(now: Situation, held: Sequence[Unit]) -> bool:
    """Whether `--only` leaves out a task that may yet make the held work pass."""
    if now.only is None:
        return False
    accounted_for = {*now.only, *tasks_of(held)}
    return any(task.id not in accounted_for and not is_for_a_person(now, task.id) for task in now.plan.open)


def _land(now: Situation, batch: Sequence[Unit]) -> Step:
    if weighed := evidence.weigh(now, batch):
        return Append(weighed)  # What it shows may call for a review, which comes before the queue.
    trial = trial_of(now, batch)
    ticks = evidence.ticks(now, batch, trial)
    number = max((wave.wave for wave in now.state.waves), default=0) + 1
    files = {path: trial.files[path] for unit in batch for path in unit.work.edits}
    paths = sorted({path for unit in batch for path in unit.work.paths})
    commits = list(dict.fromkeys(commit for unit in batch for commit in unit.work.commits))
    landed = Landed("wave", number, min(unit.started for unit in batch), ticks, paths, commits)
    message = messages.of_wave(now, number, tasks_of(batch), ticks)
    return Land(message, landed, files, trial.ticks, units=[unit.id for unit in batch], checked=trial.key)
