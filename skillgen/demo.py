"""The project and the scripted agent of `skillgen demo`. Their files are in examples/, which the wheel carries."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.files import data_folder, quoted
from skillgen.repo.shell import environment

CHANGE = "add-stats"

# The user may have no identity yet, and their own hooks and signing key have no business here.
_GIT_CONFIG = {
    "user.name": "skillgen demo",
    "user.email": "demo@example.com",
    "commit.gpgSign": "false",
    "core.hooksPath": os.devnull,
}


def make_project(folder: Path | None) -> Path:
    """A new repository that holds examples/wordcount, by default in a temporary folder."""
    example = data_folder() / "examples/wordcount"
    if not example.is_dir():
        raise SkillgenError("the vendored helper has no demo; use the installed skillgen (distribution opsx-skillgen)")
    if not shutil.which("git"):
        raise SkillgenError("git is not on PATH; install it")
    if folder and folder.exists() and any(folder.iterdir()):
        raise SkillgenError(f"{folder} is not empty; name a new folder, or none for a temporary one")
    folder = (folder or Path(tempfile.mkdtemp(prefix="skillgen-demo-"))).resolve()
    shutil.copytree(example, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    _git(folder, "init", "--quiet", "--initial-branch=main")
    for key, value in _GIT_CONFIG.items():
        _git(folder, "config", key, value)
    _git(folder, "add", "--all", "--force")
    _git(folder, "commit", "--quiet", "--message", "Start")
    return folder


def _git(folder: Path, *arguments: str) -> None:
    done = subprocess.run(["git", *arguments], cwd=folder, env=environment(), capture_output=True, text=True)
    if done.returncode:
        raise SkillgenError(f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}")


def agent_command(pause: float) -> str:
    return f"{quoted(sys.executable)} {quoted(str(data_folder() / 'examples/scripted-agent/agent.py'))} {pause:g}"


@contextmanager
def inside(folder: Path) -> Iterator[None]:
    """The example's checks call `python3`, and the Python that runs us may be the only one."""
    path = os.environ["PATH"]
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), path])
    try:
        with chdir(folder):
            yield
    finally:
        os.environ["PATH"] = path
