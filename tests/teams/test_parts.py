"""Doing a part of a change: `--only`, deferred tasks, and what follows a closing gate's findings."""

import pytest
from crew import DIAMOND, Crew, graph_plan, independent
from scratch import CHANGE, PLAN

LIGHT = "tiers: {trivial: 0}\n"
FULL = "tiers: {trivial: 0, light: 0}\n"


def test_only_takes_a_task_with_its_needs_and_every_printed_command_repeats_it(repo):
    crew = Crew(repo, DIAMOND, confirm="start")
    question = crew.next("--only", "t3")["question"]
    assert "Waves: [T1], [T3]\n" in question["text"] and "t5.txt" not in question["text"]
    assert "next demo --only t3" in repo.ok("answer", "demo", question["id"], "go")
    assert "When all have returned: skillgen next demo --only t3" in repo.ok("next", "demo", "--only", "t3")
    assert "Still open: T2, T4, T5" in crew.finish("--only", "t3")["summary"]
    assert crew.ticked() == ["T1", "T3"] and not crew.briefs(role="verifier")
    assert "--only names T9, which is not in the plan" in repo.refused("next", "demo", "--only", "T9")


def test_only_takes_a_numbered_section(repo):
    crew = Crew(repo, "".join(f"## {n}. Part\n- [ ] {n}.1 First\n- [ ] {n}.2 Second\n" for n in (1, 2, 10)))
    crew.finish("--only", "1")
    assert crew.ticked() == ["1.1", "1.2"]


@pytest.fixture
def deferred(repo, documents):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]}, LIGHT, documents)
    crew.workers["T2"] = crew.in_turn(crew.says("needs-user"), crew.honest)
    crew.answer(crew.go(), "defer", "person")
    assert "Left for the user" in crew.finish()["summary"]
    return crew


def test_a_deferred_task_holds_the_archive_until_anyone_ticks_it(deferred, clone, openspec):
    assert "no finding that they are open:\n```\nT2: Write part T2" in deferred.briefs(role="verifier")[0]
    assert deferred.tasks("failure")["T2"] is None
    bob = clone(deferred.repo, "bob")
    assert bob.next()["action"] == "done"
    assert "tasks are open: T2" in bob.repo.refused("archive", "demo")
    assert "once a person has done T2, tick that" in bob.repo.refused("verify", "--strict")
    bob.repo.edit(PLAN, "[ ] T2", "[x] T2")
    bob.repo.ok("verify", "--strict")
    assert bob.next()["action"] == "done" and not bob.repo.dirt()
    bob.repo.ok("archive", "demo")
    assert "T2 Write part T2 (done by a person)" in bob.repo.ok("summary", "demo")


def test_a_note_hands_a_deferred_task_back_to_a_worker(deferred):
    deferred.repo.ok("note", "demo", "Staging is up now", "--task", "T2")
    deferred.finish()
    assert deferred.tasks("state") == {"T1": "done", "T2": "done"}


def test_a_task_that_the_user_confirms_passes_strict_without_its_command(repo):
    crew = Crew(repo, independent(1))
    crew.workers["T1"] = crew.says("needs-user")
    crew.answer(crew.go(), "done", "person")
    crew.finish()
    assert "0 of 0 commands" in repo.ok("verify", "--strict")


@pytest.mark.parametrize(("role", "edits_spec"), [("tester", False), ("verifier", False), ("tester", True)])
def test_after_a_follow_up_the_tester_repeats_only_what_failed_unless_the_spec_changed(
    repo, documents, role, edits_spec
):
    crew = Crew(repo, independent(1), FULL, documents)
    crew.judges[role] = crew.in_turn(crew.says("fail", "--finding", "P1: the link is dead"), crew.says("pass"))
    while (action := crew.next())["jobs"][0]["tasks"] != ["F1"]:
        crew.do(action)
    crew.do(action)
    if edits_spec:
        repo.edit(f"{CHANGE}/specs/basket/spec.md", "be shared", "be sold")
    while (action := crew.go())["action"] == "ask":
        crew.answer(action, "keep")
    first, second = crew.briefs(role="tester")
    assert "Run every scenario" in first and "the link is dead" in second
    assert ("Run every scenario" in second, "Repeat only" in second) == (edits_spec, not edits_spec)


def test_a_retry_that_reports_done_does_not_tick_the_task_that_needs_a_person(repo):
    crew = Crew(repo, "- [ ] 1.1 One\n- [ ] 1.2 Look at staging\n", "checks: ['! grep -q bad a.txt']\n")
    first = crew.writes({"a.txt": "bad"}, "needs-user", "--task", "1.2")
    crew.workers["1.1"] = crew.in_turn(first, crew.writes({"a.txt": "ok"}))
    assert "Only a person can do 1.2: Look at staging\nj1 says" in crew.go()["question"]["text"]
    assert crew.ticked() == ["1.1"]


def test_other_commands_repeat_only_until_those_tasks_are_done(repo):
    crew = Crew(repo, graph_plan(independent(3), T1=[], T2=[]), LIGHT)
    again = "next demo --only T1 --only T2\n"
    assert crew.next("--only", "T1", "T2")["action"] == "work"
    assert again in repo.ok("claim", "demo", "T1", "t1.txt") and again in repo.ok("note", "demo", "Be brief")
    assert again in repo.sh(crew.next("--only", "T1", "T2")["command"]).out
    crew.finish("--only", "T1", "T2")
    assert "Next: skillgen next demo\n" in repo.ok("note", "demo", "Now the rest")


def test_a_new_task_that_takes_the_id_of_a_deferred_one_goes_to_a_worker(repo):
    crew = Crew(repo, "- [ ] 1.1 Look at staging\n")
    crew.workers["1.1"] = crew.says("needs-user")
    crew.answer(crew.go(), "defer")
    crew.finish()
    repo.write({PLAN: "- [ ] 1.1 Write the parser\n- [ ] 1.2 Look at staging\n"})
    assert crew.next()["jobs"][0]["tasks"] == ["1.1", "1.2"]
