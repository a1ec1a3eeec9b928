"""Agents and users who edit the documents, or do blunt things with git, in the middle of a wave."""

import pytest
from crew import ANYTHING, Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo

TICK = f"sed -i 's/- . . T1/- [x] T1/' {PLAN}"


@pytest.mark.parametrize(("choice", "ticked"), [("keep", []), ("mine", ["T1"])])
def test_a_box_ticked_during_a_wave_is_a_question(repo, choice, ticked):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt"]))
    crew.workers["T1"] = crew.in_turn(crew.runs(TICK), crew.says("done"))
    crew.answer(crew.go(), choice, "plan")
    crew.finish(ending="done" if ticked else "halted")
    assert crew.ticked() == ticked


def test_a_tick_that_a_worker_commits_does_not_drop_its_job_while_others_are_out(repo):
    crew = Crew(repo, independent(4))
    first, *others = crew.next()["jobs"]
    crew.runs(f"echo ok > t1.txt && {TICK} && git commit -qam tick")(first)
    assert crew.next()["jobs"] == others
    crew.answer(crew.go(), "keep", "plan")
    crew.finish()
    assert not crew.briefs("T1") and crew.tasks("state")["T1"] == "done" and not repo.dirt()


@pytest.mark.parametrize("afterwards", ["true", "git commit -qam cheat"])
@pytest.mark.parametrize("path", [PLAN, "skillgen.yaml"])
def test_a_worker_cannot_pass_by_rewriting_its_commands(repo, path, afterwards):
    crew = Crew(repo, independent(1), "checks: ['! grep -qs bad t1.txt']\ncaps: {attempts: 1}")
    crew.workers["T1"] = crew.runs(f"echo bad > t1.txt && sed -i 's/grep -q/echo /' {path} && {afterwards}")
    question = crew.go()
    assert path in question["question"]["text"]
    crew.answer(question, "undo", "plan")
    crew.finish(ending="halted")
    assert crew.ticked() == [] and "grep -q" in repo.read(path)


def test_accepting_an_edit_replaces_the_jobs_commands(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", "verify: `grpe ok t1.txt`"]))
    crew.do(crew.next())
    repo.edit(PLAN, "grpe", "grep")
    repo.write({"skillgen.yaml": "confirm: never\nchecks: [test -s t1.txt]"})
    crew.answer(crew.next(), "keep", "plan")
    crew.finish()
    assert crew.tasks("evidence") == {"T1": ["grep ok t1.txt", "test -s t1.txt"]} and len(crew.briefs()) == 1


def test_an_edit_to_a_document_is_undone_only_on_request_and_can_be_got_back(repo):
    path = f"{CHANGE}/specs/a/spec.md"
    crew = Crew(repo, independent(1))
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", path: "stray"})
    question = crew.go()
    assert path in question["question"]["text"] and repo.has(path) and not crew.waves()
    crew.answer(question, "undo", "plan")
    crew.finish()
    assert not repo.dirt() and path not in repo.committed()
    repo.sh(crew.notices[0].partition("back: ")[2])
    assert repo.read(path) == "stray"


def test_a_document_that_the_task_names_is_its_work(repo):
    design = f"{CHANGE}/design.md"
    crew = Crew(repo, graph_plan(independent(1), T1=[f"files: {design}", f"verify: `grep -q new {design}`"]))
    crew.workers["T1"] = crew.in_turn(crew.writes({design: "bad"}), crew.writes({design: "new"}))
    crew.finish()
    assert crew.tasks("state") == {"T1": "done"} and not repo.dirt()


def test_a_check_added_during_the_wave_is_not_ticked_unseen(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    repo.write({PLAN: repo.read(PLAN) + "  - [ ] also handle empty input\n"})
    crew.answer(crew.next(), "keep")
    crew.finish()
    assert "also handle empty input" in crew.briefs("T1")[1]


def test_the_plan_can_be_put_back_after_a_note_reopened_a_task(repo):
    crew = Crew(repo, independent(2))
    crew.do(crew.next())
    crew.do(crew.next())
    repo.write({PLAN: repo.read(PLAN) + "\nA worker's remark.\n"})
    repo.ok("note", "demo", "Again", "--task", "T1")
    crew.answer(crew.go(), "undo", "plan")
    assert crew.next()["jobs"][0]["tasks"] == ["T1"] and crew.ticked() == ["T2"]


@pytest.mark.parametrize("command", ["git clean -fdq", f"echo prose > {PLAN}"])
def test_a_plan_that_a_worker_destroys_can_be_got_back(repo, command):
    repo.commit({"skillgen.yaml": "confirm: never"})
    repo.write({PLAN: ANYTHING, f"{CHANGE}/proposal.md": "Why"})
    crew = Crew(repo)
    crew.workers["1.1"] = crew.runs(f"{command} && touch new", "new")
    copy = crew.go()["error"].partition("That version is in ")[2]
    repo.sh(f"mkdir -p {CHANGE} && cp {copy} {PLAN}")
    if not repo.has(f"{CHANGE}/proposal.md"):
        crew.answer(crew.go(), "undo", "plan")
    crew.finish()
    assert f"{CHANGE}/proposal.md" in repo.committed()


def test_work_that_a_worker_commits_is_checked_and_rolled_back_as_its_own(repo):
    crew = Crew(repo, independent(1))
    crew.workers["T1"] = crew.runs("echo ok > t1.txt && git add t1.txt && git commit -qm work")
    crew.finish()
    assert crew.tasks("state") == {"T1": "done"} and not repo.dirt()
    repo.ok("rollback", "demo")
    assert not repo.has("t1.txt")


@pytest.mark.parametrize("mended", [True, False])
def test_a_worker_that_commits_red_work_is_the_only_one_charged(repo, mended):
    crew = Crew(repo, independent(4), "checks: ['! grep -qs poison t2.txt']")
    poisoner = crew.runs("echo ok poison > t2.txt && git add t2.txt && git commit -qm work")
    crew.workers["T2"] = crew.in_turn(poisoner, crew.honest if mended else crew.says("blocked"))
    action = crew.go()
    assert crew.tasks("attempts") == {"T1": 1, "T2": 2, "T3": 1, "T4": 1}
    assert action["action"] == ("done" if mended else "ask")
    assert len(crew.ticked()) == (4 if mended else 0)


def test_a_test_that_a_worker_deletes_by_a_commit_is_reviewed_all_the_same(repo):
    crew = Crew(repo, independent(1), files={"tests/a.sh": "true\n"})
    crew.workers["T1"] = crew.runs("echo ok > t1.txt && git rm -q tests/a.sh && git commit -qm work", "tests/a.sh")
    crew.finish()
    assert "tests/a.sh" in crew.briefs(role="quality-reviewer")[0]


def test_a_commit_is_not_set_aside_with_a_task(repo):
    crew = Crew(repo, ANYTHING, "caps: {attempts: 1}")
    command = "echo 2 > README.md && touch n && git add -A && git commit -qm mine && touch half"
    crew.workers["1.1"] = crew.runs(command, "half", outcome="blocked")
    crew.finish(ending="halted")
    assert not repo.dirt() and repo.has("n")


def test_a_job_whose_task_a_teammate_has_landed_is_dropped(repo, tmp_path):
    crew = Crew(repo, independent(2))
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    theirs = Crew(Repo(tmp_path / "clone"))
    theirs.do(theirs.next())
    theirs.next()
    [job] = crew.next()["jobs"]
    repo.git("pull", "-q", "--ff-only", str(tmp_path / "clone"))
    assert crew.next()["jobs"][0]["tasks"] == ["T2"]
    assert "is over" in repo.refused("report", "demo", job["id"], "--outcome", "done", "--summary", "s")
    crew.finish()


def test_a_wave_that_the_user_uncommits_is_not_ticked_by_the_next(repo):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.sh("git reset -q HEAD~")
    crew.answer(crew.go(), "include", "edits")
    crew.finish()
    assert "t1.txt" in repo.committed() and not repo.dirt()


def test_a_wave_that_is_uncommitted_under_the_next_is_done_again(repo):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]})
    crew.do(crew.next())
    crew.do(crew.next())
    repo.sh("git reset -q HEAD~")
    question = crew.go()
    assert "T1" not in crew.ticked()
    crew.answer(question, "include", "edits")
    crew.finish()
    assert crew.ticked() == ["T1", "T2"] and not repo.dirt()


def test_a_squash_that_leaves_the_record_out_unticks_nothing(repo):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.sh(f"git reset -q HEAD~ && git add t1.txt {PLAN} && git commit -qm mine")
    repo.write({PLAN: repo.read(PLAN) + "\nA remark.\n"})
    crew.finish()
    assert len(crew.briefs()) == 1
