"""The user's commit hooks, run in a room with all that `git commit` on their branch would give them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgen.drivers.session import Session
from skillgen.engine.work import Entry
from skillgen.errors import SkillgenError
from skillgen.repo.git import Git
from skillgen.repo.shell import Exit, tail
from skillgen.rooms.room import Room, SetupFailed

_MOST_ROUNDS = 3  # A formatter fails once, having made its changes, and one may undo another's.


class Hooked(NamedTuple):
    exit: Exit
    files: dict[str, Entry]  # The commit's own files, as the hook left them.
    left_out: list[str]  # Other files that it changed.
    commit: str
    setup: str = ""  # The install or setup command, if that failed before the hook could run.


def author(git: Git) -> dict[str, str]:
    """The variables that give hooks, and the commit, the identity that the user has in their checkout."""
    name, _, rest = git("var", "GIT_AUTHOR_IDENT").partition(" <")
    email, _, date = rest.partition("> ")
    return {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}


def _variables(git: Git, room: Room) -> dict[str, str]:
    return author(git) | {"GIT_INDEX_FILE": str(room.git_dir / "index"), "GIT_EDITOR": ":"}


def pre_commit(session: Session, tip: str, branch: str, files: Mapping[str, Entry], log: Path) -> Hooked:
    store, git = session.store, session.change.git
    git.require_version()
    files, left_out = dict(files), set[str]()
    for _ in range(_MOST_ROUNDS):
        commit = store.commit(tip, files)
        with session.check_room() as room:
            try:
                room.enter(commit, branch, log, head=tip)
            except SetupFailed as failure:
                if session.change.config.isolate and session.change.state.isolated:
                    return Hooked(failure.exit, files, [], commit, failure.command)
            outcome = room.hook("pre-commit", [], log, _variables(git, room))
            names = room.git("diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", commit).split("\0")
        changed = {git.in_project(name) for name in names if name}
        left_out |= changed - files.keys()
        rewritten = store.capture({path: files[path] for path in changed & files.keys()}, room.top)
        files |= rewritten
        if outcome.ok or not rewritten:
            break
    return Hooked(outcome, files, sorted(left_out), commit)


def edit_message(session: Session, tip: str, branch: str, commit: str, message: str, log: Path) -> bytes:
    """The message as the hooks for messages leave it."""
    git, rooms = session.change.git, session.rooms
    text = message.encode(errors="replace")
    if not rooms.has_hook("prepare-commit-msg") and not rooms.has_hook("commit-msg"):
        return text
    with session.check_room() as room:
        with suppress(SetupFailed):  # These hooks may well work without the install, and say so if they do not.
            room.enter(commit, branch, log, head=tip)
        file = room.git_dir / "COMMIT_EDITMSG"
        file.write_bytes(text)
        for hook, arguments in (("prepare-commit-msg", [str(file), "message"]), ("commit-msg", [str(file)])):
            if not room.hook(hook, arguments, log, _variables(git, room)).ok:
                raise rejection(hook, log, "change `commits` in skillgen.yaml to suit it")
        return git.raw("stripspace", input=file.read_bytes())


def rejection(hook: str, log: Path, fix: str) -> SkillgenError:
    return SkillgenError(
        f"the {hook} hook rejected the commit:\n{tail(log, 1200)}\nNothing is lost; {fix}, and run this again"
    )


def post_commit(session: Session, commit: str, branch: str, log: Path) -> None:
    """As with git, its outcome changes nothing."""
    if not session.rooms.has_hook("post-commit"):
        return
    with session.check_room() as room:
        with suppress(SetupFailed):
            room.enter(commit, branch, log)
        (room.git_dir / "COMMIT_EDITMSG").write_bytes(os.fsencode(room.git("log", "-1", "--format=%B")))
        room.hook("post-commit", [], log, _variables(session.change.git, room), linger=True)
