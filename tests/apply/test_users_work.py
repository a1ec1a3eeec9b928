"""The user's uncommitted work is never committed, copied into git, reverted or deleted."""

import pytest
from crew import ANYTHING, Crew, graph_plan, independent, leave_work_about
from scratch import CHANGE, PLAN


def test_staged_unstaged_untracked_and_ignored_work_is_left_exactly_as_it_was(repo):
    crew = Crew(repo, independent(2))
    fingerprint = leave_work_about(repo)
    before = fingerprint()
    crew.workers["T2"] = crew.in_turn(crew.writes({"t2.txt": "bad"}), crew.honest)
    crew.finish()
    assert fingerprint() == before


def test_a_file_that_held_the_users_edits_stays_on_the_disk_when_its_task_is_blocked(repo):
    crew = Crew(
        repo, graph_plan(independent(1), T1=["files: t1.txt, b.txt", "verify: `false`"]), files={"t1.txt": "old"}
    )
    repo.write({"t1.txt": "mine\n"})
    crew.workers["T1"] = crew.runs("echo bad >> t1.txt; touch b.txt")
    crew.answer(crew.go(), "include", "edits")
    crew.finish(ending="halted")
    assert repo.read("t1.txt").startswith("mine") and repo.dirt() == [" M t1.txt"]
    assert repo.git("stash", "show", "--name-only") == "b.txt"


def test_the_users_edit_to_failed_work_is_asked_about_and_never_stashed(repo):
    crew = Crew(repo, independent(1), "caps: {attempts: 1}")
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "half\n"}, "spec-problem"), crew.says("blocked"))
    crew.answer(crew.go(), "retry", "spec")
    repo.write({"t1.txt": "half\nmine\n"})
    crew.answer(crew.go(), "include", "edits")
    crew.finish(ending="halted")
    assert repo.read("t1.txt") == "half\nmine\n"


def test_a_task_with_unknown_files_cannot_commit_the_users_edits_unasked(repo):
    crew = Crew(repo, ANYTHING)
    repo.write({"README.md": "mine\n", "idea.txt": "mine"})
    crew.workers["1.1"] = crew.writes({"README.md": "mine\ntheirs\n"})
    question = crew.go()
    assert "README.md" in question["question"]["text"] and not crew.waves()
    crew.answer(question, "include")
    crew.finish()
    assert repo.dirt() == ["?? idea.txt"]


@pytest.mark.parametrize("outcome", ["done", "blocked"])
@pytest.mark.parametrize("fields", ["", "  - files: .gitignore, local/\n"])
def test_a_file_that_a_worker_unignores_is_neither_committed_nor_deleted(repo, outcome, fields):
    files = {".gitignore": "local/\n", "local/db.json": "private"}
    crew = Crew(repo, ANYTHING + fields, "caps: {attempts: 1}", files)
    repo.write({"draft.md": "mine"})
    crew.workers["1.1"] = crew.writes({".gitignore": "draft.md\n"}, outcome)
    crew.finish(ending="done" if outcome == "done" else "halted")
    assert (repo.read("local/db.json"), repo.read("draft.md")) == ("private", "mine")
    assert not repo.stores("private")


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_edits_that_the_user_hid_from_git_are_still_theirs(repo, flag):
    crew = Crew(repo, independent(1), files={"t1.txt": "old"})
    repo.git("update-index", flag, "t1.txt")
    repo.write({"t1.txt": "mine"})
    crew.answer(crew.go(), "include", "edits")
    crew.finish()
    assert repo.git("show", "HEAD:t1.txt") == "ok"


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_hidden_edit_that_no_task_names_stays_hidden_and_out_of_the_checks(repo, flag):
    crew = Crew(repo, independent(1), "checks: [grep -q old local.cfg]", {"local.cfg": "old"})
    repo.git("update-index", flag, "local.cfg")
    repo.write({"local.cfg": "private"})
    crew.finish()
    assert repo.read("local.cfg") == "private" and not repo.dirt() and not repo.stores("private")


def test_the_users_edits_neither_pass_nor_fail_a_task(repo):
    plan = graph_plan(independent(2), T2=["files: t2.txt", "verify: `grep -q needed README.md`"])
    crew = Crew(repo, plan, "checks: ['! grep -q broken README.md']\ncaps: {attempts: 1}")
    repo.write({"README.md": "needed, and broken"})
    crew.finish(ending="halted")
    assert crew.ticked() == ["T1"] and repo.dirt() == [" M README.md"]


@pytest.mark.parametrize(("choice", "committed"), [("keep", "ok"), ("include", "ok\nmine")])
def test_an_edit_to_the_work_while_the_checks_run_is_a_question(repo, meanwhile, choice, committed):
    crew = Crew(repo, independent(1), meanwhile("echo mine >> t1.txt"))
    question = crew.go()
    assert not crew.waves()
    crew.answer(question, choice, "changed")
    crew.finish()
    assert repo.git("show", "HEAD:t1.txt") == committed and repo.read("t1.txt") == "ok\nmine\n"
    assert repo.dirt() == ([" M t1.txt"] if choice == "keep" else [])


def test_another_edit_while_the_checks_run_is_still_the_users(repo, meanwhile):
    crew = Crew(repo, graph_plan(independent(2), T2=["files: README.md"]), meanwhile("echo mine >> README.md"))
    assert crew.go()["question"]["id"].startswith("edits")
    assert crew.ticked() == ["T1"] and repo.dirt() == [" M README.md"]


@pytest.mark.parametrize("added", ["README.md", "-A"])
def test_a_commit_while_the_checks_run_is_built_on(repo, meanwhile, added):
    crew = Crew(repo, independent(1), meanwhile(f"echo mine > README.md && git add {added} && git commit -qm mine"))
    crew.finish()
    assert repo.subjects() == ["mine", "feat(demo): write part T1"] and not repo.dirt()
    assert crew.tasks("state") == {"T1": "done"} and repo.git("show", "HEAD:README.md") == "mine"


def test_a_switch_of_branch_while_the_checks_run_moves_neither_branch(repo, meanwhile):
    crew = Crew(repo, independent(1), meanwhile("git switch -qc other"))
    assert crew.go()["question"]["id"].startswith("branch")
    assert repo.git("rev-parse", "main") == repo.git("rev-parse", "other")
    repo.git("switch", "-q", "main")
    crew.finish()
    assert len(crew.briefs()) == 1


def test_work_that_the_user_stashes_to_do_something_else_lands_when_it_is_back(repo, meanwhile):
    crew = Crew(repo, independent(1), meanwhile("git stash -qu && git switch -qc other"))
    assert crew.go()["question"]["id"].startswith("branch")
    repo.sh("git switch -q main && git stash pop")
    crew.finish()
    assert len(crew.briefs()) == 1 and not repo.dirt()


def test_a_merge_that_starts_while_the_checks_run_is_waited_for(repo, meanwhile):
    crew = Crew(repo, independent(1), meanwhile("git merge -q --no-ff --no-commit side"))
    repo.sh("git switch -qc side && touch side && git add side && git commit -qm side && git switch -q main")
    assert "a merge is in progress" in crew.go()["error"]
    repo.git("commit", "-qm", "merged")
    crew.finish()
    assert len(crew.briefs()) == 1 and repo.has("side") and not repo.dirt()


def test_an_edit_to_the_plan_while_the_checks_run_is_a_question_and_is_not_lost(repo, meanwhile):
    crew = Crew(repo, independent(1), meanwhile(f"printf '\\nA remark.\\n' >> {PLAN}"))
    crew.answer(crew.go(), "keep", "plan")
    crew.finish()
    assert "A remark." in repo.git("show", f"HEAD:{PLAN}") and not repo.dirt()


def test_a_report_a_note_and_status_do_not_wait_for_the_checks(repo, meanwhile):
    crew = Crew(repo, independent(1), meanwhile("skillgen status demo && skillgen note demo Louder --task T1"))
    crew.finish()
    assert "Louder" in crew.briefs("T1")[1] and len(crew.waves()) == 1


def test_something_that_commits_during_every_check_cannot_keep_next_going(repo):
    check = f"test ! -f t1.txt || git -C {repo.path} commit -q --allow-empty -m again"
    crew = Crew(repo, independent(1), f"checks: [{check}]")
    assert "keeps changing" in crew.go()["error"]
    assert repo.dirt() == ["?? t1.txt"]


def test_a_held_index_lock_delays_the_run_but_repeats_no_commit(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    repo.write({".git/index.lock": ""})
    assert "index.lock" in crew.next()["error"]
    (repo.path / ".git/index.lock").unlink()
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1)"] and not repo.dirt()


def test_what_a_judge_changes_is_not_committed(repo):
    crew = Crew(repo, independent(4))
    crew.judges["quality-reviewer"] = crew.runs("echo judge >> t1.txt; touch scratch", outcome="pass")
    crew.judges["verifier"] = crew.runs(f"touch more {CHANGE}/junk.txt", outcome="pass")
    crew.answer(crew.go(), "keep", "changed")
    crew.finish()
    assert repo.git("show", "HEAD:t1.txt") == "ok" and len(repo.dirt()) == 4
