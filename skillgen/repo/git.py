"""Calling git, and turning its paths into the project's."""

import os
import posixpath
import signal
import subprocess
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
lazy import shutil

from skillgen.errors import SkillgenError
from skillgen.repo.shell import environment

_OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisection",
}
_FULL_BYTES = 256 * 1024
MIN_VERSION = (2, 36)  # For `git hook run`.


class GitError(SkillgenError):
    code = 1  # What git exited with.


class Occupied(SkillgenError):
    """The user is in the middle of something in git, which will pass."""


class Position(NamedTuple):
    tip: str
    branch: str


class Git:
    def __init__(self, root: Path) -> None:
        self.root = self.top = root
        self.lock: int | None = None  # A descriptor that a detached call keeps locked until it ends.
        # Set by a driver that outlives Ctrl-C, and would take a git that died of it for an answer.
        self.is_shielded = False
        wanted = ("--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix")
        try:
            found = self("rev-parse", "--path-format=absolute", *wanted).split("\n")
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise SkillgenError(f"{root} is not in a git repository; run `git init` and commit once") from None
        if found[0].startswith("--"):  # An old git repeats an option that it does not know.
            self.require_version()
        self.top, self.dir, self.common = map(Path, found[:3])
        self.prefix = "".join(found[3:])
        self.ours = self.dir / "skillgen"

    def __call__(
        self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None, check: bool = True
    ) -> str:
        return os.fsdecode(self.raw(*arguments, input=input, env=env, check=check)).removesuffix("\n")

    def fields(
        self, *arguments: str, input: bytes = b"", env: Mapping[str, str] | None = None, check: bool = True
    ) -> list[str]:
        """NUL-separated output."""
        return os.fsdecode(self.raw(*arguments, input=input, env=env, check=check)).split("\0")[:-1]

    def raw(
        self,
        *arguments: str,
        input: bytes = b"",
        env: Mapping[str, str] | None = None,
        check: bool = True,
        detach: bool = False,
    ) -> bytes:
        """With `detach`, git holds our lock and leaves our process group, so that a kill lets it finish."""
        variables = environment(GIT_OPTIONAL_LOCKS="0", LC_ALL="C", **(env or {}))
        held = [self.lock] if detach and self.lock is not None and sys.platform != "win32" else []
        is_apart = detach or (self.is_shielded and "-S" not in arguments)  # Signing needs the terminal.
        try:
            process = subprocess.Popen(
                ["git", "-c", "core.fsmonitor=false", *arguments],  # A file system monitor would inherit the lock.
                cwd=variables.get("GIT_WORK_TREE", self.top),
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=is_apart,
                pass_fds=held,
            )
        except FileNotFoundError as error:
            if error.filename != "git":
                raise
            raise SkillgenError("git is not on PATH; install git 2.36 or newer") from None
        output, said = process.communicate(input)  # Unlike `subprocess.run`, it does not kill git at Ctrl-C.
        if is_apart and process.returncode == -signal.SIGINT:  # It came in the instant before git left our group.
            return self.raw(*arguments, input=input, env=env, check=check, detach=detach)
        if process.returncode and check:
            if not os.path.isdir(store := variables.get("GIT_OBJECT_DIRECTORY", self.top)):
                raise GitError(f"{store} was deleted while it was in use; run this again")
            if shutil.disk_usage(self.top).free < _FULL_BYTES:  # Git often says only that it could not write.
                said += b"The disk is full."
            raise _failure(arguments, process.returncode, said)
        return output

    def missing(self, ids: Collection[str], env: Mapping[str, str] | None = None) -> set[str]:
        """Those of these objects that git does not have."""
        if not ids:
            return set()
        rows = self("cat-file", "--batch-check", input="\n".join(ids).encode(), env=env).split("\n")
        return {row.removesuffix(" missing") for row in rows if row.endswith(" missing")}

    def in_project(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.prefix}") if self.prefix else path

    def in_repository(self, path: str) -> str:
        return posixpath.normpath(self.prefix + path) if self.prefix else path

    def listing(self, paths: Iterable[str]) -> bytes:
        """Project paths as NUL-separated input for git."""
        return b"".join(os.fsencode(self.in_repository(path)) + b"\0" for path in paths)

    def position(self, branch: str | None = None) -> Position:
        """Where it is safe to commit: on the branch that is checked out, or on the one that is named."""
        if branch:
            return Position(self("rev-parse", "--verify", f"refs/heads/{branch}"), branch)
        for name, operation in _OPERATIONS.items():
            if (self.dir / name).exists():
                raise Occupied(f"{operation} is in progress; finish or abort it first")
        found = self("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--", check=False).split("\n")
        if len(found) < 2 or found[0] == "HEAD":
            raise SkillgenError("this branch has no commit yet; make a first commit")
        if found[1] == "HEAD":
            raise Occupied("HEAD is detached; switch to a branch, as with `git switch -c NAME`")
        return Position(found[0], found[1].removeprefix("refs/heads/"))

    def require_version(self) -> str:
        version = self("version").split()[2]
        if tuple(map(int, version.split(".")[:2])) < MIN_VERSION:
            raise SkillgenError(f"git {version} is too old; install {'.'.join(map(str, MIN_VERSION))} or newer")
        return version


def _failure(arguments: Iterable[str], code: int, said: bytes) -> GitError:
    verb = next(word for word in arguments if word[0].isalpha() and "=" not in word)
    text = said.decode(errors="replace").strip()[-1500:]
    error = GitError(f"git {verb} failed: {text}\nNothing is lost; put that right and run this again")
    error.code = code
    return error
