"""Changes of mind: notes that reach the documents, and ticks that no longer fit them."""

import shlex

import pytest
from crew import Crew, graph_plan
from samples import MAIN_SPEC, PURPOSE, added, change, requirement
from scratch import CHANGE, PLAN, Repo

SPEC = f"{CHANGE}/specs/sound/spec.md"
DOCUMENTS = change("demo", PURPOSE + added() + requirement("Purr", "purr"))
TWO = graph_plan(
    {"T1": [], "T2": ["T1"]},
    T1=["files: t1.txt", "verify: `grep -q ok t1.txt`", "covers: Hum", "Keep it low."],
    T2=["files: t2.txt", "verify: `grep -q ok t2.txt`", "covers: Purr"],
)


@pytest.fixture
def crew(repo):
    return Crew(repo, TWO, files=DOCUMENTS)


def take_in(repo, action):
    assert action["action"] == "work"
    repo.ok(*shlex.split(action["command"])[1:])


def anew(crew):
    """A worker whose work differs each time."""
    return lambda job: crew.writes({f"{job['tasks'][0].lower()}.txt": f"ok {job['id']}"})(job)


def test_a_reversed_decision_reaches_the_code_and_the_archived_spec(repo, crew, openspec):
    crew.workers["T1"] = anew(crew)
    crew.finish()
    repo.ok("note", "demo", "It must never hum")
    assert "never hum" in crew.next()["what"] and "note" in repo.refused("archive", "demo")
    repo.edit(SPEC, "SHALL hum", "SHALL NOT hum")
    take_in(repo, crew.next())
    question = crew.next()
    assert 'T1: the requirement "sound: Hum"' in question["question"]["text"]
    assert "T2" not in question["question"]["text"] and "T1 changed after" in repo.refused("archive", "demo")
    assert "Changed since the tick of T1" in repo.ok("status", "demo")
    crew.answer(question, "redo")
    crew.finish()
    assert "SHALL NOT hum" in crew.briefs("T1")[1] and "What has changed" in crew.briefs("T1")[1]
    assert "outrank" not in crew.briefs("T1")[1] and len(crew.briefs("T2")) == 1
    repo.ok("archive", "demo")
    assert "SHALL NOT hum" in repo.read(MAIN_SPEC) and "never hum" not in repo.git("log", "-p")


def test_only_the_actions_command_takes_a_note_in_and_not_a_later_one(repo, crew):
    repo.ok("note", "demo", "First")
    action = crew.next()
    repo.edit(SPEC, "SHALL hum", "SHALL hum first")
    assert crew.next()["what"] == action["what"]
    assert "no note" in repo.refused("note", "demo", "--taken-in", "x")
    repo.ok("note", "demo", "Second")
    take_in(repo, action)
    assert "Second" in crew.next()["what"] and "First" not in crew.next()["what"]


def test_a_note_during_a_wave_costs_no_question_and_no_attempt_and_stale_work_does_not_land(repo):
    crew = Crew(repo, TWO, "caps: {attempts: 1}", DOCUMENTS)
    jobs = crew.next()
    crew.do(jobs)
    repo.ok("note", "demo", "Louder")
    action = crew.next()
    repo.edit(SPEC, "SHALL hum", "SHALL hum loudly")
    take_in(repo, action)
    crew.finish()
    assert ["hum loudly" in brief for brief in crew.briefs("T1")] == [False, True] and not repo.dirt()


def test_a_job_that_has_not_started_gets_the_revised_documents(repo, crew):
    crew.next()
    repo.ok("note", "demo", "Louder")
    action = crew.next()
    repo.edit(SPEC, "SHALL hum", "SHALL hum loudly")
    take_in(repo, action)
    repo.ok("note", "demo", "And softly")
    action = crew.next()
    repo.edit(SPEC, "SHALL purr", "SHALL purr softly")
    take_in(repo, action)
    crew.finish()
    assert ["hum loudly" in brief for brief in crew.briefs("T1")] == [True]


def test_a_handoff_that_a_note_has_outdated_says_so(repo, crew):
    crew.do(crew.next())
    crew.next()
    repo.ok("note", "demo", "It must never hum")
    action = crew.next()
    repo.edit(SPEC, "SHALL hum", "SHALL NOT hum")
    take_in(repo, action)
    crew.do(crew.next())
    assert "T1 (the documents have changed since" in crew.briefs("T2")[0]


@pytest.mark.parametrize("is_before", [True, False])
def test_a_note_does_not_excuse_a_workers_own_edit_to_the_documents(repo, crew, is_before):
    jobs = crew.next()
    if is_before:
        repo.edit(PLAN, "grep -q ok t1.txt", "true")
    repo.ok("note", "demo", "Go on")
    take_in(repo, crew.next())
    if not is_before:
        repo.edit(PLAN, "grep -q ok t1.txt", "true")
    crew.do(jobs)
    assert crew.next()["question"]["id"].startswith("plan")


def test_a_task_that_a_note_adds_is_fitted_into_the_graph_and_a_broken_plan_is_refused(repo, crew):
    crew.finish()
    repo.ok("note", "demo", "Sing too")
    action = crew.next()
    repo.write({PLAN: repo.read(PLAN) + "- [ ] T3: Sing (depends: T9)\n  - files: t3.txt\n"})
    assert "T9" in repo.refused(*shlex.split(action["command"])[1:])
    repo.edit(PLAN, "T9", "T2")
    take_in(repo, action)
    crew.finish()
    assert crew.ticked() == ["T1", "T2", "T3"]


@pytest.mark.parametrize(
    ("path", "old", "new", "concerned"),
    [
        (SPEC, "THEN** it does", "THEN** it does not", ["T1", "T2"]),
        (SPEC, requirement("Purr", "purr"), "", ["T2"]),
        (SPEC, "## ADDED Requirements\n\n", added("Sing"), ["T1", "T2"]),
        (PLAN, "Write part T2", "Delete part T2", ["T2"]),
        (PLAN, "Keep it low", "Keep it high", ["T1"]),
        (SPEC, "SHALL hum", "SHALL\r\n  hum", []),
        (PLAN, "files: t1.txt", "files: t1.txt, more.txt", []),
        (PLAN, "part T2", "part T2 (depends: T1) [critical]", []),
    ],
    ids=["scenario", "dropped", "uncovered", "title", "bullet", "rewrapped", "field", "marks"],
)
def test_an_edit_asks_about_just_the_ticks_that_it_concerns(repo, crew, path, old, new, concerned):
    crew.finish()
    repo.edit(path, old, new)
    text = crew.next().get("question", {"text": ""})["text"]
    assert [id for id in ("T1", "T2") if f"{id}:" in text] == concerned


def test_kept_ticks_stand_in_a_clone_until_the_next_edit(repo, tmp_path):
    crew = Crew(repo, "- [ ] T1: Write `t1.txt`\n", files=DOCUMENTS)
    crew.finish()
    repo.edit(SPEC, "SHALL hum", "SHALL gently hum")
    crew.answer(crew.next(), "keep", "revised")
    crew.finish()
    repo.sh(f"git clone -q . {tmp_path}/mate")
    mate = Crew(Repo(tmp_path / "mate"))
    mate.finish()
    mate.repo.edit(SPEC, "gently", "never")
    assert mate.next()["action"] == "ask" and len(crew.jobs) == 1


def test_a_change_that_propose_revises_passes_its_gates_again_and_is_asked_about(repo, crew, openspec):
    crew.finish()
    repo.edit(SPEC, "It SHALL hum", "It drones")
    assert "SHALL" in crew.next("--phase", "propose")["what"]
    repo.edit(SPEC, "It drones", "It SHALL drone")
    crew.finish("--phase", "propose")
    assert repo.subjects()[-1] == "chore(demo): revise" and not repo.dirt()
    assert "T1:" in crew.next()["question"]["text"]


def test_a_note_that_removes_a_running_task_ends_its_job_and_leaves_its_files(repo):
    crew = Crew(repo, {"T1": [], "T2": []}, "tiers: {trivial: 0}")
    crew.next()
    repo.ok("note", "demo", "Drop T2")
    action = crew.next()
    repo.write({PLAN: graph_plan({"T1": []}), "t2.txt": "half"})
    take_in(repo, action)
    assert [job["tasks"] for job in crew.next()["jobs"]] == [["T1"]]
    crew.finish()
    assert crew.ticked() == ["T1"] and repo.dirt() == ["?? t2.txt"]
