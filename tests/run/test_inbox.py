"""claim, red and report."""

import sys

import pytest
from crew import Crew, graph_plan, independent
from scratch import PLAN

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider tests/test_a.py"
TEST = "def test_a():\n    from a import VALUE\n"


def start(repo, verify=PYTEST):
    crew = Crew(
        repo,
        graph_plan(independent(1), T1=["files: a.py, tests/test_a.py", f"verify: `{verify}`"]),
        "caps: {command_seconds: 20}",
    )
    return crew, crew.next()["jobs"][0]


def test_done_needs_a_test_that_was_seen_to_fail(repo):
    crew, job = start(repo)
    repo.write({"tests/test_a.py": TEST})
    assert "skillgen red demo j1" in repo.refused("report", "demo", "j1", "--outcome", "done", "--summary", "s")
    assert "No module named 'a'" in repo.ok("red", "demo", "j1")
    crew.writes({"a.py": "VALUE = 1\n"})(job)
    crew.finish()


@pytest.mark.parametrize(
    ("verify", "files", "cause"),
    [
        (PYTEST, {}, "does not exist yet"),
        (PYTEST, {"tests/test_a.py": ""}, "ran no test"),
        (PYTEST, {"tests/test_a.py": "def test_a(): pass"}, "already passes"),
        (PYTEST, {"tests/test_a.py": TEST, "a.py": ""}, "a.py has already changed"),
        ("no-such-runner", {"tests/test_a.py": TEST}, "could not start"),
    ],
)
def test_red_takes_only_a_real_failure(repo, verify, files, cause):
    start(repo, verify)
    repo.write(files)
    assert cause in repo.refused("red", "demo", "j1")
    repo.refused("report", "demo", "j1", "--outcome", "done", "--summary", "s")


def test_red_does_not_take_a_time_out(repo):
    start(repo, "sleep 60")
    repo.write({"tests/test_a.py": TEST, "skillgen.yaml": "caps: {command_seconds: 1}"})
    assert "ran out of time" in repo.refused("red", "demo", "j1")


def test_reviewers_see_why_red_was_skipped(repo):
    crew = Crew(repo, graph_plan(independent(4), T1=["files: t1.txt, tests/", "verify: `true`"]))
    crew.workers["T1"] = lambda job: (repo.ok("red", "demo", job["id"], "--skip", "Only a rename"), crew.honest(job))
    crew.finish()
    assert "Only a rename" in crew.briefs("T1", "spec-reviewer")[0]


def test_a_free_path_is_granted_and_a_manifest_brings_its_lock_file(repo):
    crew = Crew(repo, independent(1))
    [job] = crew.next()["jobs"]
    repo.ok("claim", "demo", job["id"], str(repo.path / "web/package.json"))
    crew.writes({"t1.txt": "ok", "web/package.json": "{}", "web/yarn.lock": ""})(job)
    crew.finish()
    assert "web/yarn.lock" in repo.committed()


def test_a_path_that_a_running_task_owns_defers_the_claimant_at_no_cost(repo):
    crew = Crew(repo, independent(4), "caps: {attempts: 1}")

    def claimant(job):
        repo.write({"t2.txt": "half"})
        assert "belongs to T1" in repo.refused("claim", "demo", job["id"], "t1.txt")

    crew.workers["T2"] = crew.in_turn(claimant, crew.writes({"t1.txt": "ok too", "t2.txt": "ok"}))
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1, T3, T4)", "Wave 2 (T2)"]
    assert "`t2.txt`, `t1.txt`" in crew.briefs("T2")[1]


@pytest.mark.parametrize("afterwards", ["true", "git add README.md && git restore --source=HEAD README.md"])
def test_a_claim_on_the_users_uncommitted_work_goes_to_the_user(repo, afterwards):
    crew = Crew(repo, independent(1))
    repo.write({"README.md": "mine"})
    repo.sh(afterwards)
    crew.workers["T1"] = lambda job: repo.refused("claim", "demo", job["id"], "README.md")
    assert crew.go()["question"]["id"].startswith("edits")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["claim", "demo", "j1", "../outside"], "outside the repository"),
        (["claim", "demo", "j1", ".git/config"], "inside .git"),
        (["claim", "demo", "j1", PLAN], "not a worker's to change"),
        (["report", "demo", "j9", "--outcome", "done", "--summary", "s"], "use one of j1"),
        (["report", "demo", "j1", "--outcome", "pass", "--summary", "s"], "cannot report pass"),
        (["report", "demo", "j1", "--outcome", "done", "--summary", "s", "--undone", "docs"], "left undone"),
        (["report", "demo", "j1", "--outcome", "done", "--summary", "s", "--finding", "bad"], "priority"),
        (["answer", "demo", "start-0000", "go"], "not the open question"),
        (["note", "demo", "x", "--task", "T11"], "did you mean T1?"),
        (["next", "dmeo"], "did you mean demo?"),
    ],
)
def test_a_wrong_call_says_what_to_do_and_changes_nothing(repo, arguments, cause):
    crew = Crew(repo, independent(1))
    before = crew.next()
    assert cause in repo.json(*arguments)["error"]
    assert crew.next() == before


def test_a_report_stands_once_made(repo):
    crew = Crew(repo, independent(1))
    [job] = crew.next()["jobs"]
    crew.honest(job)
    crew.report(job)
    assert "stands" in repo.refused("report", "demo", "j1", "--outcome", "lost", "--summary", "s")
    crew.finish()


def test_a_file_that_the_user_called_theirs_cannot_be_claimed(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    repo.ok("note", "demo", "Again", "--task", "T1")
    [job] = crew.next()["jobs"]
    crew.honest(job)
    repo.write({"README.md": "mine"})
    crew.answer(crew.next(), "leave", "stray")
    repo.ok("note", "demo", "Once more", "--task", "T1")
    [job] = crew.next()["jobs"]
    assert "README.md holds the user's" in repo.refused("claim", "demo", job["id"], "README.md")
