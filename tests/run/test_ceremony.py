"""How little a small change takes, and whether briefs and messages are true."""

import shlex

import pytest
from crew import Crew, graph_plan, independent
from samples import MAIN, MAIN_SPEC, PROPOSAL, PURPOSE, added, change, modified, schema
from scratch import CHANGE, PLAN

PROPOSE = ("--phase", "propose")
FIX = "<!-- deps: -->\n- [ ] T1: Mend it\n  - files: t1.txt\n  - verify: `grep -q ok t1.txt`\n"
COVERING = graph_plan(independent(1)) + "  - covers: Hum\n"


def propose_a_fix(repo, crew):
    crew.next(*PROPOSE)
    repo.write({f"{CHANGE}/proposal.md": PROPOSAL, PLAN: FIX})
    repo.write({f"{CHANGE}/.openspec.yaml": repo.read(f"{CHANGE}/.openspec.yaml") + "skip_specs: true\n"})
    return crew.next(*PROPOSE)


@pytest.mark.parametrize(("choice", "flags", "branch"), [("go", (), "main"), ("branch", PROPOSE, "demo")])
def test_a_one_line_fix_takes_one_question_and_seven_calls(repo, openspec, monkeypatch, choice, flags, branch):
    crew, calls, run = Crew(repo), [], repo.run
    monkeypatch.setattr(repo, "run", lambda *words, **more: calls.append(words[0]) or run(*words, **more))
    crew.workers["T1"] = lambda job: (repo.write({"t1.txt": "ok"}), crew.report(job))
    question = propose_a_fix(repo, crew)
    assert "grep -q ok t1.txt" in question["question"]["text"]
    crew.answer(question, choice)
    command = crew.finish(*flags)["summary"].partition("run this now: ")[2].split("\n")[0]
    repo.ok(*shlex.split(command)[1:])
    assert calls == ["next", "next", "answer", "next", "report", "next", "archive"]
    assert repo.subjects() == ["chore(demo): propose", "feat(demo): mend it", "chore(demo): archive"]
    assert not repo.dirt() and repo.git("branch", "--show-current") == branch


def test_a_user_who_only_wants_the_proposal_has_approved_nothing(repo, no_openspec):
    crew = Crew(repo)
    crew.answer(propose_a_fix(repo, crew), "later")
    assert "Wave 1: T1" in crew.finish(*PROPOSE)["summary"]
    crew.answer(crew.next(), "go", "start")
    assert "Offer the archive" in crew.finish()["summary"]


def test_a_question_marks_one_option_and_names_the_users_language(repo):
    crew = Crew(repo, independent(1), "language: Deutsch", confirm="start")
    labels = [option["label"] for option in crew.next()["question"]["options"]]
    assert [label for label in labels if "recommended" in label] == ["Start on this branch (recommended)"]
    assert crew.next()["language"] == "Deutsch" and "into Deutsch" in repo.ok("next", "demo")


def test_the_start_and_the_end_of_a_stacked_change_name_its_base(repo):
    base = change("base", PURPOSE + added()) | {"openspec/changes/base/tasks.md": "- [ ] 1.1 Hum\n"}
    crew = Crew(repo, COVERING, files=base | change("demo", modified()), confirm="start")
    question = crew.next()
    assert "builds on base" in question["question"]["text"]
    crew.answer(question, "go")
    assert "base, which must be archived first" in crew.finish()["summary"]


def test_status_shows_a_stack_and_suggests_the_archive_in_its_order(repo):
    first = change("base", PURPOSE + added()) | {"openspec/changes/base/tasks.md": "- [x] T1: Hum\n"}
    crew = Crew(repo, COVERING, files=first | change("demo", modified()))
    crew.do(crew.next())
    assert "1 reported, stacked on base" in repo.ok("status")
    crew.finish()
    assert repo.json("status", "demo")["stacked_on"] == ["base"]
    assert "Next: archive base first" in repo.ok("status", "demo")
    assert "Next: skillgen archive base" in repo.ok("status", "base")


def test_a_worker_gets_the_context_the_guidance_and_the_main_spec(repo, openspec):
    config = "schema: spec-driven\ncontext: Money is in cents.\noperations: {apply: {guidance: [Log refunds.]}}\n"
    crew = Crew(repo, COVERING, files={"openspec/config.yml": config, MAIN_SPEC: MAIN} | change("demo", modified()))
    crew.finish()
    [brief] = crew.briefs()
    assert all(words in brief for words in ("in cents", "Log refunds", MAIN_SPEC, "SHALL purr", "SHALL hum loudly"))
    assert "SHALL hum." not in brief and "Other workers" not in brief and "Test first" in brief


def test_a_task_of_prose_is_not_told_to_test_first(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: README.md"]))
    crew.workers["T1"] = crew.writes({"README.md": "Better.\n"})
    crew.finish()
    assert "Test first" not in crew.briefs()[0]


def test_in_a_plain_list_a_worker_hears_from_every_earlier_wave(repo):
    crew = Crew(repo, "".join(f"## {n}. Part\n- [ ] T{n}: Write `t{n}.txt`\n" for n in (1, 2, 3)))
    crew.finish()
    assert "j1 says done" in crew.briefs("T3")[0] and "j2 says done" in crew.briefs("T3")[0]


def test_an_earlier_changes_debt_is_a_hazard_for_its_file_and_is_still_listed(repo, openspec):
    crew = Crew(repo, independent(1), files=change("demo", "", "skip_specs: true\n"))
    repo.sh(f"git rm -q {CHANGE}/specs/sound/spec.md")
    repo.commit()
    findings = ("--finding", "P2: t2.txt:3 is read twice.", "--finding", "P2: other.txt is slow")
    crew.workers["T1"] = crew.writes({"t1.txt": "ok"}, "done", *findings)
    crew.finish()
    repo.ok("archive", "demo")
    crew = Crew(repo, {"T2": []})
    assert "Open debt: 2" in crew.finish()["summary"]
    assert "read twice" in crew.briefs()[0] and "is slow" not in crew.briefs()[0]


def test_another_tracked_file_keeps_the_change_open_until_it_is_applied_by_its_path(repo, openspec):
    other = f"{CHANGE}/server/tasks.md"
    files = change("demo", PURPOSE + added()) | schema("'**/tasks.md'", specs="specs/**/*.md", tasks="**/tasks.md")
    crew = Crew(repo, COVERING, files=files | {other: "- [ ] S1: Write `s1.txt`\n"})
    assert f"next {other}" in crew.finish(ending="halted")["reason"] and other in repo.refused("archive", "demo")
    [job] = repo.json("next", other)["jobs"]
    repo.ok("claim", other, job["id"], "s1.txt")
    repo.write({"s1.txt": "ok"})
    repo.ok("report", other, job["id"], "--outcome", "done", "--summary", "Written")
    assert repo.json("next", other)["action"] == "done"
    crew.finish()
    repo.ok("archive", "demo")
    assert not repo.dirt()
