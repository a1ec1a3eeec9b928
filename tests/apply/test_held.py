"""Tests that must fail first are held, and land with the code that passes them."""

import pytest
from crew import Crew, graph_plan

SUITE = "for test in tests/*.sh; do sh $test || exit 1; done"
CHAIN = {"T1": [], "T2": ["T1"]}
LONGER = {**CHAIN, "T3": ["T2"]}


def start(repo, graph, tests, config="", **fields):
    """T1 writes a test for each of these tasks' files."""
    plan = graph_plan(graph, T1=["files: tests/"], **fields)
    crew = Crew(repo, plan, f"checks: ['{SUITE}']\n{config}", {"tests/old.sh": "true\n"})
    crew.workers["T1"] = crew.writes({f"tests/{name}.sh": f"grep -q ok {name}.txt\n" for name in tests})
    return crew


def test_held_tests_wait_while_other_work_lands_and_no_commit_is_red(repo):
    crew = start(repo, LONGER, ["t3"])
    for _ in range(2):
        crew.do(crew.next())
    assert crew.tasks("state")["T1"] == "held" and "tests/t3.sh" in crew.briefs("T2")[0]
    crew.finish()
    assert crew.waves() == ["Wave 1 (T2)", "Wave 2 (T1, T3)"] and not repo.dirt()
    assert crew.tasks("attempts") == dict.fromkeys(LONGER, 1)


def test_work_whose_command_needs_the_held_tests_is_held_with_them(repo):
    crew = start(repo, LONGER, ["t2", "t3"], T2=["files: t2.txt", "verify: `sh tests/t2.sh`"])
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1, T2, T3)"] and not repo.dirt()
    assert set(crew.tasks("state").values()) == {"done"}


def test_wrong_code_is_not_excused_by_held_tests(repo):
    crew = start(repo, CHAIN, ["t2"], T2=["files: t2.txt", "verify: `sh tests/t2.sh`"])
    crew.workers["T2"] = crew.in_turn(crew.writes({"t2.txt": "bad"}), crew.honest)
    crew.finish()
    assert crew.tasks("attempts") == {"T1": 1, "T2": 2} and len(crew.waves()) == 1


@pytest.mark.parametrize("mended", [True, False])
def test_tests_that_nothing_made_pass_go_to_a_worker_who_may_change_code(repo, mended):
    crew = start(repo, LONGER, ["t2", "extra"], T2=["files: t2.txt", "verify: `sh tests/t2.sh`"])
    crew.workers["T1"] = crew.in_turn(crew.workers["T1"], crew.writes({"extra.txt": "ok" if mended else "bad"}))
    crew.finish(ending="done" if mended else "halted")
    assert "Change the code until they pass" in crew.briefs("T1")[1] and not repo.dirt()
    assert crew.ticked() == (["T1", "T2", "T3"] if mended else ["T3"])
    if not mended:
        assert {"tests/extra.sh", "t2.txt"} < set(repo.git("stash", "show", "--name-only").split())


def test_held_tests_outlast_a_blocked_task_and_land_when_it_is_done(repo):
    crew = start(repo, CHAIN, ["t2"], "caps: {attempts: 1}", T2=["files: t2.txt, tests/", "verify: `sh tests/t2.sh`"])
    crew.workers["T2"] = crew.in_turn(crew.writes({"t2.txt": "bad", "tests/t2.sh": "false"}), crew.honest)
    crew.finish(ending="halted")
    assert repo.dirt() == ["?? tests/t2.sh"] and "grep" in repo.read("tests/t2.sh") and not crew.ticked()
    repo.ok("note", "demo", "Try again", "--task", "T2")
    crew.finish()
    assert len(crew.briefs("T1")) == 1 and not repo.dirt()


@pytest.mark.parametrize("last", ["t2", "t3"])
def test_a_later_worker_may_correct_a_held_test(repo, last):
    crew = start(repo, LONGER, {"t2", last})
    crew.workers["T2"] = crew.writes({"t2.txt": "ok", "tests/t2.sh": "grep ok t2.txt\n"})
    crew.finish()
    assert repo.git("show", "HEAD:tests/t2.sh") == "grep ok t2.txt" and not repo.dirt()
    assert crew.tasks("attempts") == dict.fromkeys(LONGER, 1)


def test_a_later_worker_that_deletes_a_held_test_is_reviewed_for_it(repo):
    crew = start(repo, CHAIN, ["t2", "hard"])
    crew.workers["T2"] = crew.writes({"t2.txt": "ok", "tests/hard.sh": None})
    crew.finish()
    assert "tests/hard.sh" in crew.briefs("T2", "quality-reviewer")[0] and not repo.dirt()


@pytest.mark.parametrize("choice", ["keep", "include"])
def test_the_users_edit_to_a_held_test_is_a_question(repo, choice):
    crew = start(repo, CHAIN, ["t2"])
    crew.do(crew.next())
    crew.do(crew.next())
    repo.sh("echo '# mine' >> tests/t2.sh")
    crew.answer(crew.go(), choice, "changed")
    crew.finish()
    assert ("mine" in repo.git("show", "HEAD:tests/t2.sh")) == (choice == "include")
    assert "mine" in repo.read("tests/t2.sh") and crew.tasks("attempts") == {"T1": 1, "T2": 1}


def test_a_note_sends_held_tests_back_and_they_are_held_again(repo):
    crew = start(repo, LONGER, ["t3"])
    crew.workers["T1"] = crew.in_turn(crew.workers["T1"], crew.runs("echo 'test -s t3.txt' >> tests/t3.sh"))
    crew.do(crew.next())
    crew.do(crew.next())
    repo.ok("note", "demo", "Test more", "--task", "T1")
    crew.finish()
    assert "test -s" in repo.git("show", "HEAD:tests/t3.sh") and not repo.dirt()


def test_a_formatter_may_change_held_tests(repo):
    crew = start(repo, LONGER, ["t3"])
    repo.hook("pre-commit", "sed -i 's/grep -q/grep -qs/; s/-qss/-qs/' tests/*.sh")
    crew.finish()
    assert repo.read("tests/t3.sh") == "grep -qs ok t3.txt\n" and not repo.dirt()


def test_without_isolation_tests_are_held_too(repo):
    crew = start(repo, LONGER, ["t3"], "isolate: false")
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1, T2, T3)"] and not repo.dirt()


@pytest.mark.parametrize("fields", [["files: tests/, app.sh"], ["files: tests/", "verify: `test -f tests/a.sh`"]])
def test_red_work_with_code_or_a_command_of_its_own_simply_fails(repo, fields):
    plan = graph_plan(CHAIN, T1=fields)
    crew = Crew(repo, plan, f"checks: ['{SUITE}']\ncaps: {{attempts: 1}}", {"tests/old.sh": "true\n"})
    crew.workers["T1"] = crew.runs("echo false > tests/a.sh; touch app.sh")
    crew.finish(ending="halted")
    assert not crew.briefs("T2")


def test_tests_stay_held_for_a_task_outside_only(repo):
    crew = start(repo, {**CHAIN, "T3": []}, ["t2"])
    for only in ("T1", "T3"):
        assert "The work of T1 is held" in crew.finish("--only", only)["summary"]
    crew.finish()
    assert crew.waves() == ["Wave 1 (T3)", "Wave 2 (T1, T2)"] and len(crew.briefs("T1")) == 1


def test_a_rollback_leaves_what_the_user_has_since_put_in_the_held_works_folder(repo):
    crew = start(repo, CHAIN, ["t2"])
    crew.do(crew.next())
    crew.next()
    repo.write({"tests/mine.sh": "true\n", "tests/old.sh": "true # Edited\n"})
    repo.ok("rollback", "demo")
    assert repo.dirt() == [" M tests/old.sh", "?? tests/mine.sh"]
    assert repo.git("stash", "show", "--name-only") == "tests/t2.sh"
