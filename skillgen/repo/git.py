"""Calling git, and turning its paths into the project's."""

import os
import posixpath
import shutil
import subprocess
import sys
import time
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.repo.shell import environment

_OPERATIONS = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
}
MIN_VERSION = (2, 36)  # For `git hook run`.


class GitError(SkillgenError):
    pass


class Git:
    def __init__(self, root: Path) -> None:
        self.root = self.top = root
        self.lock: int | None = None
        try:
            found = self("rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix").split("\n")
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            raise SkillgenError(f"{root} is not in a git repository; run `git init` and commit once") from None
        self.top, self.folder, self.prefix = Path(found[0]), Path(found[1]), "".join(found[2:])
        self.ours = self.folder / "skillgen"

    def __call__(self, *arguments: str, input: bytes = b"", index: Path | None = None, check: bool = True) -> str:
        return os.fsdecode(self.raw(*arguments, input=input, index=index, check=check)).removesuffix("\n")

    def raw(
        self, *arguments: str, input: bytes = b"", index: Path | None = None, check: bool = True, detach: bool = False
    ) -> bytes:
        """With `detach`, git holds our lock and leaves our process group, so that a kill lets it finish."""
        variables = environment(GIT_OPTIONAL_LOCKS="0", LC_ALL="C")
        try:
            done = subprocess.run(
                # A file system monitor would inherit the lock, and a split index would outlive our copies.
                ["git", "-c", "core.fsmonitor=false", *(["-c", "core.splitIndex=false"] if index else []), *arguments],
                cwd=self.top,
                env=variables | ({"GIT_INDEX_FILE": str(index)} if index else {}),
                input=input,
                capture_output=True,
                start_new_session=detach,
                pass_fds=[self.lock] if detach and self.lock is not None and sys.platform != "win32" else [],
            )
        except FileNotFoundError:
            raise SkillgenError("git is not on PATH; install git 2.36 or newer") from None
        if done.returncode and check:
            said = done.stderr.decode(errors="replace").strip()[-1500:]
            verb = next(word for word in arguments if word[0].isalpha() and "=" not in word)
            raise GitError(f"git {verb} failed: {said}\nNothing is lost; put that right and run this again")
        return done.stdout

    def fields(self, *arguments: str, input: bytes = b"", index: Path | None = None, check: bool = True) -> list[str]:
        """NUL-separated output."""
        return os.fsdecode(self.raw(*arguments, input=input, index=index, check=check)).split("\0")[:-1]

    def file_at(self, commit: str, path: str) -> bytes:
        """A project file as a commit has it; empty if it has none."""
        return self.raw("cat-file", "blob", f"{commit}:{self.in_repository(path)}", check=False)

    def in_project(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.prefix}") if self.prefix else path

    def in_repository(self, path: str) -> str:
        return posixpath.normpath(self.prefix + path) if self.prefix else path

    def listing(self, paths: Iterable[str]) -> bytes:
        """Project paths as NUL-separated input for git."""
        return b"".join(os.fsencode(self.in_repository(path)) + b"\0" for path in paths)

    @cached_property
    def scratch(self) -> Path:
        """A folder for private indexes. Use it only under the lock: taking it clears what a crash left."""
        shutil.rmtree(self.ours / "scratch", ignore_errors=True)
        folder = self.ours / "scratch" / os.urandom(4).hex()
        folder.mkdir(parents=True)
        return folder

    def reset(self, paths: Collection[str]) -> None:
        """Make these entries of the real index match HEAD."""
        listing = self.scratch / "paths"  # A file: a pipe cut short by a kill could name no path, and so mean all.
        listing.write_bytes(self.listing(paths))
        arguments = ("--literal-pathspecs", "reset", "-q", f"--pathspec-from-file={listing}", "--pathspec-file-nul")
        for patience in (0.2, 1.0, 0) if paths else ():  # An editor may hold index.lock for a moment.
            try:
                self.raw(*arguments, detach=True)
                return
            except GitError:
                if not patience:
                    raise
                time.sleep(patience)

    def position(self) -> tuple[str, str]:
        """The commit and the branch of HEAD, where it is safe to commit."""
        for name, operation in _OPERATIONS.items():
            if (self.folder / name).exists():
                raise SkillgenError(f"{operation} is in progress; finish or abort it first")
        found = self("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--", check=False).split("\n")
        if len(found) < 2 or found[0] == "HEAD":
            raise SkillgenError("this branch has no commit yet; make a first commit")
        if found[1] == "HEAD":
            raise SkillgenError("HEAD is detached; switch to a branch, as with `git switch -c NAME`")
        return found[0], found[1].removeprefix("refs/heads/")

    def require_version(self) -> str:
        version = self("version").split()[2]
        if tuple(map(int, version.split(".")[:2])) < MIN_VERSION:
            raise SkillgenError(f"git {version} is too old; install {'.'.join(map(str, MIN_VERSION))} or newer")
        return version
