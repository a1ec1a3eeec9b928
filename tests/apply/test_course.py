"""The course of a run in which the agents behave."""

import shutil
import subprocess

import pytest
from crew import DIAMOND, LIST, Crew, graph_plan, independent
from scratch import CHANGE, PLAN, RECORD, Repo


def test_a_graph_ends_done_with_a_commit_for_each_wave_and_a_clean_tree(repo):
    crew = Crew(repo, DIAMOND)
    assert "VERIFIED" in crew.finish()["summary"]
    assert repo.subjects() == [
        "feat(demo): complete Wave 1 (T1, T2)",
        "feat(demo): complete Wave 2 (T3, T4)",
        "feat(demo): write part T5",
        "chore(demo): record the verdicts",
    ]
    assert repo.committed("HEAD~2") == {"t3.txt", "t4.txt", PLAN, RECORD}
    assert repo.read(PLAN) == graph_plan(DIAMOND).replace("[ ]", "[x]")
    assert not repo.dirt() and not repo.git("for-each-ref", "refs/skillgen")
    head = repo.git("rev-parse", "HEAD")
    crew.finish()
    assert repo.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize(
    ("count", "width", "roles"),
    [
        (3, 1, {"worker"}),
        (4, 4, {"worker", "spec-reviewer", "quality-reviewer", "verifier"}),
        (9, 8, {"worker", "spec-reviewer", "quality-reviewer", "verifier", "tester"}),
    ],
)
def test_the_tier_sets_the_width_of_a_wave_and_the_gates(repo, count, width, roles):
    crew = Crew(repo, independent(count))
    assert len(crew.next()["jobs"]) == width
    crew.finish()
    assert {job["role"] for job in crew.jobs} == roles


def test_next_repeats_the_jobs_that_have_not_reported(repo):
    crew = Crew(repo, DIAMOND)
    first = crew.next()
    shutil.rmtree(repo.path / ".skillgen")
    assert crew.next() == first
    crew.do({"jobs": first["jobs"][:1]})
    assert crew.next()["jobs"] == first["jobs"][1:]


def test_a_plain_list_runs_a_section_at_a_time_and_is_shown_as_unverified(repo):
    crew = Crew(repo, LIST)
    assert "fail without it: 1.1, 1.2, 2.1, 2.2" in crew.finish()["summary"]
    assert crew.waves() == ["Wave 1 (1.1, 1.2)", "Wave 2 (2.1, 2.2)"]
    assert "looks right" in crew.briefs("1.1")[0]
    assert repo.read(PLAN) == LIST.replace("[ ]", "[x]")


def test_a_group_is_ticked_with_its_last_child_and_only_if_its_own_command_passes(repo):
    crew = Crew(repo, "- [ ] 1. Group\n  - verify: `test -f whole.txt`\n  - [ ] 1.1 (P) a\n  - [ ] 1.2 (P) b\n")
    crew.finish(ending="halted")
    assert crew.ticked() == ["1.1"]
    crew.workers["1.2"] = crew.writes({"whole.txt": ""})
    repo.ok("note", "demo", "Make whole.txt", "--task", "1.2")
    crew.finish()
    assert crew.ticked() == ["1", "1.1", "1.2"]


def test_a_group_is_not_ticked_unchecked_when_its_other_task_is_dropped(repo):
    crew = Crew(repo, "- [ ] 1. Group\n  - verify: `false`\n  - [ ] 1.1 [P] a\n  - [ ] 1.2 b\n")
    crew.do(crew.next())
    repo.edit(PLAN, "  - [ ] 1.2 b\n", "")
    crew.answer(crew.next(), "keep")
    crew.finish(ending="halted")
    assert not crew.ticked()


def test_a_tick_changes_one_byte_of_a_plan_saved_on_windows(repo):
    plan = "\ufeff" + graph_plan(independent(1)).replace("\n", "\r\n")
    Crew(repo, plan).finish()
    assert repo.read(PLAN) == plan.replace("[ ]", "[x]")
    assert not repo.dirt()


def test_the_main_agent_is_asked_for_files_where_that_gains_parallelism(repo):
    crew = Crew(repo, graph_plan(independent(4), **dict.fromkeys(independent(4), ())))
    action = crew.next()
    assert action["action"] == "work" and "T4" in action["what"]
    for task in ("T1", "T2"):
        repo.ok("claim", "demo", task, f"{task.lower()}.txt")
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1, T2)", "Wave 2 (T3)", "Wave 3 (T4)"]


def test_a_task_for_a_person_holds_nothing_back_and_is_asked_about_at_the_end(repo):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]})
    crew.workers["T1"] = crew.says("needs-user")
    question = crew.go()
    assert crew.ticked() == ["T2"]
    crew.answer(question, "done", "person")
    assert "fail without it: T1" in crew.finish()["summary"]
    assert not repo.dirt()


def test_one_task_of_a_section_can_be_left_for_a_person(repo):
    crew = Crew(repo, LIST)
    crew.workers["1.1"] = crew.writes({"a": ""}, "needs-user", "--task", "1.2")
    assert "1.2" in crew.go()["question"]["text"]
    assert crew.waves() == ["Wave 1 (1.1)", "Wave 2 (2.1, 2.2)"]


def test_the_users_word_for_a_task_does_not_tick_a_group_that_has_a_command(repo):
    crew = Crew(repo, "- [ ] 1. Group\n  - verify: `false`\n  - [ ] 1.1 a\n")
    crew.workers["1.1"] = crew.says("needs-user")
    crew.answer(crew.go(), "done")
    crew.finish()
    assert crew.ticked() == ["1.1"]


def test_the_users_word_for_a_task_does_not_tick_another_that_took_its_id(repo):
    crew = Crew(repo, LIST)
    crew.workers["1.1"] = crew.says("needs-user")
    question = crew.go()
    repo.write({PLAN: "- [ ] 1.1 New\n- [ ] 1.2 Anything\n"})
    crew.answer(question, "done")
    assert crew.next()["action"] == "dispatch" and not crew.ticked()


def test_a_note_reopens_a_committed_task(repo):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.ok("note", "demo", "Louder, please", "--task", "t1")
    assert crew.ticked() == []
    crew.workers["T1"] = crew.writes({"t1.txt": "ok!\n"})
    crew.finish()
    assert "Louder, please" in crew.briefs("T1")[1]
    assert repo.git("show", "HEAD:t1.txt") == "ok!" and not repo.dirt()


def test_the_user_may_tick_edit_and_commit_between_waves(repo):
    crew = Crew(repo, independent(3), confirm="dispatch")
    crew.answer(crew.next(), "go")
    crew.go()
    repo.edit(PLAN, "[ ] T2", "[x] T2")
    repo.commit({"t2.txt": "ok"})
    crew.answer(crew.next(), "go")
    crew.finish()
    assert [task["state"] for task in repo.json("status", "demo")["tasks"]] == ["done", "unverified", "done"]
    assert "Ticked by hand\n  ? T2" in repo.ok("status", "demo")


def test_a_fresh_clone_resumes_from_the_last_wave_but_confirms_for_itself(repo, tmp_path):
    crew = Crew(repo, DIAMOND, confirm="start")
    crew.answer(crew.next(), "go")
    while not crew.waves():
        crew.do(crew.next())
    subprocess.run(["git", "clone", "-q", repo.path, tmp_path / "clone"], check=True)
    theirs = Crew(Repo(tmp_path / "clone"))
    assert theirs.repo.json("status", "demo")["tasks"][0]["evidence"] == ["grep -q ok t1.txt"]
    theirs.answer(theirs.next(), "go", "start")
    theirs.finish()
    assert theirs.waves() == ["Wave 1 (T1, T2)", "Wave 2 (T3, T4)", "Wave 3 (T5)"]
    assert not theirs.briefs("T1") and "j1 says done" not in theirs.briefs("T3")[0]


def test_status_shows_waves_attempts_and_evidence(repo):
    crew = Crew(repo, DIAMOND)
    crew.workers["T2"] = crew.says("blocked")
    crew.go()
    text = repo.ok("status", "demo")
    for expected in (
        "Wave 1, committed after",
        "passed: grep -q ok t1.txt",
        "(blocked, 2 attempts)",
        "2 of 5 tasks done",
    ):
        assert expected in text
    assert repo.json("status")["changes"] == [{"change": "demo", "summary": "2 of 5 tasks done, 1 blocked"}]


def test_only_one_change_has_a_wave_open(repo):
    crew = Crew(repo, DIAMOND, files={"openspec/changes/other/tasks.md": "- [ ] 1.1 x\n"})
    crew.next()
    assert "demo has a wave open" in repo.refused("next", "other")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("git checkout -q --detach", "detached"),
        ("git checkout -q --orphan new", "no commit yet"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "a merge is in progress"),
        ("mkdir .git/rebase-merge", "a rebase is in progress"),
        ("rm -rf .git", "not in a git repository"),
        ("git rm -qr --cached openspec && echo openspec > .gitignore", "git ignores"),
        (f"sed -i.bak 's/T1: \\[\\]/T1: [T5]/' {PLAN}", "cycle"),
    ],
)
def test_next_refuses_where_it_could_not_commit(repo, command, cause):
    Crew(repo, DIAMOND)
    repo.sh(command)
    assert cause in repo.refused("next", "demo")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"v": 99, "id": "a", "type": "x"}', "newer skillgen"),
        ("{oops", ":1: this line is damaged"),
        ('{"v": 1, "id": "a", "type": "noted"}', "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused(repo, line, cause):
    Crew(repo, DIAMOND, files={f"{CHANGE}/skillgen-record.jsonl": line + "\n"})
    assert cause in repo.refused("next", "demo")
