"""Reversing waves by a new commit."""

from skillgen.errors import SkillgenError
from skillgen.run.change import Change
from skillgen.run.core.ownership import attribute, change_folder, uncommitted
from skillgen.run.core.state import Event, event
from skillgen.run.core.steps import some
from skillgen.run.effects import recover, require_no_rival
from skillgen.run.git import GitError
from skillgen.run.moves import move, restore_command
from skillgen.run.rewrite import rewrite
from skillgen.run.situation import situation
from skillgen.run.transaction import TRAILER, Draft


def rollback(change: Change, keep: int | None) -> str:
    """Reverse the waves after wave `keep`; by default, only the open wave, or else the last one."""
    with change.lock():
        recover(change)
        if any(each["type"] == "committed" and each["what"] == "rollback" for each in change.journal.fresh):
            return "Finished the rollback that was interrupted."
        require_no_rival(change)
        now, checkout, state = situation(change), change.checkout, change.state
        if keep is None:
            keep = state.waves[-1]["wave"] - (not state.wave) if state.waves else 0
        waves = [wave for wave in state.waves if wave["wave"] > keep]
        if not waves and not state.wave:
            raise SkillgenError(f"no wave after Wave {keep} has been committed; see {change.command('status')}")
        changes = checkout.raw_diff(checkout.head, _reversed(change, waves))
        work = [path for paths in attribute(now, state.wave)[0].values() for path in paths] if state.wave else []
        dirty = (uncommitted(now, changes).keys() - work) | uncommitted(now, changes, state.wave).keys() & work
        if dirty := dirty & changes.keys():
            raise SkillgenError(f"you have uncommitted work in {some(sorted(dirty))}; commit or stash it first")
        if ignored := [path for path in checkout.untracked(list(changes)) if path not in work]:
            raise SkillgenError(f"the rollback would overwrite {some(ignored)}; move that away first")

        lines = []
        if state.wave:
            saved = move(change, work, state.wave.tree, "abandoned", [event("closed")])
            lines.append(
                "Abandoned the open wave." + (f" To get its changes back: {restore_command(saved)}" if saved else "")
            )
        if waves:
            tasks = list(dict.fromkeys(id for wave in waves for id in wave["tasks"]))
            draft = Draft(change_folder(now), untick=sorted(now.plan.reopened_with(tasks)))
            what = f"roll back Wave {', '.join(str(wave['wave']) for wave in waves)} ({some(tasks, 64)})"
            committed = event("committed", what="rollback", wave=keep, tasks=tasks)
            rewrite(change, {path: each.new for path, each in changes.items()}, draft, what, committed)
            lines.append(f"Rolled back and reopened {some(tasks)}.")
    return "\n".join([*lines, f"To go on: {change.again()}"])


def _reversed(change: Change, waves: list[Event]) -> str:
    """HEAD's tree without these waves. What the user has committed since is kept."""
    git, checkout = change.git, change.checkout
    index = checkout.index_of(checkout.head)
    for wave in reversed(waves):
        found = git("rev-list", "-1", f"--grep={TRAILER}: {wave['id']}", "HEAD")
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
