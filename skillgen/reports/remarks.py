"""What the user must know about a change, for as long as it is true."""

from collections.abc import Iterator

from skillgen.engine.revisions import outdated
from skillgen.engine.steps import some
from skillgen.plan.paths import owns
from skillgen.repo.change import Change
lazy from skillgen.repo import disk, writing


def remarks(change: Change) -> list[str]:
    return [*_revisions(change), *stashes(change), *_left_out(change), *_weak_checks(change)]


def _revisions(change: Change) -> Iterator[str]:
    if change.state.open_notes:
        yield "A note has yet to be put into the documents."
    for id, changes in outdated(change.state, change.plan, change.coverage()).items():
        yield f"Changed since the tick of {id}: {some(changes)}"
    for path in change.open_elsewhere():
        yield f"Tasks are open in {path}, which OpenSpec tracks too."


def stashes(change: Change) -> Iterator[str]:
    if not change.state.stashes:
        return
    listed = writing.stash_list(change.git)
    for stash in change.state.stashes:
        if stash.commit in listed:
            yield f'In the stash as "{stash.name}". To get it back: git stash apply {stash.commit[:12]}'


def _left_out(change: Change) -> Iterator[str]:
    state = change.state
    disowned = [*state.left_out, *(path for unit in state.units.values() for path in unit.disowned)]
    if disowned and not change.branch:
        taken = [file for unit in state.units.values() for file in unit.files]
        paths = [path for path in disk.dirty_paths(change.git) if owns(disowned, path) and not owns(taken, path)]
        if paths:
            yield f"Left alone, as no job owns it: {some(sorted(paths))}"
    present = sorted(path for path in state.ignored if (change.root / path).exists())
    if ignored := disk.ignored_paths(change.git, present, since=0):
        yield f"Written by a worker, but in no commit since git ignores it: {some(ignored)}"
    if state.never_landed:
        yield f"Changed by a hook or in a room, and left out of the commits: {some(sorted(state.never_landed))}"


def _weak_checks(change: Change) -> Iterator[str]:
    state = change.state
    for command in sorted(state.advisory):
        yield f"Advisory check, which does not block: {command}"
    for command in sorted(state.retired):
        yield f"Retired command: {command}"
    if state.probed and not state.probed.noticed:
        yield "The checks still passed when the sources were spoiled, so they are not looking at the room."
    if in_checkout := [id for id, tick in state.ticks.items() if tick.how == "checkout"]:
        yield f"Checked in the checkout, not on a clean copy of the commit: {some(in_checkout)}"
