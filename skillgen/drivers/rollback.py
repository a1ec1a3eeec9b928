"""Reversing waves by a new commit."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from skillgen.drivers import effects, landing, stashing
from skillgen.drivers.dispatching import require_no_rival
from skillgen.drivers.notices import notices
from skillgen.drivers.session import Session
from skillgen.engine import messages
from skillgen.engine.events import RollingBack
from skillgen.engine.facts import Landed, Reopened
from skillgen.engine.progress import unexplained_ticks
from skillgen.engine.steps import Land, Revert, some
from skillgen.engine.work import Entry
from skillgen.errors import SkillgenError
from skillgen.plan.reader import read
from skillgen.repo.change import Change
from skillgen.reports.viewing import viewed


def rollback(change: Change, keep: int | None) -> str:
    """Reverse the waves after wave `keep`; by default, only the open wave, or else the last one."""
    with change.driving(), closing(Session(change)) as session:
        effects.recover(session)
        require_no_rival(change)
        _require_its_branch(change)
        state = session.situation().state
        is_repeat = state.rolling_back is not None
        is_open = bool(state.units or state.pending("apply"))
        last = max((wave.wave for wave in state.waves), default=0)
        if keep is None:
            keep = state.rolling_back if state.rolling_back is not None else max(0, last - (not is_open))
        waves = [wave for wave in state.waves if wave.wave > keep]
        if not waves and not is_open and not is_repeat:
            raise SkillgenError(f"no wave after Wave {keep} has been committed; see {change.command('status')}")
        commits = [_commit_of(session, wave) for wave in waves]
        files = _reversed(session, waves, commits)
        tasks = list(
            dict.fromkeys(id for each in zip(waves, commits, strict=True) for id in _present_ids(session, *each))
        )
        _require_clean(session, files)

        session.append(RollingBack(keep))
        lines = ["Finished the rollback that was interrupted."] if is_repeat else []
        if is_open:
            _open_workers_ticks(session)
            stashing.close_wave(session, "was rolled back")
            lines += ["Abandoned the open wave.", *notices(change, session.events)]
        if waves:
            try:
                _land(session, waves, files, tasks, keep)
            except SkillgenError:
                if not (is_open or is_repeat or change.state.moving):
                    session.append(RollingBack(None))  # Nothing was done, so the next rollback has nothing to finish.
                raise
            lines.append(f"Rolled back and reopened {some(tasks)}.")
        session.append(RollingBack(None))
        return "\n".join([*lines, f"To go on: {change.as_before()}"])


def _require_its_branch(change: Change) -> None:
    """After `run --branch`, the checkout's last wave is not the one that `status` shows."""
    with viewed(str(change.plan_file)) as shown:
        if shown.branch:
            raise SkillgenError(f"the last waves of {change.name} are on the branch {shown.branch}; switch to it first")


def _open_workers_ticks(session: Session) -> None:
    """A worker may have ticked its own box meanwhile."""
    now = session.situation()
    if agreed := now.state.agreed:
        running = {id for unit in now.state.units.values() for id in unit.tasks}
        ticked = [id for id in unexplained_ticks(now.state, now.plan) if id in running and id not in agreed.ticks]
        if ticked and not session.change.branch:
            stashing.revert(session, Revert({}, sorted(now.plan.reopened_with(ticked))))


def _require_clean(session: Session, files: dict[str, Entry]) -> None:
    """Before anything is touched. What open work holds is about to be stashed."""
    now = session.situation()
    theirs = set(now.repository.uncommitted(files))
    for unit in now.state.units.values():
        if unit.on_disk:
            theirs -= set(now.layout.named(unit.files, theirs)) - now.repository.dirty_then(unit.dirty).keys()
    if theirs:
        raise SkillgenError(f"you have uncommitted work in {some(sorted(theirs))}; commit, stash or move it first")


def _land(session: Session, waves: Sequence[Landed], files: dict[str, Entry], tasks: list[str], keep: int) -> None:
    change = session.change
    numbers = ", ".join(str(wave.wave) for wave in waves)
    message = messages.about(change.config, change.name, f"roll back Wave {numbers} ({some(tasks, 64)})")
    reopened = list(dict.fromkeys([*tasks, *(tick.task for wave in waves for tick in wave.ticks)]))
    landed = Landed("rollback", keep, files=sorted(files), reverses=[wave.id for wave in waves])
    step = Land(message, landed, files, facts=[Reopened(reopened)])
    landing.land_at_once(session, step._replace(untick=sorted(change.plan.reopened_with(tasks))))


def _commit_of(session: Session, wave: Landed) -> str:
    git = session.change.git
    found = git("rev-list", "-1", f"--grep={landing.TRAILER}: {wave.id}", session.repository.tip)
    if not found or git("cat-file", "commit", found).count(landing.TRAILER) > 1:
        raise SkillgenError(f"Wave {wave.wave} has no commit of its own on this branch; revert it by hand")
    return found


def _reversed(session: Session, waves: Sequence[Landed], commits: Sequence[str]) -> dict[str, Entry]:
    """What takes these waves out of the tip. What the user has committed since is kept."""
    store = session.store
    tip = session.repository.at_tip({path for wave in waves for path in wave.files})
    files = dict(tip)
    for wave, commit in reversed(list(zip(waves, commits, strict=True))):
        before, after = store.entries(_start_of(session, wave, commit), wave.files), store.entries(commit, wave.files)
        for path in wave.files:
            files[path], fits = store.merge(path, after[path], files[path], before[path])
            if not fits:
                raise SkillgenError(
                    f"later commits changed the same lines as Wave {wave.wave}; nothing was changed. "
                    f"Revert it by hand, with `git revert {commit[:10]}`"
                )
    return {path: entry for path, entry in files.items() if entry != tip[path]}


def _start_of(session: Session, wave: Landed, commit: str) -> str:
    """A worker may have committed part of the wave itself."""
    own = [each for each in wave.commits[:1] if session.change.git("merge-base", each, commit, check=False) == each]
    return f"{own[0] if own else commit}~"


def _present_ids(session: Session, wave: Landed, commit: str) -> Iterator[str]:
    """A wave's tasks in today's plan, where they may have been renumbered or reworded."""
    change, path = session.change, session.change.layout.plan
    now = change.plan
    then = read(session.store.read(path, session.store.entries(commit, [path])[path]), change.project.depth).plan or now
    titled = {task.title: task.id for task in now.tasks.values()}
    for id in [tick.task for tick in wave.ticks]:
        title = then.by_id[id].title if id in then.by_id else None
        is_kept = id in now.by_id and now.by_id[id].title == title
        if not is_kept and title in titled:
            yield titled[title]
        elif id in now.by_id:
            yield id
        else:
            raise SkillgenError(f"{id} of Wave {wave.wave} is no longer in the plan; put its line back first")
