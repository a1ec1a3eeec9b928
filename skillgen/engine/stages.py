"""What each stage of a unit needs next.

working -> reported -> queued -> landed
                         |  \\-> held, until later work makes it pass
                         \\-> failed -> working again, or set aside
"""

from collections.abc import Collection

from skillgen.engine import questions, reviews
from skillgen.engine.checking import held_before
from skillgen.engine.events import Dropped
from skillgen.engine.failing import failed, ignored_hint
from skillgen.engine.progress import is_blocked
from skillgen.engine.secrets import is_secret_file
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Append, Capture, LayOut, Rebase, SetAside, Step
from skillgen.engine.units import Unit
from skillgen.engine.unmade import why_not_done
from skillgen.engine.work import Entry


def step_of(now: Situation, unit: Unit) -> Step | None:
    """None if it is waiting: for its worker, for the queue or for a retry."""
    if is_overtaken(now, unit):
        return overtaken(unit)
    match unit.stage:
        case "working":
            return None
        case "reported":
            return reported(now)
        case "queued":
            return queued(now, unit)
        case "failed":
            return failed_work(now, unit)


def is_overtaken(now: Situation, unit: Unit) -> bool:
    return any(id not in now.plan.tasks or now.plan.tasks[id].done for id in unit.tasks)


def is_called_off(now: Situation, unit: Unit) -> bool:
    """Unlike an edit by hand, these need no question: a task that a note removed, and a tick with its record line."""
    if now.is_as_noted and any(id not in now.plan.tasks for id in unit.tasks):
        return True
    return any(id in now.state.ticks and id in now.plan.ticked for id in unit.tasks)


def overtaken(unit: Unit) -> Step:
    """Someone else has ticked or removed its task. What is on the disk may be theirs by now, and stays."""
    if unit.on_disk or not unit.work.edits:
        return Append([Dropped(unit.id)])
    return SetAside(unit.id, "was ticked or removed meanwhile")


def reported(now: Situation) -> Step:
    return Capture([unit.id for unit in now.state.units.values() if unit.stage == "reported"])


def queued(now: Situation, unit: Unit) -> Step | None:
    if unit.ending:
        return Append([failed(now, unit, *unit.ending)])
    if unit.terms != now.asked_of(unit.tasks):
        return Append([failed(now, unit, "replanned", "the task or its requirements changed while it was under way")])
    if step := _rebase(now, unit):
        return step
    if secrets := _secrets(now, unit):
        return questions.secrets(unit, secrets)
    if reason := why_not_done(now, unit):
        return Append([failed(now, unit, "unmade", reason + ignored_hint(now, unit))])
    if changed := changed_meanwhile(now, unit):
        return questions.changed(unit, changed)
    if unit.held and not unit.on_disk and not now.in_rooms:
        return LayOut(unit.id)
    return reviews.review(now, unit) if unit.idle is not None else None


def failed_work(now: Situation, unit: Unit) -> Step | None:
    if unit.failure and unit.failure.outcome == "needs-user":
        return SetAside(unit.id, "needs a person")
    if any(is_blocked(now.state, now.config, now.plan.tasks[id]) for id in unit.tasks):
        return SetAside(unit.id, "is blocked")
    if unit.on_disk:
        return None
    step = _rebase(now, unit)
    if step or now.in_rooms:
        return step
    if changed := changed_meanwhile(now, unit):
        return questions.changed(unit, changed)
    return LayOut(unit.id)


def ground_of(now: Situation, unit: Unit, paths: Collection[str]) -> dict[str, Entry]:
    """What a unit's paths hold without it: the tip's files, under any held work that its worker saw."""
    ground = dict(now.repository.at_tip(paths))
    for earlier in held_before(now, unit):
        ground |= {path: entry for path, entry in earlier.work.done.items() if path in ground}
    return ground


def _rebase(now: Situation, unit: Unit) -> Step | None:
    ground = ground_of(now, unit, unit.work.edits)
    if any(edit.old != ground[path] for path, edit in unit.work.edits.items()):
        return Rebase(unit.id, ground)
    return None


def new_secrets(unit: Unit) -> list[str]:
    return [path for path, edit in unit.work.edits.items() if edit.new and not edit.old and is_secret_file(path)]


def _secrets(now: Situation, unit: Unit) -> list[str]:
    planned = [file for id in unit.tasks for file in now.plan.tasks[id].files]
    return [path for path in new_secrets(unit) if path not in planned and path not in unit.cleared]


def changed_meanwhile(now: Situation, unit: Unit) -> list[str]:
    """Those of a unit's paths that hold something in the checkout which a landing would overwrite."""
    uncommitted = now.repository.uncommitted(unit.work.edits)
    at_tip = now.repository.at_tip(unit.work.edits)
    changed = []
    for path, edit in unit.work.edits.items():
        if not unit.on_disk and path not in uncommitted:  # What chat once left there has been committed or stashed.
            continue
        as_left = now.state.on_disk.get(path)
        is_as_left = uncommitted[path] == as_left if path in uncommitted else as_left in (None, at_tip[path])
        if not is_as_left and uncommitted.get(path) != edit.new and path not in unit.kept:
            changed.append(path)
    return changed
