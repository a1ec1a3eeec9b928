"""The user's own work, their hooks, and the shapes that a checkout takes."""

import shutil

import pytest
from crew import DIAMOND, Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo

PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - id: shout
        name: shout
        language: system
        files: '^t[0-9]\\.txt$'
        entry: sh -c 'for f; do grep -q ! "$f" || echo ! >> "$f"; done' --
      - {id: lint, name: lint, language: system, entry: skillgen lint, files: 'tasks\\.md$'}
"""


def leave_work_about(repo):
    """Returns a function that fingerprints it, in the index too."""
    repo.commit({"staged.txt": "0\n", "gone.txt": "0\n", ".gitignore": "*.env\n"})
    repo.write({"staged.txt": "1\n", "added.txt": "1\n", "later.txt": "1\n"})
    repo.sh("git add staged.txt added.txt && git add -N later.txt && rm gone.txt")
    files = {"staged.txt": "2\n", "README.md": "edited\r\n", "notes/idea.txt": "untracked", "a.env": "ignored"}
    repo.write(files)
    return lambda: (repo.dirt(), repo.git("diff", "--cached"), repo.git("stash", "list"), [*map(repo.read, files)])


def test_staged_unstaged_untracked_and_ignored_work_is_left_exactly_as_it_was(repo):
    crew = Crew(repo, DIAMOND)
    fingerprint = leave_work_about(repo)
    before = fingerprint()
    crew.workers["T2"] = crew.in_turn(crew.writes({"t2.txt": "bad"}), crew.honest)
    crew.finish()
    assert fingerprint() == before


def test_edits_in_a_tasks_file_are_asked_about_and_survive_its_failure(repo):
    crew = Crew(repo, independent(1), files={"t1.txt": "old"})
    repo.write({"t1.txt": "mine"})
    crew.workers["T1"] = crew.writes({"t1.txt": "bad"})
    crew.answer(crew.go(), "include", "edits")
    crew.finish(ending="halted")
    assert repo.read("t1.txt") == "mine"


def test_a_task_with_unknown_files_cannot_commit_the_users_edits_unasked(repo):
    crew = Crew(repo, "- [ ] 1.1 Anything\n")
    repo.write({"README.md": "mine\n", "idea.txt": "mine"})
    crew.workers["1.1"] = crew.writes({"README.md": "mine\ntheirs\n"})
    question = crew.go()
    assert "README.md" in question["question"]["text"] and not crew.waves()
    crew.answer(question, "include")
    crew.finish()
    assert repo.dirt() == ["?? idea.txt"]


@pytest.mark.parametrize("outcome", ["done", "blocked"])
def test_a_file_that_a_worker_unignores_is_neither_committed_nor_deleted(repo, outcome):
    crew = Crew(repo, "- [ ] 1.1 Anything\n", "caps: {attempts: 1}", {".gitignore": ".env\n", ".env": "secret"})
    repo.write({"draft.md": "mine"})
    crew.workers["1.1"] = crew.writes({".gitignore": "draft.md\n"}, outcome)
    crew.finish(ending="done" if outcome == "done" else "halted")
    assert (repo.read(".env"), repo.read("draft.md")) == ("secret", "mine")
    assert not repo.git("log", "--format=%h", "--", ".env", "draft.md")


def test_setting_aside_keeps_ignored_files_modes_and_links(repo):
    repo.write({"src/run.sh": "1", ".gitignore": "*.log\n"})
    repo.sh("chmod 700 src/run.sh && ln -s run.sh src/link")
    crew = Crew(repo, graph_plan(independent(1), T1=["files: src/"]), "caps: {attempts: 1}")

    def worker(job):
        repo.sh("rm src/link && mkdir src/link")
        crew.writes({"src/run.sh": "22", "src/link/file": "", "src/new/kept.log": "log", "src/new/a": ""}, "blocked")(
            job
        )

    crew.workers["T1"] = worker
    crew.finish(ending="halted")
    assert not repo.dirt() and repo.read("src/new/kept.log") == "log"
    assert (repo.path / "src/run.sh").stat().st_mode & 0o777 == 0o700


def test_what_the_real_pre_commit_reformats_is_checked_again_and_committed(repo):
    crew = Crew(
        repo, DIAMOND, "checks: ['cat t1.txt > .git/last-checked || true']", {".pre-commit-config.yaml": PRE_COMMIT}
    )
    repo.sh("pre-commit install")
    fingerprint = leave_work_about(repo)
    before = fingerprint()
    crew.finish()
    assert repo.git("show", "HEAD:t1.txt") == "ok\n!" and repo.read(".git/last-checked") == "ok\n!\n"
    assert len(crew.briefs()) == 5 and repo.json("debt")["debt"] == []
    assert fingerprint() == before


def test_a_reformat_that_breaks_the_task_is_not_ticked(repo):
    crew = Crew(repo, independent(1))
    repo.hook("pre-commit", "echo spoilt > t1.txt; git add t1.txt")
    crew.finish(ending="halted")
    assert not crew.waves()


def test_a_hook_may_reformat_the_plan(repo):
    crew = Crew(repo, graph_plan(independent(1)) + "\nTrailing   \n")
    repo.hook(
        "pre-commit", f"grep -q ' $' {PLAN} || exit 0; sed 's/ *$//' {PLAN} > .git/p; cat .git/p > {PLAN}; exit 1"
    )
    crew.finish()
    assert repo.read(PLAN).endswith("Trailing\n") and not repo.dirt()


def test_a_hooks_rejection_is_charged_to_the_task_that_caused_it(repo):
    crew = Crew(repo, independent(4))
    repo.hook("pre-commit", "! git diff --cached -- '*.txt' | grep TODO")
    crew.workers["T3"] = crew.in_turn(crew.writes({"t3.txt": "ok TODO"}), crew.honest)
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1, T2, T4)", "Wave 2 (T3)"]
    assert "ok TODO" in crew.briefs("T3")[1]


def test_a_path_that_a_hook_stages_stays_out_of_the_commit(repo):
    crew = Crew(repo, independent(1))
    repo.write({"private.txt": "mine"})
    repo.hook("pre-commit", "git add -A")
    crew.finish()
    assert repo.dirt() == ["?? private.txt"]
    assert any("staged private.txt" in notice for notice in crew.notices)


def test_message_hooks_run_and_a_rejected_message_costs_no_work(repo):
    crew = Crew(repo, independent(1))
    repo.hook("commit-msg", 'grep -q ^JIRA "$1" || { echo needs a ticket; exit 1; }; echo "Seen: yes" >> "$1"')
    repo.hook("post-commit", "touch .git/after")
    assert "needs a ticket" in crew.go()["error"]
    assert crew.ticked() == []
    repo.write({"skillgen.yaml": "confirm: never\ncommits: {wave: 'JIRA-1 {change} {tasks}'}"})
    crew.answer(crew.go(), "leave")
    crew.finish()
    assert repo.subjects() == ["JIRA-1 demo T1"] and "Seen: yes" in repo.git("log", "-1")
    assert repo.has(".git/after") and len(crew.briefs()) == 1


def test_commits_are_signed_when_the_user_signs(repo, tmp_path, need):
    need(shutil.which("ssh-keygen"), "needs ssh-keygen")
    crew = Crew(repo, independent(1))
    key = tmp_path / "key"
    repo.sh(f"git config gpg.format ssh && git config commit.gpgsign yes && git config user.signingkey {key}")
    assert "commit-tree failed" in crew.go()["error"] and crew.ticked() == []
    repo.sh(f"ssh-keygen -q -t ed25519 -N '' -f {key}")
    crew.finish()
    assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", "HEAD")


def test_a_held_index_lock_delays_the_run_but_repeats_no_commit(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    repo.write({".git/index.lock": ""})
    assert "index.lock" in crew.next()["error"]
    (repo.path / ".git/index.lock").unlink()
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1)"] and not repo.dirt()


def test_paths_with_spaces_chinese_and_shell_characters(tmp_path):
    repo = Repo.create(tmp_path / "我的 项目")
    files = {"文档/用户 手册.md": "ok", "app/[id]/it's $x.txt": "ok", "-rf": "ok"}
    crew = Crew(repo, graph_plan(independent(1), T1=["文件：文档/用户 手册.md，`app/[id]/it's $x.txt`, `-rf`"]))
    crew.workers["T1"] = crew.in_turn(crew.writes(files, "blocked"), crew.writes(files))
    crew.finish()
    assert set(files) < repo.committed() and not repo.dirt()


def test_a_linked_worktree_has_a_run_of_its_own(repo, tmp_path):
    first = Crew(repo, DIAMOND)
    first.next()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Crew(Repo(tmp_path / "linked"))
    linked.finish()
    assert len(linked.waves()) == 3 and not linked.repo.dirt()
    assert first.waves() == [] and len(first.next()["jobs"]) == 2


def test_a_project_in_a_subfolder_of_the_repository(repo):
    project = Repo(repo.path / "packages/app")
    crew = Crew(project, graph_plan(DIAMOND, T5=["files: t5.txt, ../shared.txt", "verify: `test -f ../shared.txt`"]))
    crew.workers["T2"] = crew.in_turn(crew.writes({"t2.txt": "bad"}), crew.honest)
    crew.workers["T5"] = crew.writes({"t5.txt": "", "../shared.txt": ""})
    crew.finish()
    assert "packages/shared.txt" in repo.committed("HEAD~") and not repo.dirt()
    assert Repo(project.path / CHANGE).json("next", "demo")["action"] == "done"
    project.ok("rollback", "demo", "--to", "0")
    assert not repo.has("packages/shared.txt") and not repo.dirt()


def test_a_plan_outside_openspec_commits_nothing_that_lies_beside_it(repo):
    repo.commit({"docs/plan.md": graph_plan(independent(1)), "skillgen.yaml": "confirm: never"})
    repo.write({"docs/mine.md": ""})
    [job] = repo.json("next", "docs/plan.md")["jobs"]
    repo.write({"t1.txt": "ok"})
    repo.ok("report", "docs/plan.md", job["id"], "--outcome", "done", "--summary", "s")
    assert repo.json("next", "docs/plan.md")["action"] == "done"
    assert repo.dirt() == ["?? docs/mine.md"]


def test_a_checkout_with_autocrlf_ends_clean(repo):
    crew = Crew(repo, DIAMOND)
    repo.sh(f"git config core.autocrlf true && rm {PLAN} && git checkout {PLAN}")
    crew.finish()
    assert "[x] T1: Write part T1\r\n" in repo.read(PLAN) and not repo.dirt()


def test_a_task_in_a_submodule_is_refused(repo):
    Repo.create(repo.path / "lib")
    Crew(repo, graph_plan(independent(1), T1=["files: lib/a.py"]))
    assert "submodule" in repo.refused("next", "demo")


@pytest.mark.parametrize("forced", [False, True])
def test_a_tasks_file_that_git_ignores_is_a_question(repo, forced):
    crew = Crew(repo, independent(1), files={".gitignore": "t1.txt"})
    question = crew.go()
    assert "git ignores t1.txt" in question["question"]["text"] and not crew.ticked()
    if forced:
        repo.git("add", "-f", "t1.txt")
    else:
        crew.answer(question, "without")
    crew.finish()
    assert ("t1.txt" in repo.committed()) == forced


def test_an_edit_made_while_the_checks_run_is_still_the_users(repo):
    plan = graph_plan(independent(2), T1=["files: t1.txt", "verify: `echo mine >> README.md`"], T2=["files: README.md"])
    crew = Crew(repo, plan)
    crew.answer(crew.go(), "leave", "stray")
    assert crew.go()["question"]["id"].startswith("edits")
    assert repo.dirt() == [" M README.md"]


def test_a_hook_that_edits_the_documents_after_each_commit_cannot_make_commits_for_ever(repo):
    crew = Crew(repo, independent(1))
    repo.hook("post-commit", f"echo more >> {CHANGE}/notes.md")
    assert "after every commit" in crew.go()["error"]


def test_a_subject_that_starts_with_a_hash_is_not_taken_for_a_comment(repo):
    Crew(repo, independent(1), "commits: {wave: '#12 {tasks}'}").finish()
    assert repo.subjects() == ["#12 T1"]


@pytest.mark.parametrize("ending", ["true", "false"])
def test_edits_that_a_hook_resets_are_put_back(repo, ending):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.write({"README.md": "mine", "draft.txt": "mine", f"{CHANGE}/design.md": "More"})
    repo.hook("pre-commit", f"git show HEAD:README.md > README.md; {ending}")
    crew.go()
    assert (repo.read("README.md"), repo.read("draft.txt")) == ("mine", "mine")


def test_after_a_kill_in_a_hook_a_dropped_edit_is_offered_and_not_forced_back(repo):
    crew = Crew(repo, independent(1))
    repo.write({"README.md": "mine", "scratch.txt": ""})
    crew.do(crew.next())
    repo.hook("pre-commit", "kill -9 $(cat .git/pid)")
    assert repo.sh("sh -c 'echo $$ > .git/pid; exec skillgen next demo'", check=False).code
    repo.sh("rm .git/hooks/pre-commit scratch.txt && git restore README.md")
    crew.answer(crew.go(), "leave")
    crew.finish()
    assert not repo.dirt()
    repo.sh(crew.notices[0].partition("To get them back: ")[2])
    assert repo.dirt() == [" M README.md"]


def test_what_a_check_builds_in_a_tasks_folder_is_committed_with_it(repo):
    plan = graph_plan(independent(1), T1=["files: src/, dist/", "verify: `cp src/* dist && touch dist/a.log`"])
    crew = Crew(repo, plan, files={"src/a.js": "", "dist/a.js": ""})
    crew.workers["T1"] = crew.writes({"src/b.js": "new"})
    crew.finish()
    assert "dist/b.js" in repo.committed() and repo.dirt() == ["?? dist/a.log"]


def test_a_checks_output_that_the_user_committed_is_a_tasks_work_from_then_on(repo):
    crew = Crew(repo, "- [ ] 1.1 a\n", "checks: ['cp README.md lock']")
    crew.next()
    repo.ok("rollback", "demo")
    repo.commit()
    crew.workers["1.1"] = crew.writes({"README.md": "more"})
    crew.finish()
    assert "lock" in repo.committed() and not repo.dirt()


def test_a_formatter_that_touched_a_file_before_does_not_hide_an_unclaimed_edit(repo):
    crew = Crew(repo, independent(1), """checks: ["sed -i 's/ *$//' lib.txt"]""", {"lib.txt": "old \n"})
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", "lib.txt": "new \n"})
    assert "lib.txt" in crew.go()["question"]["text"]
