"""All that changes the user's checkout, branch or stash. Git itself refuses to overwrite what we did not expect."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from skillgen.engine.work import Edit, Entry
from skillgen.errors import SkillgenError
from skillgen.files import fingerprint
from skillgen.repo.git import Git, GitError, Occupied, Position
from skillgen.repo.store import Store

_INDEX_IS_LOCKED, _OVERTAKEN = 75, 76
_LOCK_PATIENCE = (0.1, 0.3, 1.0, 2.0, 0)  # An editor may hold index.lock for a moment.

# One child does all of this under git's index lock, and outlives a killed helper. Otherwise the user's next commit,
# made from the old index, could revert the landing. As an alias it runs in git's own shell, on Windows too.
# The lock holds the new commit's id, by which `release_index` knows it.
_MOVE = f"""!trap '' PIPE HUP INT TERM
index="$SKILLGEN_INDEX" next="$SKILLGEN_NEXT" ref="$SKILLGEN_REF" old="$SKILLGEN_OLD" new="$SKILLGEN_NEW"
unwritten=
(set -C; : >"$index.lock") 2>/dev/null || exit {_INDEX_IS_LOCKED}
leave() {{ rm -f "$index.lock"; exit "$1"; }}
next_index() {{ GIT_INDEX_FILE="$next" git --literal-pathspecs "$@"; }}
write_files() {{
  GIT_INDEX_FILE="$SKILLGEN_FEW" GIT_OBJECT_DIRECTORY="$SKILLGEN_STORE" \\
    git -c core.splitIndex=false read-tree -m -u "$@" "$SKILLGEN_FROM" "$SKILLGEN_TO"
}}
echo "$new" >"$index.lock" || leave 1
test "$(git symbolic-ref -q HEAD) $(git rev-parse HEAD)" = "$ref $old" || leave {_OVERTAKEN}
cp -p "$index" "$next" || leave 1
next_index reset -q --no-refresh --pathspec-from-file="$SKILLGEN_PATHS" --pathspec-file-nul "$new" || leave 1
write_files --dry-run || leave 1
git update-ref -m "$SKILLGEN_REASON" "$ref" "$new" "$old" || leave 1
write_files || unwritten=1
next_index update-index -q --refresh
mv -f "$next" "$index" || leave 0
test -n "$unwritten" || rm -f "$SKILLGEN_PATHS"
leave 0
"""


def move_branch(store: Store, start: Position, commit: str, edits: Mapping[str, Edit], reason: str) -> bool:
    """Move the checked-out branch, and bring these paths of the disk and the index up to date.

    Each edit goes from what is on the disk to what the commit has. It is false if the tip was no longer `start`.
    Files that could not be written are left to `finish_move`.
    """
    git = store.git
    require_only_checkout(git, start.branch)
    for path, obstacle in _obstacles(git, edits).items():
        raise SkillgenError(f"{obstacle} is in the way of {path}, and git does not track it; move or delete it first")
    unfinished_paths(store).write_bytes(git.listing(edits))
    with _two_trees(store, edits) as (variables, before, after), store.scratch_file() as next_index:
        values = {
            "INDEX": (git.dir / "index").as_posix(),
            "NEXT": next_index.as_posix(),
            "REF": f"refs/heads/{start.branch}",
            "OLD": start.tip,
            "NEW": commit,
            "REASON": reason,
            "PATHS": unfinished_paths(store).as_posix(),
            "STORE": store.folder.as_posix(),
            "FEW": Path(variables["GIT_INDEX_FILE"]).as_posix(),
            "FROM": before,
            "TO": after,
        }
        return _run_move(git, {f"SKILLGEN_{name}": value for name, value in values.items()})


def _run_move(git: Git, variables: Mapping[str, str]) -> bool:
    for patience in _LOCK_PATIENCE:
        try:
            git.raw("-c", f"alias.skillgen-land={_MOVE}", "skillgen-land", env=variables, detach=True)
            return True
        except GitError as error:
            if error.code == _OVERTAKEN:
                return False
            if error.code != _INDEX_IS_LOCKED:
                raise SkillgenError(str(error).replace("git skillgen-land failed", "git refused the commit")) from None
            time.sleep(patience)
    raise Occupied(f"{git.dir / 'index.lock'} exists; wait for git to end, or delete that file if no git is running")


def unfinished_paths(store: Store) -> Path:
    """A file that is there from just before a branch is moved until its checkout has followed."""
    return store.scratch.parent / "moving"


def release_index(git: Git, commit: str) -> None:
    """Remove the lock of the child that was to land `commit`. It held the driver's lock too, so it is dead."""
    lock = git.dir / "index.lock"
    with suppress(FileNotFoundError):
        if lock.read_bytes() == f"{commit}\n".encode():
            lock.unlink()


def finish_move(store: Store, tip: str, edits: Mapping[str, Edit]) -> None:
    """For when the branch has moved and its child did not get to the end, as after a power cut or on a full disk."""
    at_tip = store.entries(tip, edits)
    due = {path: edit for path, edit in edits.items() if edit.new == at_tip[path]}
    write_files(store, due)
    unstage(store, list(due))


def move_other_branch(git: Git, start: Position, commit: str, reason: str) -> bool:
    require_only_checkout(git, start.branch, allowed=0)
    try:
        git.raw("update-ref", "-m", reason, f"refs/heads/{start.branch}", commit, start.tip, detach=True)
    except GitError:
        if git.position(start.branch) == start:
            raise
        return False
    return True


def require_only_checkout(git: Git, branch: str, allowed: int = 1) -> None:
    """Moving a branch under another checkout would leave that one showing the landing as undone."""
    if allowed and not (git.common / "worktrees").exists():
        return
    if git.fields("worktree", "list", "--porcelain", "-z").count(f"branch refs/heads/{branch}") > allowed:
        raise SkillgenError(f"the branch {branch} is checked out elsewhere; switch that checkout to another branch")


@contextmanager
def _two_trees(store: Store, edits: Mapping[str, Edit]) -> Iterator[tuple[dict[str, str], str, str]]:
    """What `git read-tree -m -u` needs to make these edits, and look at no other file."""
    before = {path: edit.old for path, edit in edits.items() if edit.old != edit.new}
    after = {path: edits[path].new for path in before}
    lost = store.missing(before.values())
    store.capture({path: entry for path, entry in before.items() if entry in lost})
    with store.index_of(before) as variables:
        store.git("update-index", "-q", "--refresh", env=variables, check=False)
        yield variables, store.git("write-tree", env=variables), store.commit(None, after)


def write_files(store: Store, edits: Mapping[str, Edit]) -> None:
    """Make each edit whose old side is what the disk holds. It is safe to repeat, and leaves the index alone."""
    lost = store.missing(edit.new for edit in edits.values())
    edits = {path: edit for path, edit in edits.items() if edit.old != edit.new and edit.new not in lost}
    on_disk = store.capture({path: edit.old for path, edit in edits.items()}, keep=False)
    due = {path: edit for path, edit in edits.items() if on_disk[path] == edit.old}
    for path, edit in edits.items():
        if on_disk[path] not in edit and _is_torn(store, path, edit.new):
            (store.git.root / path).unlink(missing_ok=True)
            due[path] = Edit("", edit.new)
    for path in _obstacles(store.git, due):
        del due[path]
    if due:
        with _two_trees(store, due) as (variables, before, after):
            store.git.raw("read-tree", "-m", "-u", before, after, env=variables, detach=True)


def _obstacles(git: Git, edits: Mapping[str, Edit]) -> dict[str, str]:
    """For each new file, another that stands where it or its folder must go. Git would delete it, if it is ignored."""
    found = {}
    for path in [path for path, edit in edits.items() if edit.new and not edit.old]:
        file = git.root / path
        inside = file.rglob("*") if file.is_dir(follow_symlinks=False) else []
        for other in (*inside, *(git.root / folder for folder in Path(path).parents)):
            name = other.relative_to(git.root).as_posix()
            if os.path.lexists(other) and not other.is_dir(follow_symlinks=False) and name not in edits:
                found[path] = name
    return found


def _is_torn(store: Store, path: str, entry: Entry) -> bool:
    """Git removes a file before it writes it, so a write that was cut short leaves nothing, or only a start."""
    file = store.git.root / path
    if not os.path.lexists(file):
        return True
    return file.is_file(follow_symlinks=False) and store.read(path, entry).startswith(file.read_bytes())


def unstage(store: Store, paths: list[str]) -> None:
    """Take back what a worker added to the index at these paths."""
    git = store.git
    staged = set(git.fields("diff-index", "-z", "--cached", "--name-only", "HEAD"))
    if due := [path for path in paths if git.in_repository(path) in staged]:
        with store.scratch_file() as listing:  # A pipe that a kill cut short could name no path, and so mean all.
            listing.write_bytes(git.listing(due))
            listed = f"--pathspec-from-file={listing}"
            git.raw("--literal-pathspecs", "reset", "-q", listed, "--pathspec-file-nul", detach=True)


def stash_commit(store: Store, tip: str, files: Mapping[str, Entry], name: str) -> str:
    """A commit in the form of a stash, which holds these files and nothing else. It is not yet in the list."""
    git = store.git
    draft = store.commit(tip, files)
    store.publish([draft], tip)
    stranger = {f"GIT_{who}_{what}": "skillgen" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    index = git("commit-tree", "--no-gpg-sign", "-p", tip, "-m", "index", f"{tip}^{{tree}}", env=stranger)
    return git("commit-tree", "--no-gpg-sign", "-p", tip, "-p", index, "-m", name, f"{draft}^{{tree}}", env=stranger)


def stash_list(git: Git) -> list[str]:
    """The commits of the stash, newest first."""
    return git("rev-list", "--walk-reflogs", "refs/stash", "--", check=False).split()


def store_stash(git: Git, commit: str, name: str) -> None:
    if commit not in stash_list(git):
        git.raw("stash", "store", "--quiet", "--message", name, commit, detach=True)


def export(store: Store, files: Mapping[str, Entry], folder: Path) -> None:
    """Make a folder of ours hold just these files."""
    stamp = folder / f".{fingerprint(files)}"
    if stamp.exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with store.index_of(files) as variables:
        store.git("checkout-index", "--all", f"--prefix={folder}{os.sep}", env=variables)
    stamp.touch()
