"""The order in which apply does things, for chat and for `run` alike."""

from collections.abc import Callable, Iterator

from skillgen.engine import (
    closing,
    evidence,
    guards,
    messages,
    preflight,
    questions,
    queue,
    revisions,
    schedule,
    stages,
)
from skillgen.engine.events import Settled
from skillgen.engine.facts import Landed
from skillgen.engine.progress import terms, verifies
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Append, Ask, Dispatch, Due, Halted, Land, SetAside, Step, some
from skillgen.engine.units import Unit


def steps(now: Situation) -> Iterator[Step]:
    """All that could be done now, most urgent first. There is none if apply can only wait for jobs that are out.

    Chat takes the first. `run` takes the first that it can, so that a question holds back only what needs its answer.
    """
    for step in _steps(now):
        if isinstance(step, Dispatch) and now.config.confirm == "dispatch" and not now.state.may_dispatch:
            yield questions.dispatch(step.jobs)
        else:
            yield step


def _steps(now: Situation) -> Iterator[Step]:
    if question := guards.other_branch(now):
        yield question
    elif now.state.open_notes:
        consent = _attempt(preflight.require_consent, now) if now.in_rooms else None  # There it takes an agent.
        yield consent or _take_in(now)
    elif now.state.pending("apply") and not now.in_rooms:  # A wave in chat is dealt with once all of it has reported.
        yield from (stages.overtaken(unit) for unit in _units(now) if stages.is_called_off(now, unit))
        if rebriefed := revisions.rebriefed(now):
            yield Append(rebriefed)
    elif step := guards.disturbance(now):
        yield step
    else:
        yield from _progress(now)


def _take_in(now: Situation) -> Step:
    paths = [path for path in now.layout.own if path != now.layout.record]
    command = f"{now.helper} note {now.change}"
    is_undisturbed = isinstance(guards.disturbance(now), Append | None)
    return revisions.take_in(now.state, command, paths, is_undisturbed=is_undisturbed)


def _units(now: Situation) -> list[Unit]:
    return sorted(now.state.units.values(), key=lambda unit: unit.order)


def _progress(now: Situation) -> Iterator[Step]:
    needs = {unit.id: _attempt(stages.step_of, now, unit) for unit in now.state.units.values()}
    yield from _of_units(now, needs)
    if awaited := _awaited(now):
        yield schedule.retry(now, awaited)
    ready = [unit for unit in _units(now) if _is_ready(now, unit) and not needs[unit.id]]
    if not now.queue_is_busy and (step := _attempt(queue.advance, now, ready)):
        yield step
    if now.state.agreed and not now.state.is_under_way:
        yield Append([Settled()])
    yield from _for_the_user(now)
    if revision := revisions.settle(now):
        yield revision
        return
    blocked = schedule.blocked_tasks(now)
    if len(blocked) > now.config.caps.blocked:
        yield Halted(f"More than {now.config.caps.blocked} tasks are blocked: {some(blocked)}.", blocked)
    elif (step := _attempt(schedule.start, now)) or (
        not now.state.is_under_way and not any(needs.values()) and (step := _attempt(_when_idle, now))
    ):
        yield step


def _attempt[**P](decide: Callable[P, Step | None], *arguments: P.args, **keywords: P.kwargs) -> Step | None:
    try:
        return decide(*arguments, **keywords)
    except Due as due:
        return due.step


def _of_units(now: Situation, needs: dict[str, Step | None]) -> Iterator[Step]:
    """Each unit's own step, with all the reviews that are due in one dispatch."""
    in_review = {job.unit for job in now.state.pending() if job.role != "worker"}
    due = [step for id, step in needs.items() if step and (id not in in_review or isinstance(step, SetAside))]
    yield from (step for step in due if not isinstance(step, Dispatch | Ask))
    yield from (step for step in due if isinstance(step, Ask))
    if reviews := [job for step in due if isinstance(step, Dispatch) for job in step.jobs]:
        yield Dispatch(reviews)


def _is_ready(now: Situation, unit: Unit) -> bool:
    return unit.stage == "queued" and not any(job.unit == unit.id for job in now.state.pending())


def _awaited(now: Situation) -> list[Unit]:
    """Failed work that a wave in chat waits for: what a review sent back, or any that the checks cannot leave out."""
    if now.in_rooms or not now.state.is_under_way:
        return []
    failed = [unit for unit in now.state.units.values() if unit.stage == "failed" and unit.failure]
    waits_for = ("review", "noted") if now.is_isolated else ("review", "noted", "failed", "unmade", "blocked", "lost")
    return [unit for unit in failed if unit.failure and unit.failure.outcome in waits_for]


def _for_the_user(now: Situation) -> Iterator[Step]:
    for task in schedule.wanted(now):
        history = now.state.tasks[task.id]
        if history.vouched_for and history.vouched_for == terms(now.plan, [task.id]):
            yield _tick_for_user(now, task.id)
        elif history.waiting and history.waiting.outcome == "spec-problem":
            yield questions.spec_problem(now, history.waiting)


def _tick_for_user(now: Situation, id: str) -> Land:
    """The user vouches for this task, not for a group with a command of its own."""
    boxes = [box for box in now.plan.ticked_with([id]) if box == id or not now.plan.by_id[box].verify]
    message = messages.about(now.config, now.name, f"tick {id}, which the user did")
    return Land(message, Landed("documents", ticks=[evidence.tick_of(now, id, "person")]), tick=boxes)


def _when_idle(now: Situation) -> Step | None:
    """Nothing is under way, and nothing can start."""
    state = now.state
    waiting = {task.id: report for task in schedule.wanted(now) if (report := state.tasks[task.id].waiting)}
    if any(report.outcome == "spec-problem" for report in waiting.values()) or now.slots == 0:
        return None
    failed = [unit for unit in state.units.values() if unit.stage == "failed" and unit.on_disk and unit.work.edits]
    if len(failed) > 1 or (failed and not schedule.blocked_tasks(now) and _has_more_to_do(now)):
        return SetAside(failed[-1].id, "was in another task's way")
    if blocked := schedule.blocked_tasks(now):
        for id in blocked:
            if id in state.broken and verifies(now.plan, [id]):
                return questions.still_broken(now, id, verifies(now.plan, [id]))
        held = [id for unit in state.held for id in unit.tasks]
        skipped = [task.id for task in schedule.wanted(now) if task.id not in (*blocked, *held)]
        return Halted(f"Blocked: {some(blocked)}. Skipped as a result: {some(skipped) or 'none'}.", blocked)
    if state.held and (step := queue.release(now, state.held)):
        return step
    for id, report in waiting.items():
        if id not in state.deferred:
            return questions.needs_user(now, id, report.summary)
    return closing.finish(now)


def _has_more_to_do(now: Situation) -> bool:
    held = {id for unit in now.state.held for id in unit.tasks}
    return any(task.id not in held and not schedule.is_for_a_person(now, task.id) for task in schedule.wanted(now))
