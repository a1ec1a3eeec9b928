"""An open wave whose jobs have all reported: check it, find who is to blame, review it, commit it."""

from skillgen.files import digest
from skillgen.plan.paths import is_file
from skillgen.rules import ROLES, Tier
from skillgen.run.core import gates, questions
from skillgen.run.core.checks import describe, judge
from skillgen.run.core.ownership import attribute, change_folder, on_disk, to_commit, uncommitted, unincluded
from skillgen.run.core.progress import mark
from skillgen.run.core.state import Event, Job, Unit, Wave, event
from skillgen.run.core.steps import HOOK, Append, Commit, Dispatch, Move, Option, Run, Situation, Step, some

_MOST_REWRITES = 3
_FREE = ("deferred", "replanned", "spec-problem", "needs-user")  # Outcomes that cost no attempt.


def settle(now: Situation, wave: Wave, tier: Tier) -> Step:
    if step := _disturbance(now, wave):
        return step
    units = on_disk(wave)
    work, strays = attribute(now, wave)
    paths = {unit.id: to_commit(now, unit, work[unit.id]) for unit in units}
    for unit in units:
        if why := unit.dismissed or _replanned(now, unit) or _not_done(now, unit, paths[unit.id]):
            return _set_aside(now, wave, unit, work[unit.id], *why)
    shelved = [unit for unit in wave.units.values() if unit.shelf]
    if shelved and not wave.probe:
        return _unshelve(shelved[0], "")
    if noted := [unit for unit in units if unit.rework and not shelved]:
        return _rework(now, noted)
    if not units:
        if not wave.number:  # A tester may leave new files about, but no judge should change ours.
            changes = now.checkout.diff(wave.tree, now.checkout.tree)
            strays = {path: content for path, content in strays.items() if changes[path].old}
        return questions.strays(wave, strays, []) if strays else Append([event("closed")])

    tasks = [id for unit in units for id in unit.tasks if id not in unit.parked]
    tick = list(now.plan.ticked_with(tasks))
    verify = [(ids, command) for ids, command in wave.verify if set(ids) <= set(tasks)]
    commands = [command for _, command in verify]
    advisory = [command for command in now.state.advisory if command not in commands]
    due, failure = judge(now, [*commands, *wave.checks], advisory)
    restless = wave.rewrites > _MOST_REWRITES
    if due and not restless:
        return Run(due)
    # Strays are asked about after the commands, which show which of them are only their own by-products.
    if strays:
        return questions.strays(wave, strays, units)
    files = sorted({*change_folder(now), *(path for each in paths.values() for path in each)})
    if not failure and not restless:
        if edits := unincluded(now, uncommitted(now, wave), files):
            return questions.users_edits(edits)
        due, failure = judge(now, [f"{HOOK} {digest(files, len(now.state.shared))}"] * now.checkout.hooked)
        if due:
            return Run(due, files, tick)
    if failure or restless:
        return _blame(now, wave, work, failure, verify)
    if shelved:
        return _unshelve(shelved[0], shelved[0].id)
    return _review(now, tier, units, paths) or _commit(now, wave, tasks, tick, files, verify)


def _disturbance(now: Situation, wave: Wave) -> Step | None:
    if wave.undo:
        return Move(wave.undo, wave.tree, "undone", [event("rebased", wave={"undo": []})])
    if (now.checkout.head, now.checkout.branch) != (wave.head, wave.branch):
        return questions.moved(now, wave)
    ticked = [box.id for box in now.plan.boxes if box.done]
    if (now.words, set(ticked)) != (wave.words, set(wave.ticked)):
        return questions.plan_edited(now, wave, ticked)
    return None


def _replanned(now: Situation, unit: Unit) -> tuple[str, str] | None:
    if [task.title for id in unit.tasks if (task := now.plan.tasks.get(id))] != unit.titles:
        return "replanned", "the task was reworded or removed during the wave"
    return None


def _not_done(now: Situation, unit: Unit, paths: list[str]) -> tuple[str, str] | None:
    """Where no command can show that the work was done, its files must."""
    report = now.state.jobs[unit.job].report or {}
    tasks = [now.plan.tasks[id] for id in unit.tasks if id not in unit.parked]
    for task in tasks:
        missing = [file for file in task.files if is_file(file) and file not in paths and not now.checkout.exists(file)]
        if missing and (not paths or not (task.verify or report["departures"])):
            return "unmade", f"reported done, but {some(missing)} was never made"
    if not paths and not all(task.verify for task in tasks) and not report["departures"]:
        return "unmade", "reported done, but no file changed and no --departure says why"
    return None


def _set_aside(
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
    )
    return Move(paths, wave.tree, unit.job, [failed])


def _blame(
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
        return _set_aside(now, wave, guilty, work[guilty.id], "failed", reason, failure["log"] if failure else "")
    suspects = {id for ids, command in verify if failure and command == failure["command"] for id in ids}
    first = next((unit for unit in units if suspects.intersection(unit.tasks)), units[0])
    rest = {id: paths for id, paths in work.items() if id != first.id}
    shelved = event("shelved", units=rest, tree=now.checkout.tree, probe=first.id)
    return Move([path for paths in rest.values() for path in paths], wave.tree, "", [shelved])


def _unshelve(unit: Unit, probe: str) -> Move:
    tree, paths = unit.shelf or ("", [])
    return Move(paths, tree, "", [event("shelved", units={unit.id: None}, tree=tree, probe=probe)])


def _rework(now: Situation, units: list[Unit]) -> Dispatch:
    jobs = [
        Job("", "worker", "apply", unit.tasks, unit.id, category=now.state.jobs[unit.job].category) for unit in units
    ]
    return Dispatch(event("dispatched", jobs=gates.numbered(now.state, jobs)))


def _review(now: Situation, tier: Tier, units: list[Unit], paths: dict[str, list[str]]) -> Step | None:
    jobs, to_mend = [], {}
    for unit in units:
        if not any(now.plan.tasks[id].critical for id in unit.tasks):
            continue
        subject = digest(unit.titles, now.checkout.contents(paths[unit.id]))
        for role in gates.in_tier(tier, "spec-reviewer", "quality-reviewer"):
            key = f"{ROLES[role].gate}:{unit.tasks[0]}"
            match gates.standing(now.state, now.config, key, subject):
                case "ask":
                    dropped = event("dismissed", unit=unit.id, outcome="dropped", reason="it did not pass review")
                    drop = Option("drop", "Set the task aside as blocked, and go on with the rest", [dropped])
                    return gates.question(now.state, now.config, key, subject, drop)
                case "mend":
                    to_mend[unit.id] = unit
                case "judge":
                    diff = [now.checkout.head, now.checkout.tree, "--", *(paths[unit.id] or [now.plan_path])]
                    jobs.append(Job("", role, "apply", unit.tasks, unit.id, key, subject, diff))
    if to_mend:
        return _rework(now, list(to_mend.values()))
    return Dispatch(event("dispatched", jobs=gates.numbered(now.state, jobs))) if jobs else None


def _commit(
    now: Situation, wave: Wave, tasks: list[str], tick: list[str], files: list[str], verify: list[tuple[list[str], str]]
) -> Commit:
    results = now.state.results.get(now.checkout.tree, {})
    folder = set(change_folder(now))
    committed = event(
        "committed",
        what="wave",
        wave=wave.number,
        started=wave.at,
        base=wave.base,
        tasks=tasks,
        files=[path for path in files if path not in folder],
        verify={id: [command for ids, command in verify if id in ids] for id in tasks},
        checks=[command for command in wave.checks if not results[command][-1]["exit"]],
        covers=[name for id in tasks for name in now.plan.tasks[id].covers],
    )
    message = now.config.commits.wave.replace("{wave}", str(wave.number)).replace("{tasks}", ", ".join(tasks))
    return Commit(message, files, tick, committed)
