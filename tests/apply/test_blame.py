"""Whose work fails, and what happens when it is nobody's."""

import pytest
from crew import Crew, graph_plan, independent

GUARD = "! grep -qs poison t*.txt"


@pytest.mark.parametrize(("breaker", "through"), [("T1", "verify"), ("T4", "verify"), ("T1", "checks")])
def test_a_worker_that_breaks_its_neighbour_is_the_only_one_charged(repo, breaker, through):
    fields = {"T2": ["files: t2.txt", f"verify: `test -f t2.txt && {GUARD}`"]} if through == "verify" else {}
    crew = Crew(repo, graph_plan(independent(4), **fields), f"checks: ['{GUARD}']" if through == "checks" else "")
    poisoner = crew.writes({f"{breaker.lower()}.txt": "ok poison"})
    crew.workers[breaker] = crew.in_turn(poisoner, crew.honest)
    crew.finish()
    assert crew.tasks("attempts") == {id: 2 if id == breaker else 1 for id in independent(4)}
    assert crew.waves()[1] == f"Wave 2 ({breaker})"


def test_a_retry_must_pass_the_command_that_it_was_blamed_for(repo):
    crew = Crew(repo, graph_plan(independent(4), T2=["files: t2.txt", f"verify: `test -f t2.txt && {GUARD}`"]))
    crew.workers["T1"] = crew.writes({"t1.txt": "ok poison"})
    crew.finish(ending="halted")
    assert crew.ticked() == ["T2", "T3", "T4"] and GUARD in crew.briefs("T1")[1]


@pytest.mark.parametrize(("culprit", "content", "most"), [(1, "ok poison", 8), (8, "ok poison", 8), (5, "bad", 1)])
def test_one_culprit_among_eight_costs_few_runs_of_the_suite(repo, outside, culprit, content, most):
    crew = Crew(repo, independent(8), f"checks: ['echo >> {outside}/runs; {GUARD}']")
    crew.workers[f"T{culprit}"] = crew.writes({f"t{culprit}.txt": content})
    crew.do(crew.next())
    (outside / "runs").write_text("")
    crew.next()
    assert 0 < len((outside / "runs").read_text()) <= most
    assert [id for id, failure in crew.tasks("failure").items() if failure] == [f"T{culprit}"]
    assert repo.read(f"t{culprit}.txt") == content


def test_of_two_that_fail_only_together_one_lands(repo):
    crew = Crew(repo, independent(4), "checks: ['test ! -f t1.txt -o ! -f t3.txt']\ncaps: {attempts: 1}")
    crew.finish(ending="halted")
    assert crew.ticked() == ["T1", "T2", "T4"] and not repo.dirt()


def test_a_tip_that_turns_red_during_a_wave_is_charged_to_nobody(repo):
    crew = Crew(repo, independent(4), "checks: [test ! -f broken]\ncaps: {attempts: 1}")
    crew.do(crew.next())
    repo.sh("touch broken && git add broken && git commit -qm mine")
    question = crew.go()
    repo.sh("git rm -q broken && git commit -qm mended")
    crew.answer(question, "retry", "red")
    crew.finish()
    assert set(crew.tasks("attempts").values()) == {1}


def test_a_setup_that_the_work_breaks_fails_that_work(repo):
    crew = Crew(repo, independent(4), f"setup: '{GUARD}'\ncaps: {{attempts: 1}}")
    crew.workers["T3"] = crew.writes({"t3.txt": "ok poison"})
    crew.finish(ending="halted")
    assert crew.ticked() == ["T1", "T2", "T4"] and GUARD in crew.tasks("failure")["T3"]


def test_a_check_that_was_red_before_is_a_question_and_then_advisory(repo):
    crew = Crew(repo, independent(1), "checks: ['echo $((6 * 7)); false', 'true']")
    question = crew.go()
    assert question["question"]["text"].endswith("42") and "Mend" in question["question"]["options"][0]["label"]
    crew.answer(question, "accept", "red")
    assert "Advisory check: echo" in crew.finish()["summary"] and "Advisory" in repo.ok("status", "demo")
    assert crew.tasks("evidence") == {"T1": ["grep -q ok t1.txt", "true"]}


def test_a_red_check_that_the_user_mends_outside_the_tree_is_run_again(repo, outside):
    crew = Crew(repo, independent(1), f"checks: [test -f {outside}/installed]")
    question = crew.go()
    (outside / "installed").touch()
    crew.answer(question, "retry")
    crew.finish()


@pytest.mark.parametrize("mend", ["carry: [built]", "setup: touch built"])
def test_red_only_in_the_room_is_work_for_the_main_agent(repo, mend):
    crew = Crew(repo, independent(1), "checks: [test -f built]\n", {".gitignore": "built", "built": ""})
    action = crew.next()
    assert action["action"] == "work" and "`carry`" in action["what"]
    repo.write({"skillgen.yaml": repo.read("skillgen.yaml") + mend})
    crew.finish()
    assert crew.tasks("state") == {"T1": "done"}


def test_red_only_in_the_room_is_then_a_question_whose_last_option_is_the_checkout(repo):
    crew = Crew(repo, independent(1), "checks: [test -f built]", {".gitignore": "built", "built": ""})
    assert crew.next()["action"] == "work"
    question = crew.next()
    assert question["question"]["options"][-1]["command"].endswith(" checkout")
    crew.answer(question, "checkout", "room")
    crew.finish()
    assert "Checked in the checkout" in repo.ok("status", "demo")


def test_without_isolation_commands_run_in_the_checkout_and_never_without_the_work(repo, outside):
    verify = f"verify: `ls $PWD/t1.txt >> {outside}/seen 2>&1`"
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", verify]), "isolate: false")
    crew.finish()
    assert set((outside / "seen").read_text().splitlines()) == {f"{repo.path}/t1.txt"}
    assert "Checked in the checkout, not on a clean copy of the commit: T1" in repo.ok("status", "demo")


@pytest.mark.parametrize("content", ["bad", "ok poison"])
def test_without_isolation_no_tick_rests_on_failed_work_that_is_still_on_the_disk(repo, content):
    plan = graph_plan(independent(4), T2=["files: t2.txt", "verify: `test -f t1.txt`"])
    crew = Crew(repo, plan, f"isolate: false\nchecks: ['{GUARD}']")
    crew.workers["T1"] = crew.writes({"t1.txt": content})
    crew.finish(ending="halted")
    assert not {"T1", "T2"} & set(crew.ticked()) and not repo.dirt()
