"""Nothing runs, and nobody is dispatched, before the user has agreed."""

import pytest
from crew import DIAMOND, Crew, independent
from scratch import CHANGE, PLAN


def test_start_shows_every_command_before_any_runs_and_a_changed_one_asks_again(repo, outside):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]}, f"checks: [touch {outside}/ran]", confirm="start")
    question = crew.next()
    for expected in ("branch main", "[T1], [T2]", f"touch {outside}/ran", "grep -q ok t2.txt"):
        assert expected in question["question"]["text"]
    assert not (outside / "ran").exists()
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


def test_confirm_dispatch_also_asks_before_a_retry_and_a_review(repo):
    crew = Crew(repo, independent(1), confirm="dispatch")
    crew.workers["T1"] = crew.in_turn(crew.says("blocked"), crew.writes({"t1.txt": "ok", "tests/a.sh": None}))
    repo.commit({"tests/a.sh": "true\n"})
    for role in ("Apply", "worker", "quality-reviewer"):
        question = crew.go()
        assert role in question["question"]["text"]
        crew.answer(question, "go")
    crew.finish()


def test_checks_are_detected_and_run_once_for_each_commit(repo, outside):
    crew = Crew(repo, independent(2), files={"package.json": '{"scripts": {"test": "x"}}'}, confirm="start")
    assert "npm run test" in crew.next()["question"]["text"]
    repo.commit({"package.json": None, "skillgen.yaml": f"confirm: never\nchecks: [echo >> {outside}/runs]"})
    crew.finish()
    assert len((outside / "runs").read_text()) == 1 + 2


def test_setup_is_shown_before_it_runs_and_again_when_it_changes(repo, outside):
    crew = Crew(repo, independent(1), f"setup: touch {outside}/first", confirm="start")
    question = crew.next()
    assert f"touch {outside}/first" in question["question"]["text"]
    crew.answer(question, "go")
    repo.edit("skillgen.yaml", "first", "second")
    question = crew.go()
    assert f"touch {outside}/second" in question["question"]["text"] and not list(outside.iterdir())
    crew.answer(question, "go", "commands")
    crew.finish()
    assert [path.name for path in outside.iterdir()] == ["second"]


@pytest.mark.parametrize("command", [("rollback", "demo"), ("reproduce", "demo", "T2")])
def test_a_command_that_cannot_ask_never_runs_a_setup_that_the_user_has_not_seen(repo, outside, command):
    crew = Crew(repo, independent(2), "caps: {attempts: 1}\n", confirm="start")
    crew.workers["T2"] = crew.writes({"t2.txt": "bad"})
    crew.answer(crew.next(), "go")
    crew.finish(ending="halted")
    repo.commit({"skillgen.yaml": f"setup: touch {outside}/ran"})
    repo.hook("pre-commit", "true")
    repo.run(*command)
    assert not (outside / "ran").exists()
    assert crew.ticked() == ([] if command[0] == "rollback" else ["T1"])


@pytest.mark.parametrize("choice", ["here", "stop"])
def test_a_run_belongs_to_its_branch_even_while_jobs_are_out(repo, choice):
    crew = Crew(repo, independent(1))
    action = crew.next()
    repo.git("switch", "-qc", "other")
    crew.answer(crew.next(), choice, "branch")
    if choice == "stop":
        assert crew.next()["action"] == "halted"
        repo.git("switch", "-q", "main")
    crew.do(action)
    crew.finish()
    assert repo.git("branch", "--contains", "HEAD") == ("* main" if choice == "stop" else "* other")


@pytest.mark.parametrize("place", ["cache", ".git", ".git/objects", ".git/refs/heads"])
def test_a_sandbox_that_denies_writes_is_explained_and_costs_nothing(repo, place, tmp_path, monkeypatch, need):
    need(not repo.sh("bwrap --dev-bind / / true", check=False).code, "needs bubblewrap")
    (tmp_path / "cache").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    crew = Crew(repo, independent(1), "host: codex\n")
    crew.do(crew.next())
    folder = tmp_path / "cache" if place == "cache" else repo.path / place
    refusal = repo.sh(f"bwrap --dev-bind / / --ro-bind {folder} {folder} skillgen next demo", check=False)
    assert refusal.code and "sandbox" in refusal.text and "Traceback" not in refusal.text
    crew.finish()
    assert crew.tasks("attempts") == {"T1": 1} and not repo.dirt()


def test_of_the_change_folder_only_documents_are_committed(repo):
    crew = Crew(repo, independent(1), files={f"{CHANGE}/sketch.svg": "old"})
    documents = {f"{CHANGE}/{name}": "schema: spec-driven\n" for name in ("a/b.md", ".openspec.yaml", "sketch.svg")}
    repo.write({**documents, f"{CHANGE}/dump.sql": "private", f"{CHANGE}/.env": "private"})
    crew.finish()
    assert repo.committed() > set(documents)
    assert repo.dirt() == [f"?? {CHANGE}/.env", f"?? {CHANGE}/dump.sql"] and not repo.stores("private")
