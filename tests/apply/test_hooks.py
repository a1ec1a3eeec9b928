"""The user's hooks, identity and signature, and the messages of commits."""

import shutil
import time

import pytest
from crew import Crew, graph_plan, independent, leave_work_about
from scratch import CHANGE, PLAN, RECORD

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


def test_what_the_real_pre_commit_reformats_is_checked_once_and_committed(repo, outside):
    config = f"checks: ['cat t1.txt >> {outside}/checked || true']"
    crew = Crew(repo, independent(1), config, {".pre-commit-config.yaml": PRE_COMMIT})
    repo.sh("pre-commit install")
    fingerprint = leave_work_about(repo)
    before = fingerprint()
    crew.finish()
    assert repo.git("show", "HEAD:t1.txt") == "ok\n!"
    assert (outside / "checked").read_text() == repo.read("t1.txt") == "ok\n!\n"
    assert len(crew.briefs()) == 1 and repo.json("debt")["debt"] == []
    assert fingerprint() == before


def test_a_reformat_that_breaks_the_task_is_not_ticked(repo):
    crew = Crew(repo, independent(1))
    repo.hook("pre-commit", "test -f t1.txt || exit 0; echo spoilt > t1.txt; git add t1.txt")
    crew.finish(ending="halted")
    assert not crew.waves()


def test_a_hook_may_reformat_the_plan(repo):
    crew = Crew(repo, graph_plan(independent(1)) + "\nTrailing   \n")
    repo.hook(
        "pre-commit", f"grep -q ' $' {PLAN} || exit 0; sed 's/ *$//' {PLAN} > .git/p; cat .git/p > {PLAN}; exit 1"
    )
    crew.finish()
    assert repo.read(PLAN).endswith("Trailing\n") and not repo.dirt()


def test_a_hook_that_changes_the_work_every_time_commits_what_was_checked(repo, outside):
    crew = Crew(repo, independent(1), f"checks: ['cp t1.txt {outside} || true']")
    repo.hook("pre-commit", "echo $$ >> t1.txt; git add t1.txt")
    crew.finish()
    assert repo.read("t1.txt") == (outside / "t1.txt").read_text() and not repo.dirt()


def test_a_retry_builds_on_work_that_a_formatter_changed(repo):
    crew = Crew(repo, independent(1))
    repo.hook("pre-commit", "grep -qs ugly t1.txt || exit 0; sed -i s/ugly/neat/ t1.txt; exit 1")
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "ugly\n"}), crew.runs("echo ok >> t1.txt"))
    crew.finish()
    assert repo.read("t1.txt") == "neat\nok\n" and not repo.dirt()


def test_a_hooks_rejection_is_charged_to_the_task_that_caused_it(repo):
    crew = Crew(repo, independent(4))
    repo.hook("pre-commit", "! git diff --cached -- '*.txt' | grep TODO")
    crew.workers["T3"] = crew.in_turn(crew.writes({"t3.txt": "ok TODO"}), crew.honest)
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1, T2, T4)", "Wave 2 (T3)"]
    assert "ok TODO" in crew.briefs("T3")[1]


def test_a_hook_that_objects_to_the_documents_costs_no_task_an_attempt(repo):
    crew = Crew(repo, independent(1), "caps: {attempts: 1}")
    repo.write({f"{CHANGE}/design.md": "TODO"})
    repo.hook("pre-commit", "! git diff --cached -- '*design.md' | grep TODO")
    for _ in range(2):
        assert "no task is charged" in crew.finish(ending="halted")["reason"]
    assert len(crew.briefs()) == 1
    repo.write({f"{CHANGE}/design.md": "Done"})
    crew.answer(crew.next(), "keep", "plan")
    crew.finish()


@pytest.mark.parametrize(
    "objection", ["false", f"git diff --cached --quiet {PLAN}", f"git diff --cached --quiet {RECORD}"]
)
def test_a_hook_that_would_reject_any_landing_costs_no_task_an_attempt(repo, objection):
    crew = Crew(repo, independent(2), "caps: {attempts: 1}")
    repo.hook("pre-commit", "true")
    crew.do(crew.next())
    crew.do(crew.next())
    repo.hook("pre-commit", objection)
    assert "no task is charged" in crew.finish(ending="halted")["reason"]
    repo.hook("pre-commit", "true")
    crew.finish()
    assert len(crew.briefs()) == 2


def test_what_a_hook_stages_or_rewrites_beside_the_work_stays_out_of_the_commit(repo):
    crew = Crew(repo, independent(1))
    repo.write({"private.txt": "mine", "README.md": "mine"})
    repo.hook("pre-commit", "touch made.txt; echo reset > README.md; git add -A")
    crew.finish()
    assert repo.dirt() == [" M README.md", "?? private.txt"] and repo.read("README.md") == "mine"
    assert not repo.committed() & {"README.md", "made.txt"}
    assert "left out of the commits: README.md, made.txt" in repo.ok("status", "demo")


def test_message_hooks_run_and_a_rejected_message_costs_no_work(repo):
    crew = Crew(repo, independent(1))
    repo.hook("prepare-commit-msg", 'echo "From: $2 on $(git branch --show-current)" >> "$1"')
    repo.hook("commit-msg", 'grep -q ^JIRA "$1" || { echo needs a ticket; exit 1; }; echo "Seen: yes" >> "$1"')
    assert "needs a ticket" in crew.go()["error"]
    assert crew.ticked() == []
    repo.write({"skillgen.yaml": "confirm: never\ncommits: {wave: 'JIRA-1 {change} {tasks}'}"})
    crew.answer(crew.go(), "keep")
    crew.finish()
    assert repo.subjects() == ["JIRA-1 demo T1"] and len(crew.briefs()) == 1
    assert repo.git("log", "-1", "--format=%B").endswith("From: message on main\nSeen: yes")


def test_post_commit_runs_once_for_a_landing_and_what_it_starts_lives_on(repo, outside):
    crew = Crew(repo, independent(1))
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "bad"}), crew.honest)
    later = f"cd {outside}; for n in $(seq 600); do test -f go && break; sleep 0.1; done; touch lived"
    repo.hook(
        "post-commit", f"git rev-parse HEAD >> {outside}/commits; ({later}) &\necho more >> {CHANGE}/notes.md; false"
    )
    crew.finish()
    (outside / "go").touch()
    assert (outside / "commits").read_text().split() == [repo.git("rev-parse", "HEAD")] and not repo.dirt()
    for _ in range(300):
        if not (outside / "lived").exists():
            time.sleep(0.05)
    assert (outside / "lived").exists()


def test_hooks_in_an_ignored_folder_of_the_project_run_too(repo):
    crew = Crew(repo, independent(1), "caps: {attempts: 1}", {".gitignore": ".husky/_\n"})
    repo.write({".husky/_/pre-commit": "#!/bin/sh\ntest ! -f t1.txt\n"})
    repo.sh("chmod +x .husky/_/pre-commit && git config core.hooksPath .husky/_")
    crew.finish(ending="halted")
    assert "pre-commit hook rejected" in crew.tasks("failure")["T1"]


def test_commits_are_signed_when_the_user_signs(repo, tmp_path, need):
    need(shutil.which("ssh-keygen"), "needs ssh-keygen")
    crew = Crew(repo, independent(1))
    key = tmp_path / "key"
    repo.sh(f"git config gpg.format ssh && git config commit.gpgsign yes && git config user.signingkey {key}")
    assert "commit-tree failed" in crew.go()["error"] and crew.ticked() == []
    repo.sh(f"ssh-keygen -q -t ed25519 -N '' -f {key}")
    crew.finish()
    assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", "HEAD")


def test_a_subject_that_starts_with_a_hash_is_not_taken_for_a_comment(repo):
    Crew(repo, independent(1), "commits: {wave: '#12 {tasks}'}").finish()
    assert repo.subjects() == ["#12 T1"]


def test_a_message_lists_titles_and_commands_and_fits_commitlint(repo):
    title = "API: " + "a long title with `$(code)` " * 8
    crew = Crew(repo, graph_plan(independent(1)).replace("Write part T1", title), "checks: ['true']")
    crew.finish()
    subject, blank, *body = repo.git("log", "-1", "--format=%B").splitlines()
    assert subject.startswith("feat(demo): complete API: a long") and not blank
    assert max(map(len, [subject, *body])) <= 100
    assert body[0].startswith("- T1: API") and {"- grep -q ok t1.txt", "- true"} < set(body)


def test_each_task_can_have_a_commit_of_its_own(repo):
    Crew(repo, independent(4), "commits: {each: task}").finish()
    assert repo.subjects()[:4] == [f"feat(demo): write part T{number}" for number in range(1, 5)]
    assert repo.committed("HEAD~") == {"t4.txt", PLAN, RECORD} and not repo.dirt()
