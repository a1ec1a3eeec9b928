"""Calling git for rooms."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.repo.shell import environment

_NO_HOOKS = (
    *("-c", f"core.hooksPath={os.devnull}"),
    # A newer git also takes hooks from its config. These are the ones that plumbing fires.
    *("-c", "hook.post-index-change.enabled=false"),
    *("-c", "hook.reference-transaction.enabled=false"),
)


class GitFailed(SkillgenError):
    pass


def in_room(top: Path) -> list[str]:
    """Options that fire no hook, and that keep git from finding a repository around a room that has lost its own."""
    return [f"--git-dir={top / '.git'}", f"--work-tree={top}", *_NO_HOOKS]


def call_git(
    folder: Path,
    arguments: Sequence[str],
    *,
    input: bytes | None = None,
    env: Mapping[str, str] | None = None,
    check: bool = True,
) -> str:
    done = subprocess.run(
        ["git", "-C", str(folder), *arguments],
        env=environment(GIT_OPTIONAL_LOCKS="0") | dict(env or {}),
        input=input or b"",
        capture_output=True,
    )
    if check and done.returncode:
        raise failure(folder, done.stderr.decode(errors="replace"))
    return os.fsdecode(done.stdout).removesuffix("\n")


def failure(folder: Path, said: str) -> GitFailed:
    return GitFailed(
        f"git failed in {folder}: {said.strip()[-1500:]}\nNothing is lost; put that right and run this again"
    )


def fields(output: str) -> list[str]:
    """The items of NUL-separated output."""
    return output.split("\0")[:-1]


def untracked(folder: Path, options: Sequence[str] = ()) -> list[str]:
    """All that git does not track, ignored or not. A folder with no tracked file is one item."""
    listed = call_git(folder, [*options, "ls-files", "-z", "--others", "--directory"])
    return [path.removesuffix("/") for path in fields(listed)]
