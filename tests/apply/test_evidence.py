"""What a tick is worth: a command must be able to fail, and must still pass at the end."""

import pytest
from crew import ANYTHING, Crew, graph_plan, independent
from scratch import PLAN


def roles(crew):
    return [job["role"] for job in crew.jobs]


@pytest.mark.parametrize("verify", ["true", "grep -q ok t1.txt || true", "grep ok t1.txt | cat"])
def test_a_command_that_passes_without_the_work_gets_a_spec_review_and_an_unverified_tick(repo, verify):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", f"verify: `{verify}`"]))
    crew.finish()
    assert roles(crew) == ["worker", "spec-reviewer"] and verify in crew.briefs(role="spec-reviewer")[0]
    assert crew.tasks("state") == {"T1": "unverified"}


@pytest.mark.parametrize(("verify", "state"), [("true", "unverified"), ("grep -q ok built", "done")])
def test_a_setup_that_fails_without_the_work_does_not_vouch_for_a_command(repo, verify, state):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", f"verify: `{verify}`"]), "setup: cp t1.txt built")
    crew.finish()
    assert crew.tasks("state") == {"T1": state}


@pytest.mark.parametrize(("test", "state"), [("grep -q new app.sh", "done"), ("test -f app.sh", "unverified")])
def test_a_new_test_must_fail_on_the_old_code(repo, test, state):
    plan = graph_plan(independent(1), T1=["files: app.sh, tests/a.sh", "verify: `sh tests/a.sh`"])
    crew = Crew(repo, plan, files={"app.sh": "old"})
    crew.workers["T1"] = crew.writes({"app.sh": "new", "tests/a.sh": test})
    crew.finish()
    assert crew.tasks("state") == {"T1": state}


def test_work_lands_only_after_its_verdict_and_the_reviewer_sees_just_its_diff(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", "verify: `true`"]))
    repo.write({"README.md": "mine"})
    crew.do(crew.next())
    crew.judges["spec-reviewer"] = crew.in_turn(crew.says("fail", "--finding", "P1: too quiet"), crew.says("pass"))
    crew.do(crew.next())
    diff = repo.sh("git diff" + crew.jobs[-1]["text"].partition("`git diff")[2].partition("`")[0]).out
    assert "+ok" in diff and "mine" not in diff and not crew.waves()
    crew.workers["T1"] = crew.writes({"t1.txt": "OK!"})
    crew.finish()
    assert "too quiet" in crew.briefs("T1")[1] and repo.git("show", "HEAD:t1.txt") == "OK!"


def test_a_command_that_is_replaced_during_the_review_is_weighed_afresh(repo):
    crew = Crew(repo, independent(1), files={"tests/a.sh": "true\n"})
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", "tests/a.sh": None})
    crew.do(crew.next())
    crew.do(crew.next())
    repo.edit(PLAN, "grep -q ok t1.txt", "true")
    crew.answer(crew.next(), "keep", "plan")
    crew.finish()
    assert crew.tasks("state") == {"T1": "unverified"} and "spec-reviewer" in roles(crew)


@pytest.mark.parametrize(
    ("tests", "reviewed"),
    [
        ({"tests/a.sh": None}, True),
        ({"tests/a.sh": "one\n", "tests/new.sh": "1\n2\n3\n4\n"}, True),
        ({"tests/a.sh": "one\n2\nthree\nfour\n"}, False),
    ],
)
def test_taking_tests_away_gets_a_quality_review_in_any_tier(repo, tests, reviewed):
    crew = Crew(repo, independent(1), files={"tests/a.sh": "one\ntwo\nthree\n"})
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", **tests})
    crew.finish()
    assert ["tests/a.sh" in brief for brief in crew.briefs(role="quality-reviewer")] == [True] * reviewed


@pytest.mark.parametrize(("place", "state"), [(".", "done"), ("{}", "unverified")])
def test_checks_count_only_if_they_notice_spoiled_sources(repo, place, state):
    crew = Crew(repo, ANYTHING, f"checks: ['sh -n {place.format(repo.path)}/app.sh']", {"app.sh": "true\n"})
    crew.workers["1.1"] = crew.writes({"app.sh": "echo new\n"})
    crew.finish()
    assert crew.tasks("state") == {"1.1": state} and repo.read("app.sh") == "echo new\n"
    assert ("not looking at the room" in repo.ok("status", "demo")) == (state == "unverified")


def rivals(repo):
    """T2's work undoes T1's."""
    fields = {id: ["files: a.txt", f"verify: `grep -q {id} a.txt`"] for id in ("T1", "T2")}
    crew = Crew(repo, graph_plan({"T1": [], "T2": ["T1"]}, **fields))
    crew.workers = {id: crew.writes({"a.txt": id}) for id in fields}
    return crew


def test_a_tick_that_later_work_broke_is_reopened_before_the_end(repo):
    crew = rivals(repo)
    crew.workers["T1"] = crew.in_turn(crew.workers["T1"], crew.writes({"a.txt": "T1 T2"}))
    crew.finish()
    assert "later work broke its command" in crew.briefs("T1")[1]
    assert repo.git("show", "HEAD:a.txt") == "T1 T2" and crew.ticked() == ["T1", "T2"]


@pytest.mark.parametrize("retry", ["undoes T2", "is blocked"])
def test_a_command_that_reopening_did_not_mend_may_be_retired(repo, retry):
    crew = rivals(repo)
    if retry == "is blocked":
        crew.workers["T1"] = crew.in_turn(crew.workers["T1"], crew.says("blocked"))
    crew.answer(crew.go(), "retire", "broken")
    assert "Retired command: grep -q T1 a.txt" in crew.finish()["summary"]
    assert crew.ticked() == ["T1", "T2"] and not repo.dirt()


def test_a_check_that_the_last_task_brought_runs_before_the_end(repo):
    crew = Crew(repo, {"T1": []})
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", "Makefile": "test:\n\tfalse\n"})
    action = crew.go()
    assert "`make test` exited" in action["question"]["text"]
    crew.answer(action, "accept", "red")
    assert "Advisory check: make test" in crew.finish()["summary"]
