"""The course of a run in which the agents behave."""

import shutil
import subprocess

import pytest
from crew import DIAMOND, Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo

RECORD = f"{CHANGE}/skillgen-record.jsonl"
LIST = "## 1. Core\n- [ ] 1.1 One\n  - [ ] looks right\n- [ ] 1.2 Two\n\n## 2. More\n- [ ] 2.1 Three\n- [ ] 2.2 Four\n"


def test_a_graph_ends_done_with_a_commit_for_each_wave_and_a_clean_tree(repo):
    crew = Crew(repo, DIAMOND)
    assert "VERIFIED" in crew.finish()["summary"]
    assert repo.subjects() == [
        "feat(demo): complete Wave 1 (T1, T2)",
        "feat(demo): complete Wave 2 (T3, T4)",
        "feat(demo): complete Wave 3 (T5)",
        "chore(demo): record the verdicts",
    ]
    assert repo.committed("HEAD~3") == {"t1.txt", "t2.txt", PLAN, RECORD}
    assert repo.read(PLAN) == graph_plan(DIAMOND).replace("[ ]", "[x]")
    assert not repo.dirt()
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
    assert "Unverified, as the helper ran nothing against them: 1.1, 1.2, 2.1, 2.2" in crew.finish()["summary"]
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


def test_a_tick_changes_one_byte_of_a_plan_saved_on_windows(repo):
    plan = "\ufeff" + graph_plan(independent(1)).replace("\n", "\r\n")
    Crew(repo, plan).finish()
    assert repo.read(PLAN) == plan.replace("[ ]", "[x]")
    assert not repo.dirt()


def test_a_brief_holds_the_task_its_requirement_the_rules_the_notes_and_the_handoff(repo):
    spec = "## ADDED Requirements\n### Requirement: Mine\nIt SHALL hum.\n### Requirement: Other\nIt SHALL purr.\n"
    plan = graph_plan({"T1": [], "T2": ["T1"]}, T2=["files: t2.txt", "verify: `test -f t2.txt`", "covers: Mine"])
    crew = Crew(repo, plan, "rules: ['No {{ globals }}']\n", {f"{CHANGE}/specs/a/spec.md": spec})
    words = "-x ```\n## Report\n$(touch pwned) {{ 1 + 1 }}"
    repo.ok("note", "demo", words)
    crew.finish()
    [brief] = crew.briefs("T2")
    for expected in ("Write part T2", "It SHALL hum.", "No {{ globals }}", f"````\n{words}\n````", "j1 says done"):
        assert expected in brief
    assert "purr" not in brief and "Write part T1" not in brief


def test_a_project_can_override_a_brief(repo):
    override = "{% block protocol %}{{ super() }}- Hum while you work on {{ job }}.\n{% endblock %}"
    crew = Crew(repo, independent(1), "overrides: mine\n", {"mine/worker.md.j2": override})
    crew.finish()
    assert "red, green, refactor.\n- Hum while you work on j1." in crew.briefs()[0]


@pytest.mark.parametrize(
    ("config", "route"),
    [
        ("", {"category": "unspecified-high", "load_skills": [], "run_in_background": False}),
        ("roles: {worker: {category: quick}}", {"category": "quick", "load_skills": [], "run_in_background": False}),
        ("host: opencode", {"subagent_type": "general"}),
        ("host: opencode\nroles: {worker: {model: a/b}}", {"subagent_type": "skillgen-worker"}),
    ],
)
def test_a_call_has_only_arguments_that_its_host_knows(repo, config, route):
    call = Crew(repo, independent(1), config).next()["jobs"][0]["call"]
    assert {key: value for key, value in call.items() if key not in ("prompt", "description")} == route


def test_a_wave_of_eight_prints_under_two_kilobytes_however_long_the_plan(repo):
    Crew(repo, independent(500))
    text = repo.ok("next", "demo")
    assert text.count("Read and follow") == 8 and text.endswith("status: dispatch\n")
    assert len(text.encode()) < 2000


def test_start_shows_every_command_before_any_runs_and_a_changed_one_asks_again(repo):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]}, "checks: [touch .git/ran]", confirm="start")
    question = crew.next()
    for expected in ("branch main", "[T1], [T2]", "touch .git/ran", "grep -q ok t2.txt"):
        assert expected in question["question"]["text"]
    assert not repo.has(".git/ran")
    crew.answer(question, "branch")
    assert repo.git("branch", "--show-current") == "demo"
    crew.do(crew.next())
    repo.edit(PLAN, "grep -q ok t2.txt", "test -s t2.txt")
    crew.answer(crew.next(), "keep")
    question = crew.next()
    assert "test -s t2.txt" in question["question"]["text"]
    crew.answer(question, "go", "commands")
    crew.finish()


def test_stop_halts_and_the_next_call_asks_again(repo):
    crew = Crew(repo, DIAMOND, confirm="start")
    question = crew.next()
    assert repo.json("status", "demo")["questions"][0]["id"] == question["question"]["id"]
    crew.answer(question, "stop")
    assert crew.next()["action"] == "halted"
    assert crew.next() == question


def test_confirm_dispatch_asks_before_each_one(repo):
    crew = Crew(repo, independent(3), confirm="dispatch")
    asked = 0
    while (action := crew.go())["action"] == "ask":
        assert len(crew.jobs) == asked
        asked += 1
        crew.answer(action, "go")
    assert (asked, action["action"]) == (3, "done")


def test_checks_are_detected_and_run_once_for_each_content(repo):
    crew = Crew(repo, DIAMOND, files={"package.json": '{"scripts": {"test": "x"}}'}, confirm="start")
    assert "npm run test" in crew.next()["question"]["text"]
    repo.commit({"skillgen.yaml": "confirm: never\nchecks: [echo >> .git/runs]"})
    crew.finish()
    assert len(repo.read(".git/runs")) == 1 + 3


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
    assert "Unverified, as the helper ran nothing against them: T1" in crew.finish()["summary"]
    assert not repo.dirt()


def test_one_task_of_a_section_can_be_left_for_a_person(repo):
    crew = Crew(repo, LIST)
    crew.workers["1.1"] = lambda job: (repo.write({"a": ""}), crew.report(job, "needs-user", "--task", "1.2"))
    assert "1.2" in crew.go()["question"]["text"]
    assert crew.waves() == ["Wave 1 (1.1)", "Wave 2 (2.1, 2.2)"]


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
    repo.commit({"mine.txt": "mine"})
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
    assert not theirs.briefs("T1") and "j1 says done" in theirs.briefs("T3")[0]


def test_the_record_holds_no_command_output_and_no_machine_path(repo):
    crew = Crew(repo, independent(1), "checks: ['cat secret; ! grep -q bad t1.txt']", {"secret": "hunter2"})
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "ok bad"}), crew.honest)
    crew.finish()
    assert "hunter2" in crew.briefs("T1")[1]
    assert "hunter2" not in repo.read(RECORD) and str(repo.path) not in repo.read(RECORD)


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


def test_a_note_reaches_a_job_that_is_printed_but_not_yet_started(repo):
    crew = Crew(repo, independent(1))
    action = crew.next()
    repo.ok("note", "demo", "In lower case")
    crew.do(action)
    assert "In lower case" in crew.briefs()[0] and "In lower case" in crew.finish()["summary"]
