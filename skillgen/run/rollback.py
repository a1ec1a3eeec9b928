"""Reversing waves by a new commit."""

from collections.abc import Callable, Iterator
from functools import cache

from skillgen.errors import SkillgenError
from skillgen.repo.git import GitError
from skillgen.run.change import Change
from skillgen.run.checkout import TRAILER
from skillgen.run.core.ownership import attribute, change_folder, rebased, uncommitted
from skillgen.run.core.state import Event, Wave, edit_plan, event
from skillgen.run.core.steps import Situation, some
from skillgen.run.core.wave import withdrawal
from skillgen.run.effects import perform, recover, require_no_rival
from skillgen.run.moves import move, restore_command
from skillgen.run.rewrite import rewrite
from skillgen.run.situation import situation
from skillgen.run.transaction import Draft


def rollback(change: Change, keep: int | None) -> str:
    """Reverse the waves after wave `keep`; by default, only the open wave, or else the last one."""
    with change.lock():
        recover(change)
        finished = any(each["type"] == "committed" and each["what"] == "rollback" for each in change.journal.fresh)
        if finished or (change.state.abandoned and keep is None):
            return "\n".join(["Finished the rollback that was interrupted.", *_tell_abandoned(change)])
        require_no_rival(change)
        checkout, state = change.checkout, change.state
        now = situation(change)
        if state.wave and state.wave.head != checkout.head:  # What has been committed since stays.
            change.journal.append(*rebased(now, state.wave))
            recover(change)
        commit_of = cache(checkout.commit_of)  # Each call searches the history.
        standing = _standing(now, commit_of)
        if keep is None:
            keep = standing[-1]["wave"] - (not state.wave) if standing else 0
        waves = [wave for wave in standing if wave["wave"] > keep]
        if not waves and not state.wave:
            raise SkillgenError(f"no wave after Wave {keep} has been committed; see {change.command('status')}")
        changes = checkout.raw_diff(checkout.head, _reversed(change, waves, commit_of))
        contents = {path: each.new for path, each in changes.items()}
        tasks = list(dict.fromkeys(id for wave in waves for id in _present_ids(change, wave, commit_of(wave["id"]))))
        work = [path for paths in attribute(now, state.wave)[0].values() for path in paths] if state.wave else []
        dirty = (uncommitted(now, changes).keys() - work) | uncommitted(now, changes, state.wave).keys() & work
        if dirty := dirty & changes.keys():
            raise SkillgenError(f"you have uncommitted work in {some(sorted(dirty))}; commit or stash it first")
        displaced = checkout.raw_diff(checkout.tree, checkout.with_contents(checkout.tree, contents)).keys() - changes
        if others := sorted({*checkout.untracked(list(changes)), *displaced}.difference(work)):
            raise SkillgenError(f"the rollback would overwrite {some(others)}; move that away first")

        lines = []
        if state.wave:
            _abandon(change, state.wave, work)
        if waves:
            draft = Draft(change_folder(now), untick=sorted(change.plan.reopened_with(tasks)))
            what = f"roll back Wave {', '.join(str(wave['wave']) for wave in waves)} ({some(tasks, 64)})"
            covers = [name for wave in state.waves if wave["wave"] > keep for name in wave["covers"]]
            committed = event("committed", what="rollback", wave=keep, tasks=tasks, covers=covers)
            rewrite(change, contents, draft, what, committed)
            lines.append(f"Rolled back and reopened {some(tasks)}.")
        return "\n".join([*_tell_abandoned(change), *lines, f"To go on: {change.again()}"])


def _standing(now: Situation, commit_of: Callable[[str], str]) -> list[Event]:
    """The waves that the user has not taken off this branch: a tick of each is left, or its commit is."""
    ticked = set(now.plan.ticked)
    return [
        wave
        for wave in now.state.waves
        if any(now.state.task(id).commit is wave and id in ticked for id in wave["tasks"]) or commit_of(wave["id"])
    ]


def _abandon(change: Change, wave: Wave, work: list[str]) -> None:
    """A tick made during the wave goes with it, unless a wave's commit made it, or the user's did for another task."""
    checkout, plan = change.checkout, change.plan
    passed = plan.ticked_with([id for id in plan.tasks if change.state.task(id).commit])
    ticks = set(plan.ticked).difference(wave.ticked, passed)
    if change.plan_path not in checkout.raw_diff(wave.tree, checkout.tree):
        ticks &= plan.reopened_with([id for unit in wave.units.values() for id in unit.tasks])
    events = [event("closed"), event("abandoned", saved="", ticks=sorted(ticks)), edit_plan(untick=sorted(ticks))]
    move(change, work, wave.tree, "abandoned", events)
    recover(change)
    if step := withdrawal(situation(change), wave):
        perform(change, step)


def _tell_abandoned(change: Change) -> Iterator[str]:
    """Until this is said, running the command again repeats it, and reverses no further wave."""
    if abandoned := change.state.abandoned:
        saved = abandoned["saved"]
        yield "Abandoned the open wave." + (f" To get its changes back: {restore_command(saved)}" if saved else "")
        if abandoned["ticks"]:
            yield f"Unticked {some(abandoned['ticks'])}, which no check had passed."
        change.journal.append(event("told"))


def _present_ids(change: Change, wave: Event, commit: str) -> Iterator[str]:
    """A wave's tasks in today's plan, where they may have been renumbered or reworded."""
    now = change.plan
    then = change.plan_at(commit) or now
    titled = {task.title: task.id for task in now.tasks.values()}
    for id in wave["tasks"]:
        title = then.by_id[id].title if id in then.by_id else None
        kept = id in now.by_id and now.by_id[id].title == title
        if not kept and title in titled:
            yield titled[title]
        elif id in now.by_id:
            yield id
        else:
            raise SkillgenError(f"{id} of Wave {wave['wave']} is no longer in the plan; put its line back first")


def _reversed(change: Change, waves: list[Event], commit_of: Callable[[str], str]) -> str:
    """HEAD's tree without these waves. What the user has committed since is kept."""
    git, checkout = change.git, change.checkout
    index = checkout.index_of(checkout.head)
    for wave in reversed(waves):
        found = commit_of(wave["id"])
        if not found or git("cat-file", "commit", found).count(TRAILER) > 1:
            raise SkillgenError(f"Wave {wave['wave']} has no commit of its own on this branch; revert it by hand")
        files = set(wave["files"])
        parent = git("rev-parse", f"{found}~")
        before = wave["base"] if parent == wave["parent"] else parent  # An agent may have committed part of the wave.
        undone = {path: each.old for path, each in checkout.raw_diff(before, found).items() if path in files}
        patch = git.raw("diff-tree", "-p", "--binary", "--full-index", found, checkout.with_contents(found, undone))
        try:
            git("apply", "--cached", "--3way", "--allow-empty", "--whitespace=nowarn", input=patch, index=index)
        except GitError:
            raise SkillgenError(
                f"later commits changed the same lines as Wave {wave['wave']}; nothing was changed. "
                f"Revert it by hand, with `git revert {found[:10]}`"
            ) from None
    return git("write-tree", index=index)
