"""claim and report: only what an agent named is taken."""

import os
import subprocess

import pytest
from crew import ANYTHING, Crew, graph_plan, independent
from scratch import PLAN, Repo

DONE = ("report", "demo", "j1", "--outcome", "done", "--summary", "s")


def test_a_free_path_is_granted_and_a_manifest_brings_its_lock_file(repo):
    crew = Crew(repo, independent(1))
    [job] = crew.next()["jobs"]
    repo.ok("claim", "demo", job["id"], str(repo.path / "web/package.json"))
    repo.write({"t1.txt": "ok", "web/package.json": "{}", "web/yarn.lock": ""})
    repo.ok(*DONE)
    crew.finish()
    assert "web/yarn.lock" in repo.committed()


def test_a_file_whose_name_differs_only_in_case_is_not_the_tasks(repo):
    crew = Crew(repo, independent(1))
    crew.workers["T1"] = crew.runs("echo mine > T1.TXT; echo ok > t1.txt")
    crew.finish()
    assert repo.dirt() == ["?? T1.TXT"]


def test_a_path_that_a_running_task_owns_defers_the_claimant_at_no_cost(repo):
    crew = Crew(repo, independent(4), "caps: {attempts: 1}")

    def claimant(job):
        repo.write({"t2.txt": "half"})
        assert "belongs to T1" in repo.refused("claim", "demo", job["id"], "t1.txt")

    crew.workers["T2"] = crew.in_turn(claimant, crew.writes({"t1.txt": "ok too", "t2.txt": "ok"}))
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1, T3, T4)", "Wave 2 (T2)"]
    assert "`t2.txt`, `t1.txt`" in crew.briefs("T2")[1]


def test_two_workers_that_want_each_others_files_both_finish(repo):
    crew = Crew(repo, independent(4), "caps: {attempts: 1}")

    def grasping(own, other):
        return lambda job: (repo.write({own: "half"}), repo.refused("claim", "demo", job["id"], other))

    both = crew.writes({"t1.txt": "ok", "t2.txt": "ok"}, "done", "--departure", "It may be there already")
    crew.workers["T1"] = crew.in_turn(grasping("t1.txt", "t2.txt"), both)
    crew.workers["T2"] = crew.in_turn(grasping("t2.txt", "t1.txt"), both)
    crew.finish()
    assert len(crew.ticked()) == 4 and not repo.dirt()
    assert "half" in repo.git("stash", "show", "--patch")


def test_failed_work_keeps_its_paths_from_other_tasks(repo):
    crew = Crew(repo, graph_plan(independent(4), T2=["files: t2.txt, t1.txt", "verify: `test -f t2.txt`"]))
    crew.workers["T1"] = crew.writes({"t1.txt": "bad"})
    crew.finish(ending="halted")
    assert [job["tasks"] for job in crew.jobs if job["role"] == "worker"][-2:] == [["T1"], ["T2"]]
    assert crew.ticked() == ["T2", "T3", "T4"] and not repo.git("ls-files", "t1.txt") and not repo.dirt()


@pytest.mark.parametrize("afterwards", ["true", "git add README.md && git restore --source=HEAD README.md"])
def test_a_claim_on_the_users_uncommitted_work_goes_to_the_user(repo, afterwards):
    crew = Crew(repo, independent(1))
    repo.write({"README.md": "mine"})
    repo.sh(afterwards)
    crew.workers["T1"] = lambda job: repo.refused("claim", "demo", job["id"], "README.md")
    assert crew.go()["question"]["id"].startswith("edits")


def test_a_file_that_the_first_worker_disowned_is_the_users_when_the_retry_claims_it(repo):
    crew = Crew(repo, independent(1))
    first = crew.runs("echo bad > t1.txt; echo private > README.md")
    crew.workers["T1"] = crew.in_turn(first, lambda job: repo.refused("claim", "demo", job["id"], "README.md"))
    crew.answer(crew.go(), "include", "edits")
    crew.workers["T1"] = crew.runs("echo ok > t1.txt; echo more >> README.md")
    crew.finish()
    assert "README.md" in repo.committed() and not repo.dirt()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["claim", "demo", "j1", "../outside"], "outside the repository"),
        (["claim", "demo", "j1", ".git/config"], "inside .git"),
        (["claim", "demo", "j1", PLAN], "not a worker's to change"),
        (["claim", "demo", "j1", "src/.."], "whole project"),
        (["claim", "demo", "j1", "**/*"], "whole project"),
        (["claim", "demo", "j1", "out/new.txt"], "git ignores"),
        (["claim", "demo", "j1", "out"], "git ignores"),
        (["claim", "demo", "j1", "link/a.py"], "through a link"),
        (["report", "demo", "j9", "--outcome", "done", "--summary", "s"], "use one of j1"),
        (["report", "demo", "j1", "--outcome", "pass", "--summary", "s"], "cannot report pass"),
        ([*DONE, "--undone", "docs"], "left undone"),
        ([*DONE, "--finding", "bad"], "priority"),
        (["answer", "demo", "start-0000", "go"], "not the open question"),
        (["note", "demo", "x", "--task", "T11"], "did you mean T1?"),
        (["next", "dmeo"], "did you mean demo?"),
    ],
)
def test_a_wrong_call_says_what_to_do_and_changes_nothing(repo, arguments, cause):
    (repo.path / "link").symlink_to("openspec")
    crew = Crew(repo, independent(1), files={".gitignore": "out/\n", "out/old.txt": ""})
    before = crew.next()
    assert cause in repo.json(*arguments)["error"]
    assert crew.next() == before


@pytest.mark.parametrize("afterwards", ["true", "rm -rf lib && mkdir lib"])
def test_a_path_in_a_submodule_cannot_be_claimed_even_before_it_is_fetched(repo, afterwards):
    Repo.create(repo.path / "lib")
    crew = Crew(repo, independent(1))
    repo.commit({".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../lib\n'})
    repo.sh(afterwards)
    crew.next()
    assert "submodule" in repo.refused("claim", "demo", "j1", "lib/a.py")


def test_a_task_in_a_submodule_is_refused(repo):
    Repo.create(repo.path / "lib")
    Crew(repo, graph_plan(independent(1), T1=["files: lib/a.py"]))
    assert "submodule" in repo.refused("next", "demo")


def test_a_report_stands_once_made(repo):
    crew = Crew(repo, independent(1))
    [job] = crew.next()["jobs"]
    crew.honest(job)
    crew.report(job)
    assert "stands" in repo.refused("report", "demo", "j1", "--outcome", "lost", "--summary", "s")
    crew.finish()


def test_eight_reports_at_once_are_all_kept(repo):
    crew = Crew(repo, independent(8))
    jobs = crew.next()["jobs"]
    repo.write({f"t{number}.txt": "ok" for number in range(1, 9)})
    commands = [["skillgen", "report", "demo", job["id"], "--outcome", "done", "--summary", "s"] for job in jobs]
    processes = [subprocess.Popen(command, cwd=repo.path, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in processes] == [0] * 8
    crew.finish()
    assert len(crew.briefs()) == 0 and len(crew.ticked()) == 8


def test_done_waits_until_each_changed_path_is_claimed_or_disowned(repo):
    crew = Crew(repo, independent(1), files={"gone.txt": ""})
    repo.write({"before.txt": "mine"})
    crew.next()
    repo.write({"t1.txt": "ok", "helper.sh": "", "idea.txt": "mine", "gone.txt": None})
    refusal = repo.refused(*DONE)
    assert "  gone.txt\n  helper.sh\n  idea.txt\n" in refusal and "before.txt" not in refusal
    repo.ok("claim", "demo", "j1", "helper.sh", "gone.txt")
    assert "helper.sh" not in repo.refused(*DONE)
    repo.ok(*DONE, "--not-mine", "idea.txt")
    crew.finish()
    assert repo.dirt() == ["?? before.txt", "?? idea.txt"] and not repo.stores("mine")
    assert "no job owns it: idea.txt" in repo.ok("status", "demo")


def test_a_worker_that_claims_what_the_user_has_just_edited_is_told_and_can_give_it_back(repo):
    crew = Crew(repo, independent(1))
    crew.next()
    repo.write({"t1.txt": "ok", "README.md": "private"})
    assert "Changed already: README.md." in repo.ok("claim", "demo", "j1", "README.md", "t1.txt", "new.txt")
    repo.ok(*DONE, "--not-mine", "README.md")
    crew.finish()
    assert repo.dirt() == [" M README.md"] and not repo.stores("private")


def test_a_file_that_a_lost_worker_left_is_put_to_the_retry(repo):
    crew = Crew(repo, independent(1))
    crew.runs("touch helper.sh", outcome="lost")(crew.next()["jobs"][0])
    [job] = crew.next()["jobs"]
    assert "helper.sh" in repo.refused("report", "demo", job["id"], *DONE[3:])
    crew.writes({"t1.txt": "ok", "helper.sh": ""})(job)
    crew.finish()
    assert not repo.dirt()


@pytest.mark.parametrize("folder", ["src", "."])
def test_disowning_a_folder_keeps_the_jobs_own_files_in_it(repo, folder):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt, src/a.py, src/b.py", "verify: `test -f t1.txt`"]))
    crew.next()
    repo.write({"t1.txt": "", "src/a.py": "", "src/b.py": "", "src/mine.py": ""})
    repo.ok(*DONE, "--not-mine", folder)
    crew.finish()
    assert repo.dirt() == ["?? src/mine.py"]


def test_a_worker_can_disown_the_users_file_in_a_folder_that_its_task_names(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: src/"]))
    crew.next()
    repo.write({"src/a.py": "", "src/drafts/mine.py": ""})
    repo.ok(*DONE, "--not-mine", "src/drafts")
    crew.finish()
    assert repo.dirt() == ["?? src/drafts/mine.py"]


ODD = ["at 12:30", "a\\b", "it's $x", "[id]", "-rf", "用户 手册", "two\nlines", ":(top)x", os.fsdecode(b"caf\xe9")]


@pytest.mark.parametrize("whose", ["worker", "user"])
def test_any_name_can_be_claimed_or_disowned(repo, whose):
    crew = Crew(repo, ANYTHING, files={"old 1:2": ""})
    crew.next()
    repo.ok("claim", "demo", "j1", "plain")
    repo.write({"plain": "", "old 1:2": None, **dict.fromkeys(ODD, "")})
    repo.refused(*DONE)
    if whose == "worker":
        repo.ok("claim", "demo", "j1", "--", "old 1:2", *ODD)
    repo.ok(*DONE, *(f"--not-mine={name}" for name in ["old 1:2", *ODD] if whose == "user"))
    crew.finish()
    left = repo.sh("git status --porcelain").out.splitlines()
    assert len(left) == (0 if whose == "worker" else len(ODD) + 1)
    repo.ok("status", "demo")


@pytest.mark.parametrize("fields", [{}, {"T1": []}])
def test_caches_and_what_the_checks_write_are_nobodys(repo, fields):
    crew = Crew(repo, graph_plan(independent(1), **fields), "checks: [echo $$ > coverage.xml]")
    crew.next()
    litter = {"__pycache__/a.pyc": "", ".omo/state.json": "", ".opencode/package.json": ""}
    repo.write({"t1.txt": "ok", **litter})
    repo.ok("claim", "demo", "j1", "t1.txt")
    repo.ok(*DONE)
    crew.finish()
    assert not set(repo.git("ls-files").splitlines()) & {"coverage.xml", *litter} and not repo.has("coverage.xml")
