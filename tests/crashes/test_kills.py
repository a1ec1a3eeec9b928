"""Killed at any instant, the helper's next call ends where an undisturbed one does."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

from crew import Crew, graph_plan, independent
from dying import killed_at_each_step
from scratch import CHANGE, PLAN, Repo
from visible import assert_alike, outcome, with_users_work

LAZY_HOOK = """\
repos:
  - repo: local
    hooks:
      - {{id: die, name: die, language: system, always_run: true, entry: sh {script}, pass_filenames: false}}
"""


def carried_on(repo, ending="done"):
    """How the run ends after a kill at each step of `next`: what the user sees, each job and each task's attempts."""
    outcomes = []
    for _ in killed_at_each_step(repo, "next", "demo"):
        crew = Crew(repo)
        crew.finish(ending=ending)
        jobs = [(job["id"], job["role"], job["tasks"]) for job in crew.jobs]
        outcomes.append(outcome(repo) | {"jobs": jobs, "attempts": crew.tasks("attempts")})
    assert_alike(outcomes)
    return outcomes[-1]


def test_next_killed_at_each_step_of_blame_landing_and_dispatch(repo):
    crew = Crew(repo, independent(2), "tiers: {trivial: 0}\nchecks: ['echo 1 > built.txt']", {"t2.txt": "old"})
    with_users_work(repo)
    crew.workers["T2"] = crew.writes({"t2.txt": "wrong"})
    crew.do(crew.next())
    assert carried_on(repo)["attempts"] == {"T1": 1, "T2": 2}


def test_next_killed_at_each_step_of_a_landing_whose_hooks_rewrite_work_and_documents(repo, tmp_path):
    plan = graph_plan(independent(1), T1=[f"files: t1.txt, {CHANGE}/design.md", "verify: `grep -q ok t1.txt`"])
    crew = Crew(repo, plan)
    repo.hook("pre-commit", f"sed -i 's/ *$//' t1.txt {CHANGE}/*.md")
    repo.hook("commit-msg", 'echo "Hooked: yes" >> "$1"')
    with_users_work(repo)
    crew.workers["T1"] = crew.writes({"t1.txt": "ok  \n", f"{CHANGE}/design.md": "Simple.  \n"})
    crew.do(crew.next())
    end = carried_on(repo)
    assert end["files"]["t1.txt"] == b"ok\n" and len(end["subjects"]) == 1 and not end["jobs"]


def test_the_post_commit_hook_never_runs_twice_nor_for_a_commit_that_did_not_land(repo):
    crew = Crew(repo, independent(1))
    repo.hook("post-commit", f"git rev-parse HEAD >> {repo.path}/.git/posted")
    crew.do(crew.next())
    missed = 0
    for _ in killed_at_each_step(repo, "next", "demo"):
        crew.finish()
        missed += not repo.has(".git/posted")
        assert not repo.has(".git/posted") or repo.read(".git/posted").split() == [repo.git("rev-parse", "HEAD")]
    assert missed == 1  # As with git itself: a kill just as the hook starts.


def test_a_users_commit_right_after_a_kill_never_reverts_the_landing(repo):
    crew = Crew(repo, independent(1))
    with_users_work(repo)
    crew.do(crew.next())
    for _ in killed_at_each_step(repo, "next", "demo"):
        repo.git("commit", "-qam", "mine")
        assert repo.committed() == {"README.md", "staged.txt"}
        assert crew.next()["action"] == "done"
        assert crew.waves() == ["Wave 1 (T1)"] and repo.dirt() == ["?? idea.txt"]


def test_next_killed_at_each_step_of_a_stash_and_then_git_collects_its_garbage(repo):
    plan = graph_plan(independent(1), T1=["files: t1.txt, new.txt"])
    crew = Crew(repo, plan, "caps: {attempts: 1}", {"t1.txt": "old"})
    with_users_work(repo)
    crew.workers["T1"] = crew.runs("echo half | tee t1.txt > new.txt; git add new.txt", outcome="blocked")
    crew.do(crew.next())
    outcomes = []
    for _ in killed_at_each_step(repo, "next", "demo"):
        repo.git("gc", "-q", "--prune=now")
        crew.finish(ending="halted")
        outcomes.append(outcome(repo))
    assert_alike(outcomes)
    assert outcomes[-1]["stashes"].count("+half") == 2 and repo.read("t1.txt") == "old" and not repo.has("new.txt")


def test_next_killed_at_each_step_of_undoing_an_edit_to_the_plan(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    repo.edit(PLAN, "Write part", "Rewrite part")
    crew.answer(crew.next(), "undo")
    end = carried_on(repo)
    assert end["stashes"].count("+- [ ] T1: Rewrite part") == 1 and "[x] T1: Write part" in repo.read(PLAN)


def test_next_killed_at_each_step_of_reopening_a_commit_that_the_user_undid(repo):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.sh("git reset -q HEAD~ && rm t1.txt")
    end = carried_on(repo)
    assert len(end["subjects"]) == len(end["jobs"]) == 1 and not end["dirt"]


def test_next_killed_at_each_step_of_adding_a_follow_up(repo):
    crew = Crew(repo, independent(1), "tiers: {trivial: 0, light: 0}")
    crew.judges["verifier"] = crew.says("fail", "--finding", "P1: f1.txt is missing")
    while not crew.briefs(role="verifier"):
        crew.do(crew.next())
    outcomes = []
    for _ in killed_at_each_step(repo, "next", "demo"):
        [job] = crew.next()["jobs"]
        outcomes.append(outcome(repo) | {"job": (job["id"], job["tasks"])})
    assert_alike(outcomes)
    assert job["tasks"] == ["F1"] and "F2" not in repo.read(PLAN)


def test_rollback_killed_at_each_step(repo):
    crew = Crew(repo, independent(2))
    crew.do(crew.next())
    crew.do(crew.next())
    with_users_work(repo)
    outcomes = []
    for killed in killed_at_each_step(repo, "rollback", "demo", "--to", "0"):
        if killed:
            repo.run("rollback", "demo", "--to", "0")
        outcomes.append(outcome(repo))
    assert_alike(outcomes)
    assert not repo.has("t1.txt") and not repo.has("t2.txt") and "+ok" in outcomes[-1]["stashes"]


def test_a_rollback_that_was_cut_short_is_finished_and_reverses_no_more(repo):
    crew = Crew(repo, independent(2))
    crew.finish()
    finished = 0
    for _ in killed_at_each_step(repo, "rollback", "demo"):
        has_landed = not repo.has("t2.txt")
        is_repeat = "Finished the rollback" in repo.ok("rollback", "demo")
        # Only a rollback that had come to its end is followed by another.
        assert crew.ticked() == ([] if has_landed and not is_repeat else ["T1"]) and not repo.dirt()
        finished += has_landed and is_repeat
    assert finished > 1


def test_archive_killed_at_each_step(repo, openspec):
    files = {
        f"{CHANGE}/proposal.md": "## Why\nx\n",
        f"{CHANGE}/.openspec.yaml": "schema: spec-driven\nskip_specs: true\n",
    }
    Crew(repo, independent(1), files=files).finish()
    with_users_work(repo)
    repo.write({f"{CHANGE}/sketch.png": "mine"})
    outcomes = []
    for killed in killed_at_each_step(repo, "archive", "demo"):
        if killed:
            result = repo.run("archive", "demo")
            assert not result.code or "already archived" in result.text, result.text
        outcomes.append(outcome(repo))
    assert_alike(outcomes)
    assert repo.subjects()[-1] == "chore(demo): archive" and not repo.has(CHANGE)
    assert [path.read_text() for path in repo.path.glob("openspec/changes/archive/*/sketch.png")] == ["mine"]


def test_abandon_killed_at_each_step(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    with_users_work(repo)
    repo.write({f"{CHANGE}/design.md": "Uncommitted.\n"})
    outcomes = []
    for killed in killed_at_each_step(repo, "abandon", "demo"):
        if killed:
            repo.run("abandon", "demo")
        outcomes.append(outcome(repo))
    assert_alike(outcomes)
    assert not repo.has(CHANGE) and "+ok" in outcomes[-1]["stashes"] and "+Uncommitted." in outcomes[-1]["stashes"]


def test_killed_inside_the_real_pre_commit_the_users_edits_are_still_on_disk(repo, tmp_path):
    script, inside = tmp_path / "die", tmp_path / "inside"
    crew = Crew(repo, independent(1), files={".pre-commit-config.yaml": LAZY_HOOK.format(script=script)})
    repo.sh("pre-commit install")
    with_users_work(repo)
    crew.do(crew.next())
    script.write_text(f"touch {inside}; sleep 300")
    helper = subprocess.Popen(["skillgen", "next", "demo"], cwd=repo.path, start_new_session=True)
    while not inside.exists() and helper.poll() is None:
        time.sleep(0.02)
    os.killpg(helper.pid, signal.SIGKILL)
    helper.wait()
    assert (repo.read("README.md"), repo.read("staged.txt")) == ("edited\r\n", "2")
    script.write_text("true")
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1)"]


def test_next_killed_at_random_instants(repo, tmp_path):
    Crew(repo, independent(2), "checks: ['true']")
    repo.hook("pre-commit", "true")
    with_users_work(repo)
    shaken = Repo(shutil.copytree(repo.path, tmp_path / "shaken"))
    chance = random.Random(0)

    class Shaken(Crew):
        def next(self):
            for _ in range(2):
                helper = subprocess.Popen(
                    ["skillgen", "next", "demo"], cwd=shaken.path, stdout=subprocess.DEVNULL, start_new_session=True
                )
                with suppress(subprocess.TimeoutExpired):
                    helper.wait(chance.uniform(0.15, 0.7))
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
