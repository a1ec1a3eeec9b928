"""What a job is handed."""

import pytest
from crew import Crew, graph_plan, independent
from scratch import CHANGE, Repo


def test_a_brief_holds_the_task_its_requirement_the_rules_the_notes_and_the_handoff(repo):
    spec = "## ADDED Requirements\n### Requirement: Mine\nIt SHALL hum.\n### Requirement: Other\nIt SHALL purr.\n"
    plan = graph_plan({"T1": [], "T2": ["T1"]}, T1=["covers: Other"], T2=["files: t2.txt", "covers: Mine"])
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


def test_a_note_reaches_a_job_that_is_printed_but_not_yet_started(repo):
    crew = Crew(repo, independent(1))
    action = crew.next()
    repo.ok("note", "demo", "In lower case")
    crew.do(action)
    assert "In lower case" in crew.briefs()[0]


def test_the_verifier_sees_the_work_after_a_squash_and_nothing_of_others(repo, tmp_path):
    Crew(repo, independent(4)).finish()
    repo.sh("git reset -q --soft HEAD~2 && git commit -qm squashed")
    repo.commit({"t2.txt": "ok, says a teammate"})
    repo.git("clone", "-q", "--no-local", ".", str(tmp_path / "clone"))
    crew = Crew(Repo(tmp_path / "clone"))
    crew.repo.write({f"{CHANGE}/design.md": "More"})
    crew.finish()
    diff = crew.repo.sh(
        crew.briefs(role="verifier")[0].partition("`git show")[2].partition("`")[0].join(["git show", ""])
    )
    assert "t1.txt" in diff.out and "teammate" not in diff.out and "tasks.md" not in diff.out
