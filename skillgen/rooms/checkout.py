"""Making a folder an exact checkout of a commit, whatever was done to it before."""

import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from skillgen.repo.shell import environment, tail
from skillgen.rooms.disk import is_environment, is_folder, make_folder, remove
from skillgen.rooms.plumbing import call_git, failure, fields, in_room, untracked
from skillgen.rooms.source import Source
from skillgen.rooms.space import run_in_room

_OURS = "skillgen-room"  # A folder in the room's git folder.
_CHECKOUT_SECONDS = 3600
_SUBMODULE_MODE = "160000"


class Position(NamedTuple):
    commit: str  # The files and the index.
    head: str
    branch: str | None = None


def check_out(top: Path, source: Source, position: Position) -> None:
    """Restore the git folder and every tracked file, in submodules too."""
    git_dir = top / ".git"
    make_folder(top)
    _empty_git_folder(git_dir, source)
    source.write_to(git_dir)
    _point_head(git_dir, position)
    _read_tree(top, position.commit)
    for path, commit in _submodules(top):
        inner = source.submodule(path)
        if inner and inner.has_commit(commit):
            check_out(top / path, inner, Position(commit, commit))
            remove_untracked(top / path)
        elif is_folder(top / path):
            remove(top / path)
            (top / path).mkdir()


def _empty_git_folder(git_dir: Path, source: Source) -> None:
    """Stashes, branches, settings, hooks and half-done merges go."""
    make_folder(git_dir)
    for path in git_dir.iterdir():
        if path.name not in ("objects", _OURS):
            remove(path)
    for name in ("objects", "objects/info", "refs", "refs/heads", "refs/tags", "info", _OURS):
        make_folder(git_dir / name)
    layout = git_dir / _OURS / "layout"
    if not layout.exists() or layout.read_bytes() != source.layout:
        remove(git_dir / _OURS / "index")
        layout.write_bytes(source.layout)


def _point_head(git_dir: Path, position: Position) -> None:
    if position.branch is None:
        (git_dir / "HEAD").write_bytes(f"{position.head}\n".encode())
        return
    name = f"refs/heads/{position.branch}"
    (git_dir / name).parent.mkdir(parents=True, exist_ok=True)
    (git_dir / name).write_bytes(f"{position.head}\n".encode())
    (git_dir / "HEAD").write_bytes(os.fsencode(f"ref: {name}\n"))


def _read_tree(top: Path, commit: str) -> None:
    """Works from an index of our own, since a command can mark files in the real one so that git passes them over."""
    ours = top / ".git" / _OURS
    index, log = ours / "index", ours / "log"
    remove(ours / "index.lock")
    remove(log)
    command = ["git", *in_room(top), "read-tree", "--reset", "-u", commit]
    if not run_in_room(command, top, log, _CHECKOUT_SECONDS, environment(GIT_INDEX_FILE=str(index))).ok:
        raise failure(top, tail(log))
    shutil.copy2(index, top / ".git/index")


def _submodules(top: Path) -> list[tuple[str, str]]:
    if not (top / ".gitmodules").exists():
        return []
    found = []
    for entry in fields(call_git(top, [*in_room(top), "ls-files", "-z", "--stage"])):
        details, _, path = entry.partition("\t")
        if details.startswith(_SUBMODULE_MODE) and (top / path).exists():
            found.append((path, details.split()[1]))
    return found


def remove_untracked(top: Path, kept: Collection[Path] = ()) -> list[Path]:
    """Remove all that git does not track, apart from the paths in `kept` and environments. Returns the latter."""
    environments = []
    parents = {parent for path in kept for parent in path.parents}
    pending = [top / path for path in untracked(top, in_room(top))]
    while pending:
        path = pending.pop()
        if path in kept:
            continue
        if is_folder(path) and is_environment(path):
            environments.append(path)
        elif is_folder(path) and path in parents:
            pending.extend(path.iterdir())
        else:
            remove(path)
    _remove_what_git_overlooks(top, {*environments, *kept})
    return environments


def _remove_what_git_overlooks(top: Path, kept: Collection[Path]) -> None:
    """Pipes, sockets, a repository made in a tracked folder, and a folder's lost permissions."""
    skipped = {str(path) for path in (top / ".git", *kept)}
    pending = [str(top)]
    while pending:
        folder = pending.pop()
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(folder, 0o755)
        for entry in list(os.scandir(folder)):
            if entry.path in skipped:
                continue
            is_inner_folder = entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" or not (is_inner_folder or entry.is_symlink() or entry.is_file()):
                remove(Path(entry.path))
            elif is_inner_folder and not os.path.isdir(f"{entry.path}/.git/{_OURS}"):  # Else, a submodule.
                pending.append(entry.path)


def ignore(top: Path, paths: Iterable[str]) -> None:
    """Keep what the room was furnished with out of anyone's work, whatever the commit's .gitignore says."""
    patterns = ["/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths]
    with (top / ".git/info/exclude").open("ab") as file:
        file.write(os.fsencode("\n".join(["", "node_modules/", *patterns, ""])))
