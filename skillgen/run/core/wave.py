"""An open wave whose jobs have all reported: what is due next on its way to a commit."""

from posixpath import splitext

from skillgen.files import digest
from skillgen.plan.paths import is_file, owns
from skillgen.rules import Tier
from skillgen.run.core import blame, questions, reviews
from skillgen.run.core.checks import judge
from skillgen.run.core.ownership import attribute, change_folder, on_disk, to_commit, uncommitted, unincluded, withdrawn
from skillgen.run.core.progress import terms, untick
from skillgen.run.core.state import Unit, Wave, edit_plan, event
from skillgen.run.core.steps import HOOK, Append, Commit, Move, Run, Situation, Step, some

_MOST_REWRITES = 3


def settle(now: Situation, wave: Wave, tier: Tier) -> Step:
    if step := _disturbance(now, wave):
        return step
    if not wave.committed and (undone := now.reset_away()):
        return reopen(now, undone)
    units = on_disk(wave)
    work, strays = attribute(now, wave)
    paths = {unit.id: to_commit(now, unit, work[unit.id]) for unit in units}
    for unit in units:
        if not unit.dismissed and (ignored := _ignored_work(now, wave, unit, paths[unit.id])):
            return questions.ignored(ignored)
        if why := unit.dismissed or _replanned(now, unit) or _not_done(now, unit, paths[unit.id]):
            return blame.set_aside(now, wave, unit, work[unit.id], *why)
    shelved = [unit for unit in wave.units.values() if unit.shelf]
    if shelved and not wave.probe:
        return blame.unshelve(wave, shelved[0], probe=False)
    if noted := [unit for unit in units if unit.rework and not shelved]:
        return reviews.rework(now, noted)
    if not units:
        if not wave.number:  # A tester may leave new files about, but no judge should change ours.
            strays = [path for path in strays if now.checkout.diff(wave.tree, now.checkout.tree)[path].old]
        return questions.strays(wave, strays, []) if strays else withdrawal(now, wave) or Append([event("closed")])

    tasks = [id for unit in units for id in unit.tasks if id not in unit.parked]
    rests_on, verify = now.plan.ticked_with(tasks), wave.verify_for(tasks)
    tick, commands = list(rests_on), [command for _, command in verify]
    for box, ids in rests_on.items():
        if now.plan.by_id[box].verify not in (None, *commands):
            unit = next(unit for unit in units if ids[0] in unit.tasks)
            reason = f"the plan was edited, so that it now has to pass the command of {box}"
            return blame.set_aside(now, wave, unit, work[unit.id], "replanned", reason)
    due, failure = judge(now, [*commands, *wave.checks], now.state.advisory.difference(commands))
    restless = wave.rewrites > _MOST_REWRITES
    if due and not restless:
        return Run(due)
    # Strays are asked about after the commands, which show which of them are only their own by-products.
    if strays:
        return questions.strays(wave, strays, units)
    files = sorted({*change_folder(now), *withdrawn(now, wave), *(path for each in paths.values() for path in each)})
    if not failure and not restless:
        for unit in units:
            if edits := unincluded(now, uncommitted(now, unit.files, wave), paths[unit.id]):
                return questions.edits_touched(unit, edits)
        due, failure = judge(now, [f"{HOOK} {digest(files, len(now.state.shared))}"] if now.checkout.hooked else [])
        if due:
            return Run(due, files, tick)
    if failure or restless:
        return blame.narrow(now, wave, work, failure, verify)
    if shelved:
        return blame.unshelve(wave, shelved[0], probe=True)
    return reviews.review(now, tier, units, paths) or _commit(now, wave, tasks, tick, files, verify)


def reopen(now: Situation, tasks: list[str]) -> Append:
    """The user undid these tasks' commit. The next would carry their ticks, and whatever was built on them."""
    events = [*untick(now.state, now.plan, tasks), event("reopened", tasks=tasks), event("uncommitted", tasks=tasks)]
    if wave := now.state.wave:
        reason = "the commit of an earlier wave was undone"
        events += [event("dismissed", unit=id, outcome="replanned", reason=reason) for id in wave.units]
    return Append(events)


def withdrawal(now: Situation, wave: Wave) -> Commit | None:
    """For a wave in which nothing passed."""
    if not (paths := withdrawn(now, wave)):
        return None
    message = now.config.commits.about("take back work that did not pass")
    return Commit(message, sorted({*paths, *change_folder(now)}), [], event("committed", what="withdrawal"))


def _ignored_work(now: Situation, wave: Wave, unit: Unit, paths: list[str]) -> list[str]:
    """Files of a unit that the checks would see and the commit would lack.

    In a folder that it owns, that is a new file of the same kind as its others; build output is of another kind.
    """
    kinds = {splitext(path)[1] for path in paths}
    named = now.checkout.untracked([file for file in unit.files if is_file(file) and file not in paths])
    new = now.checkout.untracked([file for file in unit.files if not is_file(file)], wave.at - 0.05)
    found = {*named, *(path for path in new if splitext(path)[1] in kinds or not kinds)}.difference(paths)
    known = now.checkout.diff(now.checkout.head, now.checkout.tree).keys() & now.state.residue.keys()
    return sorted(path for path in found - known if now.state.included.get(path) != questions.IGNORED)


def _disturbance(now: Situation, wave: Wave) -> Step | None:
    if wave.undo:
        # The snapshot's plan still has the ticks that a note has removed since.
        reopened = [edit_plan(untick=sorted(now.plan.by_id.keys() - wave.ticked))] if now.plan_path in wave.undo else []
        return Move(wave.undo, wave.tree, "undone", [event("rebased", wave={"undo": []}), *reopened])
    if (now.checkout.head, now.checkout.branch) != (wave.head, wave.branch):
        return questions.moved(now, wave)
    if nested := [path for path in now.checkout.nested if wave.units and path not in wave.nested]:
        return questions.nested(wave, nested)
    if (now.words, set(now.plan.ticked)) != (wave.words, set(wave.ticked)):
        return questions.plan_edited(now, wave, now.plan.ticked)
    return None


def _replanned(now: Situation, unit: Unit) -> tuple[str, str] | None:
    if [terms(now.plan, id) for id in unit.tasks] != unit.terms:
        return "replanned", "the task was changed or removed during the wave"
    return None


def _not_done(now: Situation, unit: Unit, paths: list[str]) -> tuple[str, str] | None:
    """Where no command can show that the work was done, its files must."""
    report = now.state.jobs[unit.job].report or {}
    tasks = [now.plan.tasks[id] for id in unit.tasks if id not in unit.parked]
    paths = paths or [
        path for path, what in now.state.included.items() if what == questions.IGNORED and owns(unit.files, path)
    ]
    for task in tasks:
        missing = [file for file in task.files if is_file(file) and file not in paths and not now.checkout.exists(file)]
        if missing and (not paths or not (task.verify or report["departures"])):
            return "unmade", f"reported done, but {some(missing)} was never made"
    if not paths and (unit.files or not all(task.verify for task in tasks)) and not report["departures"]:
        return "unmade", "reported done, but no file changed and no --departure says why"
    return None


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
        parent=wave.head,
        tasks=tasks,
        files=[path for path in files if path not in folder],
        verify={id: [command for ids, command in verify if id in ids] for id in tasks},
        checks=[command for command in wave.checks if not results[command][-1]["exit"]],
        covers=[name for id in tasks for name in now.plan.tasks[id].covers],
    )
    pattern = now.config.commits.wave or "feat({change}): complete Wave {wave} ({tasks})"
    message = pattern.replace("{wave}", str(wave.number)).replace("{tasks}", some(tasks, 64))
    return Commit(message, files, tick, committed)
