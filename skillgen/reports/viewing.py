"""Opening a change in order to report on it, wherever its truth is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy from tempfile import TemporaryDirectory

from skillgen.repo.change import Change, active_or_archived
from skillgen.repo.lock import is_locked
lazy from skillgen.repo.store import Store
lazy from skillgen.repo.writing import export


@contextmanager
def viewed(argument: str) -> Iterator[Change]:
    """As the checkout has it; or as the branch of `run --branch` has it, until that is merged or deleted."""
    change = active_or_archived(argument)
    branch = _branch_of_run(change)
    if not branch:
        yield change
        return
    with TemporaryDirectory() as scratch:  # The run replaces its own copy of the documents at each landing.
        view = Path(scratch, "view")
        theirs = Change(str(change.plan_file), branch, view)
        tip = change.git.position(branch).tip
        is_ahead = bool(theirs.read_record(tip).lines.keys() - change.record.lines.keys())
        if is_ahead or is_locked(change.run_lock):
            store = Store(change.git, Path(scratch))
            export(store, store.under(tip, [*change.layout.own, "openspec"]), view)
            change = theirs
        yield change


def _branch_of_run(change: Change) -> str | None:
    branch = change.state.branch
    if not branch or not (change.home / "view").exists():  # Only `run --branch` makes that.
        return None
    listed = change.git("branch", "--list", "--format=%(HEAD)%(refname)", branch)
    return branch if listed and not listed.startswith("*") else None
