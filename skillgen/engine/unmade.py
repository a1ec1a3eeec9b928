"""Work that is reported done, although its files say otherwise."""

import posixpath
import re

from skillgen.engine.situation import Situation
from skillgen.engine.steps import some
from skillgen.engine.units import Unit
from skillgen.plan.model import Box
from skillgen.plan.paths import is_file, is_named_by, paths_in_title


def why_not_done(now: Situation, unit: Unit) -> str:
    """Where no command can show that the work was done, its files must."""
    tasks = [now.plan.tasks[id] for id in unit.to_tick]
    departures = "\n".join(unit.report.departures if unit.report else ())
    for task in tasks:
        listed = _missing_files(now, unit, task)
        if listed and not unit.work.paths:
            return f"reported done, but {some(listed)} was never made"
        if _names(departures, task.id):
            continue
        missing = _missing_from_title(now, task) if task.verify else [*listed, *_missing_from_title(now, task)]
        unexcused = [path for path in dict.fromkeys(missing) if not _names(departures, _last_part(path))]
        if unexcused:
            return f"reported done, but {some(unexcused)} was never made, and no --departure names it or {task.id}"
    return "" if unit.work.paths else _why_no_change_is_wrong(unit, tasks, departures)


def _why_no_change_is_wrong(unit: Unit, tasks: list[Box], departures: str) -> str:
    if departures and len(tasks) == 1:  # It can be about no other task.
        return ""
    unexcused = [task.id for task in tasks if (unit.files or not task.verify) and not _names(departures, task.id)]
    if not unexcused:
        return ""
    problem = "reported done, but no file that it names or claimed has changed"
    return f"{problem}, and no --departure says why for {some(unexcused)}"


def _missing_files(now: Situation, unit: Unit, task: Box) -> list[str]:
    held = {path for each in now.state.held for path in each.work.edits}
    untouched = [file for file in task.files if is_file(file) and file not in unit.work.paths and file not in held]
    return [file for file, entry in now.repository.at_tip(untouched).items() if not entry]


def _missing_from_title(now: Situation, task: Box) -> list[str]:
    """The paths in a task's title that exist neither before nor after the work."""
    missing = []
    for name in paths_in_title(task.title):
        in_work = (path for unit in now.state.units.values() for path in unit.work.paths)
        if not any(is_named_by(path, name) for path in in_work) and not now.repository.has_path(name):
            missing.append(name)
    return missing


def _last_part(path: str) -> str:
    return posixpath.basename(path.rstrip("/"))


def _names(text: str, word: str) -> bool:
    return bool(re.search(rf"(?ai)(?<![\w.-]){re.escape(word)}(?![\w~-]|\.\w)", text))
