"""Agents and users who do blunt things with git in the middle of a wave."""

import pytest
from crew import Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo

LIST = "- [ ] 1.1 Anything\n"


def shell(crew, command, outcome="done"):
    return lambda job: (crew.repo.sh(command), crew.report(job, outcome))


def test_the_users_work_comes_back_after_a_worker_wipes_it(repo):
    crew = Crew(repo, LIST)
    repo.write({"README.md": "mine", "draft.txt": "mine"})
    crew.workers["1.1"] = shell(crew, "git checkout -- . && rm draft.txt && touch new")
    crew.answer(crew.go(), "restore", "touched")
    assert crew.go()["question"]["id"].startswith("edits")
    assert (repo.read("README.md"), repo.read("draft.txt"), repo.has("new")) == ("mine", "mine", False)


@pytest.mark.parametrize("command", ["git clean -fdq", f"echo prose > {PLAN}"])
def test_a_plan_that_a_worker_destroys_can_be_got_back(repo, command):
    repo.commit({"skillgen.yaml": "confirm: never"})
    repo.write({PLAN: LIST, f"{CHANGE}/proposal.md": "Why"})
    crew = Crew(repo)
    crew.workers["1.1"] = shell(crew, f"{command} && touch new")
    repo.sh(crew.go()["error"].partition("version back: ")[2])
    crew.finish()
    assert f"{CHANGE}/proposal.md" in repo.committed()


def test_a_commit_of_the_users_is_not_set_aside_with_a_task(repo):
    crew = Crew(repo, LIST, "caps: {attempts: 1}")
    crew.workers["1.1"] = shell(
        crew, "echo 2 > README.md && touch n && git add -A && git commit -qm mine && touch half", "blocked"
    )
    crew.answer(crew.go(), "mine", "moved")
    crew.finish(ending="halted")
    assert not repo.dirt() and repo.has("n")


def test_set_aside_restores_bytes_that_git_would_filter_or_convert(repo):
    repo.git("config", "filter.strip.clean", "sed /output/d")
    files = {"a.nb": "code\noutput\n", ".gitattributes": "*.nb filter=strip\n*.md text\n"}
    crew = Crew(repo, LIST, "caps: {attempts: 1}", files)
    repo.write({"README.md": "mixed\r\nends\n"})
    crew.workers["1.1"] = crew.writes({"a.nb": "other\n", "README.md": ""}, "blocked")
    crew.finish(ending="halted")
    assert (repo.read("a.nb"), repo.read("README.md")) == ("code\noutput\n", "mixed\r\nends\n")


def test_source_that_gitignore_swallows_is_a_question_and_build_output_is_not(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: src/"]), files={".gitignore": "lib/\n*.o\n"})
    crew.workers["T1"] = crew.writes({"src/a.c": "", "src/a.o": "", "src/lib/b.c": ""})
    assert "git ignores src/lib/b.c, so" in crew.go()["question"]["text"]


def test_a_new_file_is_committed_with_the_rule_that_stops_ignoring_it(repo):
    crew = Crew(repo, LIST, files={".gitignore": "lib/\n"})
    crew.workers["1.1"] = crew.writes({".gitignore": "/lib/\n", "src/lib/b.c": ""})
    crew.finish()
    assert "src/lib/b.c" in repo.committed()


def test_a_repository_that_a_scaffolder_makes_is_a_question(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: web/", "verify: `test -f web/a`"]))
    crew.workers["T1"] = shell(crew, "git init -q web && touch web/a")
    assert crew.go()["question"]["id"].startswith("nested")
    repo.sh("rm -rf web/.git")
    crew.finish()
    assert "web/a" in repo.committed()


def test_a_formatter_does_not_turn_an_unclaimed_file_into_residue(repo):
    crew = Crew(repo, independent(1), "checks: ['touch -c helper.sh']")
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", "helper.sh": ""})
    assert "helper.sh" in crew.go()["question"]["text"]


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_edits_that_the_user_hid_from_git_are_still_theirs(repo, flag):
    crew = Crew(repo, independent(1), files={"t1.txt": "old"})
    repo.git("update-index", flag, "t1.txt")
    repo.write({"t1.txt": "mine"})
    crew.answer(crew.go(), "include", "edits")
    crew.finish()
    assert repo.git("show", "HEAD:t1.txt") == "ok"


def test_a_check_added_during_the_wave_is_not_ticked_unseen(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    repo.write({PLAN: repo.read(PLAN) + "  - [ ] also handle empty input\n"})
    crew.answer(crew.next(), "keep")
    crew.finish()
    assert "also handle empty input" in crew.briefs("T1")[1]


def test_the_users_word_for_a_task_does_not_tick_a_group_that_has_a_command(repo):
    crew = Crew(repo, "- [ ] 1. Group\n  - verify: `false`\n  - [ ] 1.1 a\n")
    crew.workers["1.1"] = crew.says("needs-user")
    crew.answer(crew.go(), "done")
    crew.finish()
    assert crew.ticked() == ["1.1"]


def test_a_file_comes_back_where_a_folder_of_ignored_files_now_stands(repo):
    crew = Crew(repo, LIST, "caps: {attempts: 1}", {"tool": "1", ".gitignore": "*.log"})
    crew.workers["1.1"] = shell(crew, "rm tool && mkdir tool && touch tool/a tool/a.log", "blocked")
    crew.finish(ending="halted")
    assert repo.read("tool") == "1" and len(list(repo.path.glob("tool.*/a.log"))) == 1


def test_a_hook_that_objects_to_the_documents_costs_no_task_an_attempt(repo):
    crew = Crew(repo, independent(4), "caps: {attempts: 1}")
    repo.write({f"{CHANGE}/design.md": "TODO"})
    repo.hook("pre-commit", "! git diff --cached -- '*design.md' | grep TODO")
    for _ in range(2):
        assert "none is charged" in crew.finish(ending="halted")["reason"]
    assert len(crew.briefs()) == 4
    repo.write({f"{CHANGE}/design.md": "Done"})
    crew.finish()


def test_the_verifier_sees_the_work_after_a_squash_and_with_uncommitted_edits(repo, tmp_path):
    Crew(repo, independent(4)).finish()
    repo.sh(f"git reset -q --soft HEAD~3 && git commit -qm squashed && git clone -q --no-local . {tmp_path}/clone")
    crew = Crew(Repo(tmp_path / "clone"))
    crew.repo.write({"t2.txt": "ok, edited"})
    crew.finish()
    diff = crew.repo.sh(crew.briefs(role="verifier")[0].partition("whole change: `")[2].partition("`")[0]).out
    assert "t1.txt" in diff and "+ok, edited" in diff and "tasks.md" not in diff


@pytest.mark.parametrize("fields", ["", "  - files: pkg/core.py\n"])
def test_a_cache_left_by_a_failed_attempt_does_not_hide_the_next(repo, fields):
    crew = Crew(repo, LIST + fields, files={".gitignore": "__pycache__/\n"})
    first = crew.writes({"pkg/core.py": "1", "pkg/__pycache__/core.pyc": ""}, "blocked")
    crew.workers["1.1"] = crew.in_turn(first, crew.writes({"pkg/core.py": "22"}))
    crew.finish()
    assert "pkg/core.py" in repo.committed()


@pytest.mark.parametrize(("outcome", "tracked"), [("done", ""), ("blocked", ".env")])
def test_a_worker_may_stop_tracking_a_file_and_it_stays_on_disk(repo, outcome, tracked):
    crew = Crew(repo, LIST, "caps: {attempts: 1}", {".env": "old"})
    crew.workers["1.1"] = shell(crew, "echo .env > .gitignore; git rm -q --cached .env; printf key > .env", outcome)
    crew.go()
    assert repo.git("ls-tree", "--name-only", "HEAD", ".env") == tracked and repo.read(".env") == "key"


def test_a_named_file_that_looks_like_a_cache_is_not_left_out_unasked(repo):
    file = "fixtures/node_modules/index.js"
    crew = Crew(repo, graph_plan(independent(1), T1=[f"files: t1.txt, {file}"]))
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", file: ""})
    assert file in crew.go()["question"]["text"]
    repo.git("add", "-f", file)
    crew.finish()
    assert file in repo.committed()


@pytest.mark.parametrize("count", [1, 4])
def test_failed_work_that_a_worker_committed_is_taken_back_by_a_commit(repo, count):
    crew = Crew(repo, independent(count), "caps: {attempts: 1}")
    crew.workers["T1"] = shell(crew, "echo bad > t1.txt && git add t1.txt && git commit -qm work")
    crew.answer(crew.go(), "agent", "moved")
    crew.finish(ending="halted")
    assert not repo.git("ls-tree", "HEAD", "t1.txt") and not repo.dirt()


def test_a_group_is_not_ticked_unchecked_when_its_other_task_is_dropped(repo):
    crew = Crew(repo, "- [ ] 1. Group\n  - verify: `false`\n  - [ ] 1.1 [P] a\n  - [ ] 1.2 b\n")
    crew.do(crew.next())
    repo.edit(PLAN, "  - [ ] 1.2 b\n", "")
    crew.answer(crew.next(), "keep")
    crew.finish(ending="halted")
    assert not crew.ticked()


def test_the_users_word_for_a_task_does_not_tick_another_that_took_its_id(repo):
    crew = Crew(repo, LIST)
    crew.workers["1.1"] = crew.says("needs-user")
    question = crew.go()
    repo.write({PLAN: "- [ ] 1.1 New\n- [ ] 1.2 Anything\n"})
    crew.answer(question, "done")
    assert crew.next()["action"] == "dispatch" and not crew.ticked()


def test_a_wave_that_the_user_uncommits_is_not_ticked_by_the_next(repo):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.sh("git reset -q HEAD~")
    crew.answer(crew.go(), "include", "edits")
    crew.finish()
    assert "t1.txt" in repo.committed() and not repo.dirt()


def test_the_plan_can_be_put_back_after_a_note_reopened_a_task(repo):
    crew = Crew(repo, independent(2))
    crew.do(crew.next())
    crew.do(crew.next())
    repo.ok("note", "demo", "Again", "--task", "T1")
    repo.write({PLAN: repo.read(PLAN) + "\nA worker's remark.\n"})
    crew.answer(crew.next(), "undo", "plan")
    assert crew.next()["jobs"][0]["tasks"] == ["T1"] and crew.ticked() == ["T2"]


@pytest.mark.parametrize("rules", ["", ".env\n"])
def test_a_file_that_a_task_stops_tracking_survives_the_search_for_a_culprit(repo, rules):
    crew = Crew(repo, graph_plan(independent(4), T2=["files: .env, .gitignore"]), files={".env": "key"})
    repo.commit({".gitignore": rules})
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "bad"}), crew.honest)
    crew.workers["T2"] = shell(crew, "echo .env > .gitignore; git rm -q --cached .env")
    crew.finish()
    assert repo.read(".env") == "key" and not repo.git("ls-files", ".env") and not repo.dirt()


def test_a_wave_that_is_uncommitted_under_the_next_is_done_again(repo):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]})
    crew.do(crew.next())
    crew.do(crew.next())
    repo.sh("git reset -q HEAD~")
    for choice in ("mine", "leave", "include"):
        crew.answer(crew.go(), choice)
    crew.finish()
    assert crew.ticked() == ["T1", "T2"] and not repo.dirt()


def test_a_squash_that_leaves_the_record_out_unticks_nothing(repo):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.sh(f"git reset -q HEAD~ && git add t1.txt {PLAN} && git commit -qm mine")
    repo.write({PLAN: repo.read(PLAN) + "\nA remark.\n"})
    crew.finish()
    assert len(crew.briefs()) == 1


def test_a_tick_and_an_included_edit_that_a_worker_committed_are_taken_back(repo):
    crew = Crew(repo, independent(1), "caps: {attempts: 1}", {"t1.txt": "old"})
    repo.write({"t1.txt": "mine"})
    crew.workers["T1"] = shell(crew, f"echo bad > t1.txt && sed -i 's/- . . T1/- [x] T1/' {PLAN} && git commit -qam w")
    for choice in ("include", "agent", "keep"):
        crew.answer(crew.go(), choice)
    crew.finish(ending="halted")
    assert not crew.ticked() and repo.read("t1.txt") == "mine" and not repo.dirt()
