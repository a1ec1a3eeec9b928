"""`--branch`: a run that lands on a branch of its own, and leaves the user's checkout alone."""

from skillgen.engine import messages
from skillgen.engine.facts import Landed, Reopened
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Land, some
from skillgen.errors import SkillgenError
from skillgen.repo.change import Change
from skillgen.repo.disk import dirty_paths
from skillgen.repo.writing import require_only_checkout


def prepare_branch(change: Change, branch: str) -> Change:
    """The change as that branch has it. A missing branch is made from HEAD."""
    git, layout = change.git, change.layout
    ref = f"refs/heads/{branch}"
    if git("check-ref-format", "--branch", branch, check=False) != branch:
        raise SkillgenError(f"{branch} cannot name a branch; choose another name")
    if git("symbolic-ref", "--quiet", "HEAD", check=False) == ref:
        raise SkillgenError(f"{branch} is the branch of this checkout; leave out --branch to land on it")
    require_only_checkout(git, branch, allowed=0)
    edited = [path for path in dirty_paths(git, layout.own) if path.endswith(".md") or path == layout.plan]
    if edited:
        raise SkillgenError(f"--branch reads the plan from git, and {some(edited)} is not committed; commit it first")
    exists = bool(git("rev-parse", "--quiet", "--verify", ref, check=False))
    source = ref if exists else "HEAD"
    if not git("rev-parse", "--quiet", "--verify", f"{source}:{git.in_repository(layout.plan)}", check=False):
        raise SkillgenError(f"{branch if exists else 'HEAD'} has no {layout.plan}; commit the plan there first")
    if not exists:
        git("branch", "--no-track", branch, "HEAD")
    return Change(str(change.plan_file), branch)


def reopening(now: Situation) -> Land | None:
    """`note --task` unticks the checkout's plan, and so misses a box that is ticked only on the run's branch."""
    state = now.state
    noted_at = {id: note.at for note in state.notes for id in note.tasks}
    ticked = [id for id in noted_at if id in state.ticks and id in now.plan.tasks and now.plan.tasks[id].done]
    tasks = [id for id in ticked if state.tick_landings[id].at < noted_at[id]]
    if not tasks:
        return None
    message = messages.about(now.config, now.name, f"reopen {some(tasks)}, after a note")
    return Land(message, Landed("documents"), untick=sorted(now.plan.reopened_with(tasks)), facts=[Reopened(tasks)])
