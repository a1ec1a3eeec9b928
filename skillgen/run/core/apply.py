"""Apply between waves: confirm, pick the next wave, or hand over to the closing gates."""

from collections.abc import Sequence
from dataclasses import asdict

from skillgen.plan.model import Box
from skillgen.plan.paths import is_manifest, owns
from skillgen.plan.waves import schedule
from skillgen.run.core import blame, closing, gates, questions
from skillgen.run.core.checks import judge
from skillgen.run.core.ownership import named_by, uncommitted, unincluded
from skillgen.run.core.progress import attempts, terms, tier
from skillgen.run.core.state import Job, Unit, event
from skillgen.run.core.steps import Append, Dispatch, Halted, Run, Situation, Step, Work, some
from skillgen.run.core.wave import reopen, settle


def decide(now: Situation) -> Step:
    """The next step of apply, once no job is waiting for its report."""
    step = settle(now, now.state.wave, tier(now.state, now.plan, now.config)) if now.state.wave else _between_waves(now)
    if isinstance(step, Dispatch) and now.config.confirm == "dispatch" and not now.state.may_dispatch:
        return questions.dispatch(step.event["jobs"])
    return step


def _between_waves(now: Situation) -> Step:
    state, plan = now.state, now.plan
    if unticked := [task.id for task in plan.open if state.task(task.id).commit]:
        return Append([event("reopened", tasks=unticked)])
    if tasks := now.reset_away():
        return reopen(now, tasks)
    if state.rejected:
        return blame.try_hook_alone(now)
    waiting = {task.id: why for task in plan.open if (why := state.task(task.id).waiting)}
    for why in waiting.values():
        if why["outcome"] == "spec-problem":
            return questions.spec_problem(now, why)
    blocked = [task.id for task in plan.open if attempts(state, task) >= now.config.caps.attempts]
    if len(blocked) > now.config.caps.blocked:
        return Halted(f"More than {now.config.caps.blocked} tasks are blocked: {some(blocked)}.", blocked)

    cap = 1 if tier(now.state, now.plan, now.config) == "trivial" else now.config.max_parallel
    files = {task.id: _files(now, task) for task in plan.open if task.id not in waiting}
    ready = next(iter(schedule(plan, files, cap, set(blocked)).waves), [])
    if not ready and blocked:
        skipped = [id for id in files if id not in blocked]
        return Halted(f"Blocked: {some(blocked)}. Skipped as a result: {some(skipped) or 'none'}.", blocked)
    if not ready and waiting:
        return questions.needs_user(now, *next(iter(waiting.items())))
    if not ready:
        return closing.finish(now, lambda: _preflight(now, cap))

    if step := _preflight(now, cap):
        return step
    if unknown := [id for id in ready if not files[id]] if ready[1:] else []:
        if unasked := [id for id in unknown if not state.shown[f"files {id}"]]:
            return _name_files(now, unasked)
        ready = schedule(plan, {id: each or ["."] for id, each in files.items()}, cap, set(blocked)).waves[0]
    return _open_wave(now, [_batch(now, id, files, blocked) for id in ready], files)


def _files(now: Situation, task: Box) -> list[str]:
    record = now.state.task(task.id)
    known = [*task.files, *record.named]
    return known and known + record.claimed


def _preflight(now: Situation, cap: int) -> Step | None:
    """The user has seen each command before it runs, and the project passes before anyone can be blamed."""
    boxes = now.plan.ticked_with([task.id for task in now.plan.open])
    commands = dict.fromkeys([*now.checks, *(box.verify for box in now.plan.boxes if box.id in boxes and box.verify)])
    unseen = [command for command in commands if command not in (now.state.confirmed or ())]
    if now.config.confirm != "never" and (unseen or now.state.confirmed is None):
        return questions.start(now, unseen, cap)
    due, failure = judge(now, [command for command in now.checks if command not in now.state.advisory])
    return Run(due) if due else questions.red_already(failure) if failure else None


def _name_files(now: Situation, ids: list[str]) -> Work:
    listing = "".join(f"\n  {id}: {now.plan.tasks[id].title[:80]}" for id in ids)
    return Work(
        f"These tasks can run side by side once their files are known:{listing}\n"
        "For each, name every path, folder or glob that it may change, tests included. "
        "Skip one that you are unsure of: it will run alone.",
        f"{now.helper} claim {now.change} TASK PATH...",
        [f"files {id}" for id in ids],
    )


def _batch(now: Situation, first: str, files: dict[str, list[str]], blocked: list[str]) -> list[Box]:
    """A one-at-a-time task takes the rest of its section with it."""
    batch = now.plan.tasks[first].batch
    ids = (
        [first] if batch is None else [id for id in now.plan.needs if id in files and now.plan.tasks[id].batch == batch]
    )
    end = next((index for index, id in enumerate(ids) if id in blocked), len(ids))
    return [now.plan.tasks[id] for id in ids[:end]]


def _holds_tests_and_code(now: Situation, files: Sequence[str]) -> bool:
    return len({owns(now.config.test_files, file) for file in files if not is_manifest(file)}) == 2


def _open_wave(now: Situation, batches: list[list[Box]], files: dict[str, list[str]]) -> Step:
    units = [
        Unit(
            id=tasks[0].id,
            tasks=[task.id for task in tasks],
            terms=[terms(now.plan, task.id) for task in tasks],
            files=list(dict.fromkeys(file for task in tasks for file in files[task.id])),
            open_ended=not all(files[task.id] for task in tasks),
            test_first=[task.verify for task in tasks if task.verify and _holds_tests_and_code(now, files[task.id])],
        )
        for tasks in batches
    ]
    named = [file for unit in units for file in (*unit.files, *now.state.task(unit.id).claimed)]
    dirty = uncommitted(now, named)
    if edits := unincluded(now, dirty, named_by(now, named, dirty)):
        return questions.users_edits(edits)

    rests_on = now.plan.ticked_with([id for unit in units for id in unit.tasks])
    verify = [(ids, command) for id, ids in rests_on.items() if (command := now.plan.by_id[id].verify)]
    jobs = [
        Job("", "worker", "apply", unit.tasks, unit.id, category=next((t.category for t in tasks if t.category), None))
        for unit, tasks in zip(units, batches, strict=True)
    ]
    number = now.state.waves[-1]["wave"] + 1 if now.state.waves else 1
    return Dispatch(
        event(
            "dispatched",
            jobs=gates.numbered(now.state, jobs),
            wave=closing.wave_values(now, number, verify),
            units=[asdict(unit) for unit in units],
        )
    )
