"""Once a change has no work in flight, what was kept for that work goes. It may hold a secret that was refused."""

from pathlib import Path

from skillgen.engine.events import Checked
from skillgen.engine.state import State
from skillgen.repo.change import Change
from skillgen.repo.store import Store
from skillgen.rooms.disk import remove

_CHECK_LOGS = "[0-9a-f]" * 8 + ".log"


def clear_up(change: Change, store: Store) -> None:
    state = change.state
    if state.units or state.pending("apply") or state.agreed or state.moving or state.stashing:
        return
    failures = [failure.run for task in state.tasks.values() for failure in task.failures if failure.run]
    _empty_store(store, {run.commit for run in failures if run.commit})
    for path in change.home.glob("dirty-*.json"):
        path.unlink()
    shown = {Path(run.log).name for run in (*failures, *_red_since_landing(state))}
    for log in change.desk.glob(_CHECK_LOGS):
        if log.name not in shown:
            log.unlink()


def _empty_store(store: Store, commits: set[str]) -> None:
    """But for the commits on which open tasks failed, which `reproduce` enters."""
    kept = commits - store.git.missing(commits, store.variables)
    pack = store.pack(f"{commit}^!" for commit in kept) if kept else b""
    remove(store.folder)
    if pack:
        store.create()
        store.git("unpack-objects", "-q", input=pack, env=store.variables)


def _red_since_landing(state: State) -> list[Checked]:
    """A question or a report may point at these."""
    landed = state.landings[-1].at if state.landings else 0
    latest = [runs[-1] for results in state.results.values() for runs in results.values()]
    return [run for run in latest if run.exit and run.at > landed]
