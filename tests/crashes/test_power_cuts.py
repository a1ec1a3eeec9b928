"""The child that moves the branch outlives a killed helper, but not a power cut. Here it is killed too."""

import os
import shutil
import signal
import subprocess

import pytest
from crew import Crew, independent
from scratch import PLAN, Repo
from visible import outcome, with_users_work

# Stands in for one program. In the child, at a call that matches, it ends the child and the helper.
DYING = """#!/bin/sh
if [ -n "$SKILLGEN_NEW" ] && echo "$*" | grep -qE '{pattern}'; then
  {first}
  kill -9 "$(cat {helper})" 0
fi
exec {real} "$@"
"""
REAL = '{real} "$@"'
CUTS = {
    "with the index locked": ("cp", "index", ""),
    "before the branch moves": ("git", "^update-ref", ""),
    "once the branch has moved": ("git", "^update-ref", REAL),
    "with a file removed and another half written": (
        "git",
        "read-tree -m -u [0-9a-f]",
        f"rm {PLAN}; printf o > t1.txt",
    ),
    "before the index is replaced": ("mv", "index", ""),
    "before the lock is removed": ("rm", "index.lock", ""),
}


def cut_power(repo, folder, program, pattern, first):
    folder.mkdir()
    real = shutil.which(program)
    script = DYING.format(pattern=pattern, first=first.format(real=real), helper=folder / "pid", real=real)
    (folder / program).write_text(script)
    (folder / program).chmod(0o755)
    # Git puts its own folder first on the PATH of an alias.
    variables = os.environ | {"GIT_EXEC_PATH": str(folder)}
    command = f"echo $$ > {folder}/pid; exec skillgen next demo"
    assert subprocess.run(command, shell=True, cwd=repo.path, env=variables).returncode == -signal.SIGKILL
    assert repo.has(".git/index.lock")


@pytest.fixture
def crew(repo):
    crew = Crew(repo, independent(1))
    repo.hook("pre-commit", "sed -i 's/ *$//' t1.txt")
    with_users_work(repo)
    crew.workers["T1"] = crew.writes({"t1.txt": "ok  \n"})
    crew.do(crew.next())
    return crew


def test_the_next_call_finishes_the_landing_and_frees_the_index(repo, crew, tmp_path):
    start = shutil.copytree(repo.path, tmp_path / "start")
    crew.finish()
    for number, (name, cut) in enumerate(CUTS.items()):
        copy = Repo(shutil.copytree(start, tmp_path / f"copy-{number}"))
        cut_power(copy, tmp_path / f"tools-{number}", *cut)
        assert copy.sh("git commit -qm mine", check=False).code, "a commit from the old index would revert the landing"
        assert Crew(copy).next()["action"] == "done", name
        assert outcome(copy) == outcome(repo), name


def test_what_the_user_does_after_the_cut_is_kept(repo, crew, tmp_path):
    cut_power(repo, tmp_path / "tools", *CUTS["once the branch has moved"])
    repo.sh("rm .git/index.lock && git commit -q --no-verify -m mine README.md")
    repo.write({"t1.txt": "ok, and mine\n"})
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1)"] and repo.read("t1.txt") == "ok, and mine\n"
    assert repo.dirt() == ["AM staged.txt", " M t1.txt", "?? idea.txt"]


def test_another_gits_lock_is_never_removed(repo, crew, tmp_path):
    cut_power(repo, tmp_path / "tools", *CUTS["before the branch moves"])
    repo.write({".git/index.lock": "DIRC"})
    assert "index.lock exists" in repo.refused("next", "demo") and repo.read(".git/index.lock") == "DIRC"
