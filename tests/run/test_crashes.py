"""Killed at any instant, the helper's next call ends where an undisturbed one does."""

import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from crew import DIAMOND, Crew, independent
from scratch import CHANGE, Repo

DYING = [sys.executable, str(Path(__file__).with_name("dying.py"))]
LAZY_HOOK = """\
repos:
  - repo: local
    hooks:
      - {id: die, name: die, language: system, always_run: true, entry: sh .git/die, pass_filenames: false}
"""


def with_users_work(repo):
    repo.write({"staged.txt": "1", "README.md": "edited\r\n", "idea.txt": "untracked"})
    repo.git("add", "staged.txt")
    repo.write({"staged.txt": "2"})


def outcome(repo):
    """All that a user can see of a run, apart from times and hashes."""
    files = [path for path in repo.path.rglob("*") if path.is_file() and not {".git", ".skillgen"} & set(path.parts)]
    contents = {str(path.relative_to(repo.path)): path.read_bytes() for path in files if path.suffix != ".jsonl"}
    locks = [path.name for path in (repo.path / ".git").rglob("*.lock") if "scratch" not in path.parts]
    return contents, repo.subjects(), repo.dirt(), repo.git("diff", "--cached"), locks


def killed_at_each_step(repo, tmp_path, *arguments):
    """Copies of `repo`, each with the command killed one step later, and last one in which it ran to its end."""
    for step in itertools.count(1):
        copy = Repo(shutil.copytree(repo.path, tmp_path / f"step-{step}", symlinks=True))
        command = [*DYING, str(step), *arguments]
        done = subprocess.run(command, cwd=copy.path, capture_output=True, start_new_session=True)
        yield copy, done.returncode == -signal.SIGKILL
        if done.returncode != -signal.SIGKILL:
            assert done.returncode == 0 and step > 8, done
            return


def test_next_killed_at_each_step_of_blame_set_aside_commit_and_dispatch(repo, tmp_path):
    crew = Crew(repo, independent(2), "tiers: {trivial: 0}\nchecks: ['echo 1 > built.txt']", {"t2.txt": "old"})
    repo.hook("pre-commit", "true")
    with_users_work(repo)
    crew.workers["T2"] = crew.writes({"t2.txt": "wrong"})
    crew.do(crew.next())
    outcomes = []
    for copy, _ in killed_at_each_step(repo, tmp_path, "next", "demo"):
        resumed = Crew(copy)
        resumed.finish()
        outcomes.append((outcome(copy), [(job["role"], job["tasks"]) for job in resumed.jobs]))
    assert all(each == outcomes[-1] for each in outcomes)


def test_next_killed_at_each_step_of_the_transaction(repo, tmp_path):
    crew = Crew(repo, independent(1))
    repo.hook("pre-commit", "true")
    with_users_work(repo)
    crew.do(crew.next())
    outcomes = []
    for copy, _ in killed_at_each_step(repo, tmp_path, "next", "demo"):
        assert Crew(copy).next()["action"] == "done"
        outcomes.append(outcome(copy))
    assert outcomes[-1][1] == ["feat(demo): complete Wave 1 (T1)"]
    assert all(each == outcomes[-1] for each in outcomes)


def test_rollback_killed_at_each_step(repo, tmp_path):
    Crew(repo, independent(2)).finish()
    with_users_work(repo)
    outcomes = []
    for copy, killed in killed_at_each_step(repo, tmp_path, "rollback", "demo", "--to", "1"):
        if killed:
            copy.run("rollback", "demo", "--to", "1")
        outcomes.append(outcome(copy))
    assert "t2.txt" not in outcomes[-1][0]
    assert all(each == outcomes[-1] for each in outcomes)


def test_archive_killed_at_each_step(repo, tmp_path, openspec):
    files = {
        f"{CHANGE}/proposal.md": "## Why\nx\n",
        f"{CHANGE}/.openspec.yaml": "schema: spec-driven\nskip_specs: true\n",
    }
    Crew(repo, independent(1), files=files).finish()
    with_users_work(repo)
    outcomes = []
    for copy, killed in killed_at_each_step(repo, tmp_path, "archive", "demo"):
        if killed:
            copy.ok("archive", "demo")
        outcomes.append(outcome(copy))
    assert outcomes[-1][1][-1] == "chore(demo): archive"
    assert all(each == outcomes[-1] for each in outcomes)


def test_killed_inside_the_real_pre_commit_the_users_edits_are_still_on_disk(repo):
    crew = Crew(repo, independent(1), files={".pre-commit-config.yaml": LAZY_HOOK})
    repo.sh("pre-commit install")
    with_users_work(repo)
    crew.do(crew.next())
    repo.write({".git/die": "touch .git/inside; sleep 300"})
    helper = subprocess.Popen(["skillgen", "next", "demo"], cwd=repo.path, start_new_session=True)
    while not repo.has(".git/inside") and helper.poll() is None:
        time.sleep(0.02)
    os.killpg(helper.pid, signal.SIGKILL)
    helper.wait()
    assert (repo.read("README.md"), repo.read("staged.txt")) == ("edited\r\n", "2")
    repo.write({".git/die": "true"})
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1)"]


@pytest.mark.parametrize("seed", range(3))
def test_next_killed_at_random_instants(repo, tmp_path, seed):
    Crew(repo, DIAMOND, "checks: ['true']")
    repo.hook("pre-commit", "true")
    with_users_work(repo)
    shaken = Repo(shutil.copytree(repo.path, tmp_path / "shaken"))
    chance = random.Random(seed)

    class Shaken(Crew):
        def next(self):
            for _ in range(3):
                helper = subprocess.Popen(
                    ["skillgen", "next", "demo"], cwd=shaken.path, stdout=subprocess.DEVNULL, start_new_session=True
                )
                with suppress(subprocess.TimeoutExpired):
                    helper.wait(chance.uniform(0.1, 0.45))
                if helper.poll() is None:
                    os.killpg(helper.pid, signal.SIGKILL)
                helper.wait()
            return super().next()

    crews = [Crew(repo), Shaken(shaken)]
    for crew in crews:
        crew.workers["T2"] = crew.in_turn(crew.writes({"t2.txt": "wrong"}), crew.honest)
        crew.finish()
    assert outcome(shaken) == outcome(repo)
    assert [job["id"] for job in crews[0].jobs] == [job["id"] for job in crews[1].jobs]
