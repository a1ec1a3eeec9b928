"""Whose each change on the disk is."""

from collections.abc import Iterable, Mapping

from skillgen.plan.paths import owns, with_lock_files
from skillgen.run.core.state import Unit, Wave
from skillgen.run.core.steps import Difference, Situation


def on_disk(wave: Wave) -> list[Unit]:
    return [unit for unit in wave.units.values() if not unit.shelf]


def _guards(now: Situation, path: str) -> list[str]:
    return [guard for guard in (*now.own, "openspec/", now.config_path) if owns([guard], path)]


def _names(now: Situation, files: list[str], path: str) -> bool:
    """Specs and config belong to a task only if it points right at them, never by way of a broad pattern."""
    guards = _guards(now, path)
    return owns((each for each in with_lock_files(files) if not guards or owns(guards, each)), path)


def owner(now: Situation, units: Iterable[Unit], path: str) -> Unit | None:
    return next((u for u in units if (u.open_ended and not _guards(now, path)) or _names(now, u.files, path)), None)


def _without_ours(now: Situation, changes: Mapping[str, Difference], named: Iterable[str] = ()) -> dict[str, str]:
    named = set(with_lock_files(named))
    return {
        path: change.new
        for path, change in changes.items()
        if path not in (now.plan_path, now.record_path) and (now.state.residue.get(path) != change.new or path in named)
    }


def attribute(now: Situation, wave: Wave) -> tuple[dict[str, list[str]], dict[str, str]]:
    """What each unit has changed since the dispatch, and the content of each change that is nobody's."""
    units = on_disk(wave)
    work: dict[str, list[str]] = {unit.id: [] for unit in units}
    strays = {}
    named = [file for unit in units for file in unit.files]
    for path, content in _without_ours(now, now.checkout.diff(wave.tree, now.checkout.tree), named).items():
        if unit := owner(now, units, path):
            work[unit.id].append(path)
        elif content not in (wave.left.get(path), now.state.residue.get(path)):
            strays[path] = content
    return work, strays


def uncommitted(now: Situation, wave: Wave | None = None) -> dict[str, str]:
    """What differs from HEAD on disk or in the index, now or when `wave` was dispatched.

    The change folder and our residue are left out.
    """
    checkout = now.checkout
    head, tree, staged = (
        (wave.base, wave.tree, wave.staged) if wave else (checkout.head, checkout.tree, checkout.staged)
    )
    changes = dict.fromkeys(staged, "staged") | _without_ours(now, checkout.diff(head, tree))
    return {path: content for path, content in changes.items() if not owns(now.own, path)}


def unincluded(now: Situation, edits: Mapping[str, str], paths: Iterable[str]) -> dict[str, str]:
    """Those of `paths` that hold edits which the user has not offered to a task."""
    return {path: edits[path] for path in paths if path in edits and now.state.included.get(path) != edits[path]}


def named_by(now: Situation, files: list[str], paths: Iterable[str]) -> list[str]:
    return [path for path in paths if _names(now, files, path)]


def to_commit(now: Situation, unit: Unit, changed: list[str]) -> list[str]:
    """A unit's work, with all else in its files that the checks saw and HEAD lacks."""
    dirty = {*uncommitted(now), *set(unit.files).intersection(now.state.residue)}
    return sorted({*changed, *named_by(now, unit.files, dirty)})


def change_folder(now: Situation) -> list[str]:
    return [path for path in now.checkout.diff(now.checkout.head, now.checkout.tree) if owns(now.own, path)]
