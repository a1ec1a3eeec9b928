"""Whose each change on the disk is."""

from collections.abc import Iterable, Mapping
from itertools import accumulate

from skillgen.plan.paths import owns, with_lock_files
from skillgen.run.core.state import Event, Unit, Wave, event
from skillgen.run.core.steps import Difference, Situation, Workplace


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


def _changes(now: Workplace, old: str, new: str) -> dict[str, Difference]:
    """A file that git ignored at the dispatch stays the user's, whatever a worker does to .gitignore."""
    ignored = {path.rstrip("/") for path in now.state.wave.ignored} if now.state.wave else set()
    return {
        path: change
        for path, change in now.checkout.diff(old, new).items()
        if change.old or ignored.isdisjoint(accumulate(path.split("/"), "{}/{}".format))
    }


def only_untracked(now: Situation, path: str, change: Difference) -> bool:
    """A file that left git and is still on disk. No snapshot holds it, so it must never be moved."""
    return not change.new and now.checkout.is_file(path)


def attribute(now: Situation, wave: Wave) -> tuple[dict[str, list[str]], list[str]]:
    """What each unit has changed since the dispatch, and the changes that are nobody's."""
    units = on_disk(wave)
    work: dict[str, list[str]] = {unit.id: [] for unit in units}
    strays = []
    named = set(with_lock_files(file for unit in units for file in unit.files))
    for path, change in _changes(now, wave.tree, now.checkout.tree).items():
        if path in (now.plan_path, now.record_path) or (
            now.state.residue.get(path) == change.new and path not in named
        ):
            continue
        if unit := owner(now, units, path):
            work[unit.id].append(path)
        elif path not in wave.left and not only_untracked(now, path, change):
            strays.append(path)
    return work, strays


def uncommitted(now: Workplace, files: Iterable[str], wave: Wave | None = None) -> dict[str, str]:
    """What differs from HEAD on disk or in the index, now or when `wave` was dispatched.

    The change folder is left out, and so is what our commands created, unless `files` has its very name.
    """
    checkout, state = now.checkout, now.state
    head, tree, staged = (
        (wave.base, wave.tree, wave.staged) if wave else (checkout.head, checkout.tree, checkout.staged)
    )
    changes = dict.fromkeys(staged, "staged") | {path: each.new for path, each in _changes(now, head, tree).items()}
    ours = state.made - set(with_lock_files(files))
    return {
        path: content
        for path, content in changes.items()
        if not owns(now.own, path) and not (path in ours and state.residue.get(path) == content)
    }


def unincluded(now: Workplace, edits: Mapping[str, str], paths: Iterable[str]) -> dict[str, str]:
    """Those of `paths` that hold edits which the user has not offered to a task."""
    return {path: edits[path] for path in paths if path in edits and now.state.included.get(path) != edits[path]}


def named_by(now: Situation, files: list[str], paths: Iterable[str]) -> list[str]:
    return [path for path in paths if _names(now, files, path)]


def to_commit(now: Situation, unit: Unit, changed: list[str]) -> list[str]:
    """A unit's work, with all else in its files that the checks saw and HEAD lacks."""
    return sorted({*changed, *named_by(now, unit.files, uncommitted(now, unit.files))})


def rebased(now: Situation, wave: Wave) -> list[Event]:
    """Make the user's commits part of the wave's snapshot, except where they have uncommitted edits on top."""
    checkout = now.checkout
    dirty = checkout.diff(wave.head, wave.tree).keys() & checkout.diff(checkout.head, checkout.tree).keys()
    theirs = {path: each.new for path, each in checkout.diff(wave.head, checkout.head).items() if path not in dirty}
    tree = checkout.with_contents(wave.tree, theirs)
    staged = [path for path in wave.staged if path in checkout.staged]
    values = {"head": checkout.head, "branch": checkout.branch, "base": checkout.head, "tree": tree, "staged": staged}
    return [event("rebased", wave=values), event("began", what="keep", tree=tree)]


def withdrawn(now: Situation, wave: Wave) -> list[str]:
    """What an agent committed, and has since been taken off the disk."""
    checkout = now.checkout
    paths = checkout.diff(checkout.head, checkout.tree).keys() & wave.committed
    return sorted(paths - (checkout.diff(wave.tree, checkout.tree).keys() - {now.plan_path}))


def change_folder(now: Situation) -> list[str]:
    return [path for path in now.checkout.diff(now.checkout.head, now.checkout.tree) if owns(now.own, path)]


def leftovers(now: Situation) -> list[str]:
    """All that is ours and not yet committed."""
    changes = now.checkout.diff(now.checkout.head, now.checkout.tree)
    return change_folder(now) + [path for path in now.state.created if path in changes and not changes[path].old]
