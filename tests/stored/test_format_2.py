"""Checkouts as release 0.2 leaves them. If one fails, a stored event or digest has changed its meaning."""

import pytest
from pinned import unpack


@pytest.fixture
def left(tmp_path):
    return lambda name: unpack("v2", name, tmp_path)


def test_an_open_wave_goes_on_with_its_reports_claims_and_notes(left):
    crew = left("mid-wave")
    chore = crew.next()
    assert "Keep it short" in chore["what"]
    crew.repo.sh(chore["command"])
    crew.finish()
    assert [job["tasks"] for job in crew.jobs if job["role"] == "worker"] == [["T3"]]
    assert crew.repo.git("show", "HEAD:extra.txt") == "half" and crew.repo.dirt() == [" M README.md"]


def test_an_open_question_can_be_answered_and_a_blocked_task_stays_blocked(left):
    crew = left("blocked")
    crew.answer(crew.next(), "retry", "spec")
    assert "Blocked: T1" in crew.finish(ending="halted")["reason"] and crew.ticked() == ["T2", "T3"]
    assert "git stash apply" in crew.repo.ok("status", "demo")
    assert [debt["text"] for debt in crew.repo.json("debt")["debt"]] == ["Slow"]


def test_a_landing_that_was_killed_is_not_made_again(left):
    crew = left("killed-in-landing")
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1)", "Wave 2 (T2)"] and len(crew.jobs) == 1


def test_work_that_only_the_private_store_has_lands(left):
    crew = left("queued")
    crew.finish()
    assert crew.repo.read("t1.txt") == "ok, from a room\n" and not crew.jobs


def test_approvals_verdicts_ticks_and_bases_still_stand(left, openspec):
    crew = left("finished")
    for phase in ("brainstorm", "propose", "apply"):
        assert crew.next("--phase", phase)["action"] == "done"
    assert "Untidy" in crew.repo.ok("archive", "demo")


def test_an_archived_change_keeps_its_evidence(left):
    repo = left("archived").repo
    repo.ok("verify", "demo", "--strict")
    assert "grep -q ok t1.txt" in repo.ok("summary", "demo")
