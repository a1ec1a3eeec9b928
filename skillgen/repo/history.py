"""A change's own commits, after a rebase, a merge or a squash too."""

from skillgen.files import quoted
from skillgen.repo.change import Change

_MOST_PATHS = 100


def own_commits(change: Change) -> list[str]:
    """Those that brought a wave's line into the record, and those in which its workers committed; oldest first."""
    git, waves = change.git, change.state.waves
    if not waves:
        return []
    tip = f"refs/heads/{change.branch}" if change.branch else "HEAD"
    lines = "|".join(wave.id for wave in waves if wave.id.isalnum())
    search = ("log", "--reverse", "--no-merges", "--no-show-signature", "--format=%h", "--no-patch", "--pickaxe-regex")
    landings = git(
        "--literal-pathspecs", *search, f"-S{lines}", tip, "--", git.in_repository(change.layout.record)
    ).split()
    adopted = [commit for wave in waves for commit in wave.commits if commit.isalnum()]
    return [commit[:12] for commit in adopted if git("merge-base", commit, tip, check=False) == commit] + landings


def own_diff(change: Change) -> str:
    """A command that shows what the change has landed, and nothing of others' commits."""
    commits = own_commits(change)
    if not commits:
        return ""
    paths = sorted({path for wave in change.state.waves for path in wave.files})
    if len(paths) > _MOST_PATHS or not paths:
        paths = [f":!{pattern}" for pattern in change.layout.own]
    return " ".join(["git show --format=%s", *commits, "--", *map(quoted, paths)])
