"""Reversing waves by a new commit."""

from skillgen.errors import SkillgenError
from skillgen.run.change import Change
from skillgen.run.core.ownership import change_folder
from skillgen.run.core.state import Event, event
from skillgen.run.core.steps import some
from skillgen.run.effects import recover
from skillgen.run.git import GitError
from skillgen.run.rewrite import require_no_wave, rewrite
from skillgen.run.situation import situation
from skillgen.run.transaction import TRAILER, Draft


def rollback(change: Change, keep: int | None) -> str:
    """Reverse the waves after wave `keep`; by default, the last one."""
    with change.lock():
        recover(change)
        if any(each["type"] == "committed" and each["what"] == "rollback" for each in change.journal.fresh):
            return "Finished the rollback that was interrupted."
        require_no_wave(change)
        now, checkout = situation(change), change.checkout
        numbers = [wave["wave"] for wave in change.state.waves]
        keep = max(numbers, default=1) - 1 if keep is None else keep
        waves = [wave for wave in change.state.waves if wave["wave"] > keep]
        if not waves:
            raise SkillgenError(f"no wave after Wave {keep} has been committed; see {change.command('status')}")
        changes = checkout.raw_diff(checkout.head, _reversed(change, waves))
        if dirty := sorted(changes.keys() & {*checkout.raw_diff(checkout.head, checkout.tree), *checkout.staged}):
            raise SkillgenError(f"you have uncommitted work in {some(dirty)}; commit or stash it first")
        if ignored := [path for path, each in changes.items() if not each.old and checkout.exists(path)]:
            raise SkillgenError(f"the rollback would overwrite {some(ignored)}; move that away first")
        tasks = list(dict.fromkeys(id for wave in waves for id in wave["tasks"]))
        draft = Draft(change_folder(now), untick=sorted(now.plan.reopened_with(tasks)))
        what = f"roll back Wave {', '.join(str(wave['wave']) for wave in waves)} ({', '.join(tasks)})"
        committed = event("committed", what="rollback", wave=keep, tasks=tasks)
        rewrite(change, {path: each.new for path, each in changes.items()}, draft, what, committed)
    return f"Rolled back and reopened {some(tasks)}. To redo them: {change.command('next')}"


def _reversed(change: Change, waves: list[Event]) -> str:
    """HEAD's tree without these waves. What the user has committed since is kept."""
    git, checkout = change.git, change.checkout
    index = checkout.index_of(checkout.head)
    for wave in reversed(waves):
        found = git("rev-list", "-1", f"--grep={TRAILER}: {wave['id']}", "HEAD")
        if not found or git("cat-file", "commit", found).count(TRAILER) > 1:
            raise SkillgenError(f"Wave {wave['wave']} has no commit of its own on this branch; revert it by hand")
        files = set(wave["files"])
        undone = {path: each.old for path, each in checkout.raw_diff(f"{found}~", found).items() if path in files}
        patch = git.raw("diff-tree", "-p", "--binary", "--full-index", found, checkout.with_contents(found, undone))
        try:
            git("apply", "--cached", "--3way", "--allow-empty", "--whitespace=nowarn", input=patch, index=index)
        except GitError:
            raise SkillgenError(
                f"later commits changed the same lines as Wave {wave['wave']}; nothing was changed. "
                f"Revert it by hand, with `git revert {found[:10]}`"
            ) from None
    return git("write-tree", index=index)
