"""Checkouts that release 0.1 left, under Python 3.11. Their texts hold an emoji which that Python did not know."""

import pytest
from crew import Crew
from pinned import unpack
from scratch import CHANGE, PLAN, Repo

from skillgen.rules import BRIEF, BRIEF_SECTIONS

MAIN_SPEC = "openspec/specs/greeting/spec.md"


@pytest.fixture
def left(tmp_path):
    return lambda name: unpack("v1", name, tmp_path)


def cloned(repo):
    repo.git("clone", "-q", ".", "../clone")
    return Crew(Repo(repo.path.with_name("clone")))


def test_an_open_wave_is_dispatched_again_on_its_files_with_no_question(left):
    crew = left("mid-wave")
    repo, record = crew.repo, crew.repo.read(f"{CHANGE}/skillgen-record.jsonl")
    action = crew.next()
    assert [job["tasks"] for job in action["jobs"]] == [["T2"], ["T3"]] and repo.read("t3.txt") == "half\n"
    crew.workers["T2"] = crew.says("done")
    crew.finish()
    assert all("Keep it short" in brief and "build on them" in brief for brief in crew.briefs())
    assert repo.git("show", "HEAD:extra.txt") == "half" and repo.dirt() == [" M README.md", "?? .env"]
    assert repo.read(f"{CHANGE}/skillgen-record.jsonl").startswith(record)
    assert crew.tasks("attempts") == {"T1": 1, "T2": 1, "T3": 1}


def test_run_takes_an_open_wave_over_too(left):
    crew = left("mid-wave")
    agent = """
        test "$SKILLGEN_TASKS" != T3 || sed -i s/half/ok/ t3.txt
        test $SKILLGEN_ROLE = worker && outcome=done || outcome=pass
        skillgen report demo $SKILLGEN_JOB --outcome $outcome --summary s
    """
    crew.repo.ok("run", "demo", "--yes", "--command", agent)
    assert crew.repo.git("show", "HEAD:extra.txt") == "half" and crew.repo.dirt() == [" M README.md", "?? .env"]


def test_a_rollback_sets_the_open_wave_aside_and_leaves_the_one_before(left):
    crew = left("mid-wave")
    crew.repo.ok("rollback", "demo")
    assert crew.ticked() == ["T1"] and crew.repo.dirt() == [" M README.md", "?? .env"]
    assert crew.repo.git("stash", "list", "--patch").count("+half") == 2


def test_an_open_wave_belongs_to_its_branch(left):
    crew = left("mid-wave")
    crew.repo.git("switch", "-qc", "other")
    assert crew.next()["question"]["id"].startswith("branch")


def test_a_wave_of_format_1_can_be_rolled_back(left):
    crew = left("finished")
    crew.repo.ok("rollback", "demo")
    assert not crew.ticked() and not crew.repo.has("t1.txt")


def test_what_a_worker_with_unknown_files_left_must_be_claimed_or_disowned(left):
    crew = left("plain-list")
    [job] = crew.next()["jobs"]
    refusal = crew.repo.refused("report", "demo", job["id"], "--outcome", "done", "--summary", "s")
    assert "half.txt" in refusal and "README.md" not in refusal
    crew.writes({"half.txt": "whole\n"})(job)
    crew.finish()
    assert crew.repo.dirt() == [" M README.md"]


def test_a_commit_that_was_killed_after_it_moved_the_branch_is_finished(left):
    crew = left("killed-in-commit")
    assert crew.repo.dirt()
    assert [job["tasks"] for job in crew.next()["jobs"]] == [["T2"]]
    assert crew.ticked() == ["T1"] and not crew.repo.dirt()


def test_work_that_blame_was_moving_off_the_disk_is_there_again(left):
    crew = left("killed-in-blame")
    assert [job["tasks"] for job in crew.next()["jobs"]] == [["T1"], ["T2"]]
    assert (crew.repo.read("t1.txt"), crew.repo.read("t2.txt")) == ("ok\n", "ok poison\n")


def test_a_blocked_task_stays_blocked_until_it_is_edited_and_an_open_question_is_asked_again(left):
    crew = left("blocked")
    assert [debt["text"] for debt in crew.repo.json("debt")["debt"]] == ["Slow"]
    crew.answer(crew.next(), "retry", "spec")
    assert "Blocked: T1" in crew.finish(ending="halted")["reason"] and crew.ticked() == ["T2", "T3"]
    crew.repo.edit(PLAN, ", 🫨.txt", "")
    crew.finish()


def test_approved_sections_of_a_design_stay_approved_until_they_are_edited(left):
    crew = left("designing")
    assert BRIEF_SECTIONS[2].lower() in crew.next("--phase", "brainstorm")["question"]["text"]
    crew.repo.edit(f"{CHANGE}/{BRIEF}", f"About {BRIEF_SECTIONS[1].lower()}", "Otherwise")
    assert "Otherwise" in crew.next("--phase", "brainstorm")["question"]["text"]


def test_approvals_that_only_the_journal_had_reach_a_clone(left):
    crew = left("designing")
    while (action := crew.next("--phase", "brainstorm"))["action"] == "ask":
        crew.answer(action, "approve")
    crew.repo.commit()
    assert cloned(crew.repo).next("--phase", "brainstorm")["action"] == "done"


def test_planning_gates_that_passed_are_not_judged_again_until_the_documents_change(left, openspec):
    crew = left("proposed")
    assert crew.next("--phase", "propose")["action"] == "done"
    crew.repo.edit(f"{CHANGE}/design.md", "Simple", "Subtle")
    assert [job["role"] for job in crew.next("--phase", "propose")["jobs"]] == ["plan-reviewer"]


def test_closing_verdicts_still_let_the_archive_through_even_in_a_clone(left, openspec):
    crew = left("finished")
    other = cloned(crew.repo)
    assert crew.next()["action"] == "done" and not crew.repo.dirt()
    other.repo.ok("verify", "--strict")
    assert "Untidy" in other.repo.ok("archive", "demo") and "greet warmly" in other.repo.read(MAIN_SPEC)


@pytest.mark.parametrize(
    ("path", "old", "objection"),
    [(f"{CHANGE}/design.md", "Simple", "gate has not passed"), (MAIN_SPEC, "SHALL greet", "was edited")],
)
def test_an_edit_since_then_still_stops_the_archive(left, openspec, path, old, objection):
    repo = left("finished").repo
    repo.edit(path, old, f"{old} enough")
    repo.commit()
    assert objection in repo.refused("archive", "demo")


@pytest.mark.parametrize("name", ["killed-before-archive", "killed-in-archive"])
def test_an_archive_that_was_killed_is_made_once(left, openspec, name):
    repo = left(name).repo
    repo.ok("archive", "demo")
    assert repo.subjects().count("chore(demo): archive") == 1 and not repo.dirt() and not repo.has(CHANGE)


def test_an_archived_change_keeps_its_debt_and_its_evidence(left):
    repo = left("archived").repo
    repo.ok("verify", "demo", "--strict")
    assert "grep -q ok t1.txt" in repo.ok("summary", "demo")
    [debt] = repo.json("debt")["debt"]
    repo.ok("debt", "close", debt["id"])
    assert debt["text"] == "Untidy" and not repo.json("debt")["debt"]
