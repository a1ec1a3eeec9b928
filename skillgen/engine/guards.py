"""What must hold before anything else is decided: the branch, the documents and the ticks are as they were agreed."""

from collections.abc import Collection
from dataclasses import replace

from skillgen.engine.events import Agreed, Confirmed, Resolved, Reverting
from skillgen.engine.facts import Reopened
from skillgen.engine.progress import terms, unexplained_ticks
from skillgen.engine.situation import Situation
from skillgen.engine.steps import STOP, Append, Ask, Option, Revert, Step, some


def disturbance(now: Situation) -> Step | None:
    state = now.state
    if now.repository.undone:
        return Revert({}, sorted(now.plan.reopened_with(now.repository.undone)))
    if state.agreed and state.reverting:
        files = {path: state.agreed.files.get(path, "") for path in state.reverting.files}
        return Revert(files, state.reverting.boxes)
    if state.agreed and state.revised and (revised := _revised(now, state.agreed)):
        return Append([revised])
    if state.agreed and (question := _edited(now, state.agreed)):
        return question
    if unticked := [task.id for task in now.plan.open if task.id in state.ticks]:
        return Append([Reopened(unticked)])
    if reworded := _reworded(now):
        return Append([Reopened(reworded), Resolved(reworded)])
    return None


def _reworded(now: Situation) -> list[str]:
    """Open tasks that have the id of a deferred one, but not its words. They go to a worker."""
    deferred = [task.id for task in now.plan.open if task.id in now.state.deferred]
    return [id for id in deferred if now.state.deferred_as[id] not in ("", terms(now.plan, [id]))]


def agreement(now: Situation) -> Agreed:
    ticks = unexplained_ticks(now.state, now.plan)
    return Agreed(dict(now.repository.guarded), now.words, ticks, list(now.checks))


def _revised(now: Situation, agreed: Agreed) -> Agreed | None:
    """What the main agent wrote to take a note in is the user's own word, and so no edit to ask about."""
    if now.state.revised != now.repository.documents_digest or not _edited_files(now, agreed):
        return None
    files = {path: entry for path, entry in agreed.files.items() if not path.endswith(".md")}
    files |= {path: entry for path, entry in now.repository.guarded.items() if path.endswith(".md")}
    if (files, now.words) == (agreed.files, agreed.words):
        return None
    return replace(agreed, files=files, words=now.words)


def other_branch(now: Situation) -> Ask | None:
    here, theirs = now.repository.branch, now.state.branch
    if not theirs or here == theirs:
        return None
    move = Confirmed([], here, now.repository.tip)
    text = f"{now.name} was started on the branch {theirs}, and this is {here}. To go on there, stop and switch back."
    return Ask("branch", text, [Option("here", f"Go on here, from what {here} has", [move]), STOP], "stop")


def _edited(now: Situation, agreed: Agreed) -> Ask | None:
    paths = _edited_files(now, agreed)
    boxes = [id for id in unexplained_ticks(now.state, now.plan) if id not in agreed.ticks]
    if not paths and not boxes:
        return None
    ticked = [id for id in boxes if now.plan.tasks[id].done]
    untick = sorted(now.plan.reopened_with(ticked))
    accept = agreement(now)
    lines = [f"{some(paths)} changed while jobs were under way."] if paths else []
    if boxes:
        lines.append(f"The box of {some(boxes)} was changed by hand while jobs were under way.")
    options = [Option("keep", "Keep the edit, and check the work against it", [accept])]
    if ticked:
        by_checks = Agreed(accept.files, accept.words, [id for id in accept.ticks if id not in ticked], accept.checks)
        options = [
            Option(
                "keep", "Keep any other edit, but let the checks decide those boxes", [by_checks, Reverting([], untick)]
            ),
            Option("mine", "I ticked them: they count as done, unverified", [accept]),
        ]
    if paths:
        undo = Reverting(paths, sorted({*untick, *_reopened(now)}))
        options.append(Option("undo", "Put it back; the edit is saved in a stash", [undo]))
    return Ask("plan", " ".join(lines), [*options, STOP])


def _reopened(now: Situation) -> Collection[str]:
    """Boxes that a note has opened, which the plan as it was agreed would tick again."""
    return now.plan.reopened_with([task.id for task in now.plan.open if task.id in now.state.tick_landings])


def _edited_files(now: Situation, agreed: Agreed) -> list[str]:
    """A document that a task names is that task's to edit, unless it is the plan."""
    files = now.repository.guarded
    paths = [path for path in sorted({*files, *agreed.files}) if files.get(path) != agreed.files.get(path)]
    named = [file for unit in now.state.units.values() for file in unit.files]
    exempt = {now.layout.plan, now.layout.attributes, *now.layout.named(named, paths)} - {now.layout.config}
    plan = [now.layout.plan] if now.words != agreed.words else []
    return plan + [path for path in paths if path not in exempt]
