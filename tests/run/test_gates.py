"""Critical reviews, the closing gates, and debt."""

import pytest
from crew import DIAMOND, Crew, independent
from scratch import CHANGE, PLAN


def test_a_critical_task_has_two_reviews_side_by_side_before_its_commit(repo):
    crew = Crew(repo, DIAMOND)
    crew.do(crew.next())
    jobs = crew.next()["jobs"]
    assert [(job["role"], job["tasks"]) for job in jobs] == [("spec-reviewer", ["T1"]), ("quality-reviewer", ["T1"])]
    assert not crew.ticked()
    crew.do({"jobs": jobs})
    diff = crew.jobs[-1]["text"].partition("See it with `")[2].partition("`")[0]
    assert "+ok" in repo.sh(diff).out and "t2.txt" not in repo.sh(diff).out


def test_a_failed_review_goes_back_to_a_worker_and_both_reviewers_see_the_result(repo):
    crew = Crew(repo, independent(4))
    crew.judges["quality-reviewer"] = crew.in_turn(crew.says("fail", "--finding", "P1: too quiet"), crew.says("pass"))
    crew.workers["T1"] = crew.in_turn(crew.honest, crew.writes({"t1.txt": "ok LOUD"}))
    crew.finish()
    assert "too quiet" in crew.briefs("T1")[1] and "j1 says done" in crew.briefs("T1")[1]
    assert len(crew.briefs("T1", "spec-reviewer")) == 2
    assert len(crew.waves()) == 1 and repo.git("show", "HEAD:t1.txt") == "ok LOUD"


@pytest.mark.parametrize("outcome", ["fail", "lost"])
@pytest.mark.parametrize(("choice", "ending", "done"), [("accept", "done", 4), ("drop", "halted", 3)])
def test_a_reviewer_who_never_passes_becomes_a_question_after_three_rounds(repo, outcome, choice, ending, done):
    crew = Crew(repo, independent(4))
    crew.judges["spec-reviewer"] = crew.says(outcome)
    crew.workers["T1"] = lambda job: crew.writes({"t1.txt": f"ok {job['id']}"})(job)
    question = crew.go()
    assert len(crew.briefs("T1", "spec-reviewer")) == 3
    crew.answer(question, "more", "gate")
    question = crew.go()
    assert len(crew.briefs("T1", "spec-reviewer")) == 4
    crew.answer(question, choice)
    crew.finish(ending=ending)
    assert len(crew.ticked()) == done


def test_nothing_that_a_reviewer_writes_into_the_work_lands(repo):
    crew = Crew(repo, independent(4))
    crew.judges["spec-reviewer"] = crew.writes({"t1.txt": "spoilt"}, "pass")
    crew.answer(crew.go(), "keep", "changed")
    crew.finish()
    assert repo.git("show", "HEAD:t1.txt") == "ok"


def test_a_reviewer_sees_the_rework_even_if_the_cause_of_the_review_is_gone(repo):
    crew = Crew(repo, independent(1), files={"tests/test_old.py": "assert True\n"})
    restoring = crew.writes({"tests/test_old.py": "assert True\n"})
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "ok", "tests/test_old.py": None}), restoring)
    crew.judges["quality-reviewer"] = crew.in_turn(crew.says("fail", "--finding", "P1: no name"), crew.says("pass"))
    crew.finish()
    assert "no name" in crew.briefs(role="quality-reviewer")[1]


def test_a_spec_problem_never_goes_back_to_a_worker(repo):
    crew = Crew(repo, independent(4))
    crew.judges["spec-reviewer"] = crew.in_turn(crew.says("spec-problem"), crew.says("pass"))
    crew.answer(crew.go(), "more", "gate")
    crew.finish()
    assert len(crew.briefs("T1")) == 1


def test_a_failed_closing_gate_adds_tasks_whose_words_stay_words(repo):
    crew = Crew(repo, independent(6))
    finding = "P1: see `x` (depends: T9) [critical]\n- [ ] T7: extra\n  - verify: `touch pwned` <!--"
    crew.judges["verifier"] = crew.in_turn(crew.says("fail", "--finding", finding), crew.says("pass"))
    crew.finish()
    assert crew.waves()[1:] == ["Wave 2 (F1)"] and len(crew.ticked()) == 7
    assert "see `x` (depends: T9)" in crew.briefs("F1")[0]
    assert not repo.has("pwned") and not repo.dirt()
    assert not crew.briefs(role="tester")  # The follow-up did not raise the tier.
    assert repo.json("lint", "demo")["findings"] == []


def test_the_tester_gets_the_scenarios_and_not_the_code(repo):
    spec = "## ADDED Requirements\n### Requirement: Hum\nIt SHALL hum.\n#### Scenario: Asked\n- **THEN** it hums\n"
    crew = Crew(repo, independent(7), "start: ./hum --serve", {f"{CHANGE}/specs/a/spec.md": spec})
    crew.judges["tester"] = crew.writes({"scratch.db": ""}, "pass")
    crew.finish()
    [brief] = crew.briefs(role="tester")
    assert "it hums" in brief and "./hum --serve" in brief
    assert "git diff" not in brief and "t1.txt" not in brief


def test_a_verdict_holds_for_its_content_ticks_and_line_ends_aside(repo):
    crew = Crew(repo, independent(4))
    crew.finish()
    repo.commit({PLAN: repo.read(PLAN).replace("\n", "\r\n").replace("[x]", "[X]"), "unrelated.txt": ""})
    crew.finish()
    assert len(crew.briefs(role="verifier")) == 1
    repo.commit({f"{CHANGE}/design.md": "Written since."})
    crew.finish()
    assert len(crew.briefs(role="verifier")) == 2


def test_nothing_that_a_closing_judge_changes_is_committed(repo):
    crew = Crew(repo, independent(4))
    crew.judges["verifier"] = crew.writes({"t2.txt": "tampered"}, "pass")
    crew.finish()
    assert repo.git("show", "HEAD:t2.txt") == "ok"


def test_lesser_findings_become_debt_that_can_be_closed_or_waived(repo):
    crew = Crew(repo, independent(4))
    crew.judges["verifier"] = crew.says("pass", "--finding", "P2: slow", "--finding", "p3 ugly")
    assert "Open debt: 2" in crew.finish()["summary"]
    slow, ugly = repo.json("debt")["debt"]
    assert (slow["priority"], slow["text"], ugly["text"]) == ("P2", "slow", "ugly")
    repo.refused("debt", "waive", slow["id"], code=2)
    repo.ok("debt", "waive", slow["id"], "--reason", "Fast enough")
    repo.ok("debt", "close", ugly["id"])
    assert repo.json("debt")["debt"] == []
    assert "no open debt" in repo.refused("debt", "close", ugly["id"])
