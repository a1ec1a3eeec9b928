"""Brainstorm, propose and archive, on the real OpenSpec CLI."""

import json
import shutil

import pytest
from crew import Crew, graph_plan, independent
from samples import MAIN, MAIN_SPEC, PROPOSAL, PURPOSE, added, requirement
from scratch import CHANGE, PLAN, Repo

BRAINSTORM, PROPOSE = ("--phase", "brainstorm"), ("--phase", "propose")
BRIEF = "# Hum\n## 架构 (Architecture)\nOne file.\n## Data Flow\nIn, out.\n## Error handling\nNone.\n## Testing strategy\nListen.\n"
SPEC = f"{CHANGE}/specs/sound/spec.md"
ADDED = PURPOSE + added()


def documents(count, spec=ADDED, covers="Hum"):
    plan = graph_plan(independent(count)) + f"  - covers: {covers}\n"
    return {f"{CHANGE}/proposal.md": PROPOSAL, SPEC: spec, PLAN: plan}


@pytest.fixture
def crew(repo):
    repo.commit({"skillgen.yaml": "confirm: never"})
    return Crew(repo)


def approve_all(crew):
    asked = []
    while (action := crew.next(*BRAINSTORM))["action"] == "ask":
        asked.append(action["question"]["text"].split("\n")[-1])
        crew.answer(action, "approve")
    assert action["action"] == "done"
    return asked


def test_from_an_idea_to_merged_specs(repo, crew, openspec):
    assert "design-brief.md" in crew.next(*BRAINSTORM)["what"]
    assert repo.has(f"{CHANGE}/.openspec.yaml")
    repo.write({f"{CHANGE}/design-brief.md": BRIEF})
    assert "has not approved" in crew.next(*PROPOSE)["error"]
    assert approve_all(crew) == ["One file.", "In, out.", "None.", "Listen."]
    assert "## What Changes" in crew.next(*PROPOSE)["what"]
    repo.write(documents(7))
    crew.finish(*PROPOSE)
    assert [job["call"]["subagent_type"] for job in crew.jobs] == ["metis", "momus"]
    assert crew.jobs[1]["call"]["prompt"].count(".omo/plans/") == 1 and not list(repo.path.glob(".omo/plans/*"))
    assert "tasks are open" in repo.refused("archive", "demo")
    crew.finish()
    repo.write({f"{CHANGE}/.DS_Store": ""})
    repo.ok("archive", "demo")
    assert repo.subjects()[-1] == "chore(demo): archive" and "It SHALL hum." in repo.git("show", f"HEAD:{MAIN_SPEC}")
    assert not repo.has(CHANGE) and [line[-9:] for line in repo.dirt()] == [".DS_Store"]
    repo.sh("openspec validate --specs --strict")
    assert crew.next(*BRAINSTORM)["action"] == "work"
    repo.write({f"{CHANGE}/design-brief.md": BRIEF})
    assert len(approve_all(crew)) == 4


def test_editing_an_approved_section_withdraws_that_approval_alone(repo, crew, no_openspec):
    repo.write({f"{CHANGE}/design-brief.md": BRIEF})
    crew.answer(crew.next(*BRAINSTORM), "revise")
    assert "Revise `## Architecture`" in crew.next(*BRAINSTORM)["what"]
    approve_all(crew)
    repo.write({f"{CHANGE}/design-brief.md": BRIEF.replace("None.", "Retry.").replace("\n", "\r\n")})
    assert "Error handling" in crew.next(*PROPOSE)["error"]
    assert approve_all(crew) == ["Retry."]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (documents(4, covers="Other"), 'no task covers the requirement "Hum"'),
        (documents(4, ADDED.replace("#### Scenario", "Scenario")), "scenario"),
        (documents(4, ADDED.replace(PURPOSE, "")), "Purpose"),
        (documents(4, f"## MODIFIED Requirements\n\n{requirement()}"), "OpenSpec"),
        (documents(4) | {PLAN: graph_plan({"T1": ["T1"]})}, "cycle"),
    ],
)
def test_the_contract_gate_says_what_to_mend(repo, crew, openspec, files, problem):
    crew.next(*PROPOSE)
    repo.write(files)
    action = crew.next(*PROPOSE)
    assert action["action"] == "work" and problem in action["what"]


def test_work_that_never_gets_done_becomes_a_question(repo, crew, no_openspec):
    repo.write(documents(2, covers="Other"))
    assert [crew.next(*PROPOSE)["action"] for _ in range(4)] == ["work", "work", "work", "ask"]
    crew.answer(crew.next(*PROPOSE), "accept")
    crew.finish(*PROPOSE)
    assert not crew.jobs


@pytest.mark.parametrize(("count", "rounds", "ending"), [(4, 1, "done"), (7, 3, "ask")])
def test_plan_review_has_one_round_in_the_light_tier_and_three_in_the_full(
    repo, crew, no_openspec, count, rounds, ending
):
    repo.write(documents(count))
    crew.judges["plan-reviewer"] = crew.says("fail", "--finding", "P1: T2 is too big")
    while (action := crew.go(*PROPOSE))["action"] == "work":
        assert "T2 is too big" in action["what"]
        repo.write({PLAN: repo.read(PLAN) + "  - more\n"})
    assert (len(crew.briefs(role="plan-reviewer")), action["action"]) == (rounds, ending)


def test_a_plain_list_is_upgraded_with_its_ids_words_and_ticks(repo, crew, no_openspec):
    plain = "## 1. All\n- [x] 1.1 One\n- [ ] 1.2 Two\n- [ ] 1.3 Three\n- [ ] 1.4 Four\n"
    repo.write(documents(1) | {PLAN: plain})
    assert "upgrade it" in crew.next(*PROPOSE)["what"]
    fields = "".join(
        f"{line}\n  - files: f{n}\n  - verify: `true`\n  - covers: Hum\n"
        for n, line in enumerate(plain.splitlines()[1:])
    )
    repo.write({PLAN: "<!-- deps: -->\n## 1. All\n" + fields.replace("[x]", "[ ]").replace("Two", "Deux")})
    assert "words or tick of 1.1, 1.2" in crew.next(*PROPOSE)["what"]
    repo.edit(PLAN, "[ ] 1.1", "[x] 1.1")
    repo.edit(PLAN, "Deux", "Two")
    crew.finish(*PROPOSE)


def test_a_later_proposal_must_take_up_or_carry_each_debt(repo, crew, no_openspec):
    owed = [
        {
            "v": 1,
            "id": n,
            "at": 0,
            "type": "owed",
            "debt": f"D-00000{n}",
            "change": "old",
            "priority": "P2",
            "text": "t",
        }
        for n in "123"
    ]
    record = "openspec/changes/archive/2020-01-01-old/skillgen-record.jsonl"
    repo.commit({record: "".join(json.dumps(each) + "\n" for each in owed)} | documents(4, covers="Hum, D-000001"))
    assert crew.next(*PROPOSE)["command"] == "skillgen debt carry demo D-000002 D-000003"
    repo.ok("debt", "carry", "demo", "D-000002")
    assert record in repo.ok("debt", "waive", "D-000003", "--reason", "Moot")
    crew.finish(*PROPOSE)
    crew.finish()
    assert [debt["id"] for debt in repo.json("debt")["debt"]] == ["D-000002"]


def test_without_openspec_all_works_from_outlines_up_to_archive(repo, crew, no_openspec):
    assert "## What Changes" in crew.next(*PROPOSE)["what"]
    repo.write(documents(4))
    crew.finish(*PROPOSE)
    crew.finish()
    assert "npm install -g @fission-ai/openspec" in repo.refused("archive", "demo")
    assert repo.has(PLAN) and not repo.dirt()


@pytest.mark.parametrize(
    ("script", "cause"), [("echo 0.9.0", "older than 1.13"), ("echo broken >&2; exit 3", "broken")]
)
def test_an_openspec_that_is_too_old_or_failing_gets_a_next_step(repo, crew, no_openspec, script, cause):
    (no_openspec / "openspec").write_text(f"#!/bin/sh\n{script}\n")
    (no_openspec / "openspec").chmod(0o755)
    error = crew.next(*PROPOSE)["error"]
    assert cause in error and "npm install -g" in error and not repo.has(CHANGE)


def test_a_store_as_root_is_refused_and_not_shadowed(repo, crew, openspec, tmp_path):
    repo.sh(f"openspec store setup plans --path {tmp_path / 'store'} --json")
    repo.write({"openspec/config.yaml": "store: plans\n"})
    for phase in (PROPOSE, ()):
        assert "store" in crew.next(*phase)["error"]
    assert not repo.has("openspec/changes")


@pytest.mark.parametrize(("name", "cause"), [("Add_Login", "lowercase"), ("archive", "cannot name"), ("demo", "taken")])
def test_a_name_that_is_invalid_or_taken_is_refused(repo, name, cause):
    repo.write(documents(1))
    assert cause in repo.refused("next", name, *BRAINSTORM)


@pytest.mark.parametrize("proposed", [True, False])
def test_archive_does_not_overwrite_a_requirement_edited_since_the_proposal(repo, crew, openspec, proposed):
    repo.commit({MAIN_SPEC: MAIN})
    repo.write(documents(1, f"## MODIFIED Requirements\n\n{requirement(verb='hum loudly')}"))
    if proposed:
        crew.finish(*PROPOSE)
    else:
        repo.commit()
    repo.commit({MAIN_SPEC: MAIN.replace("SHALL hum", "SHALL hum in tune")})
    crew.finish()
    assert '"sound: Hum" was edited' in repo.refused("archive", "demo")
    repo.commit({MAIN_SPEC: MAIN.replace("SHALL purr", "SHALL purr softly")})
    repo.ok("archive", "demo")
    assert "hum loudly" in repo.read(MAIN_SPEC) and "purr softly" in repo.read(MAIN_SPEC)


def test_archive_needs_the_closing_gates_on_the_present_files_and_records_an_override(repo, crew, openspec):
    repo.write(documents(4))
    crew.finish()
    repo.commit({f"{CHANGE}/design.md": "Written since."})
    assert "final gate has not passed" in repo.refused("archive", "demo")
    repo.ok("archive", "demo", "--override", "It is only a comment")
    [record] = repo.path.glob("openspec/changes/archive/*/skillgen-record.jsonl")
    assert '"override": "It is only a comment"' in record.read_text()
    assert not repo.dirt()


def test_a_warning_from_openspec_or_a_rejecting_hook_leaves_the_change_in_place(repo, crew, openspec):
    removed = f"## REMOVED Requirements\n\n### Requirement: Prur\n**Reason**: x\n\n## ADDED Requirements\n\n{requirement('Sing')}"
    repo.commit({MAIN_SPEC: MAIN} | documents(1, removed))
    crew.finish()
    assert "Prur" in repo.refused("archive", "demo")
    repo.hook("pre-commit", "echo never; false")
    assert "never" in repo.refused("archive", "demo", "--override", "Fine")
    assert repo.has(PLAN) and not repo.dirt()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("mkdir docs && git mv openspec/specs docs && ln -s ../docs/specs openspec/specs", "through a link"),
        ("echo archive/ > .gitignore", "git ignores"),
        (f"echo '  - [ ] migrate' >> {PLAN}", "checks are open"),
    ],
)
def test_archive_refuses_what_it_could_not_do_whole(repo, crew, openspec, command, cause):
    repo.commit({MAIN_SPEC: MAIN} | documents(1, f"## ADDED Requirements\n\n{requirement('Sing')}"))
    crew.finish()
    repo.sh(command)
    repo.commit()
    assert cause in repo.refused("archive", "demo")
    assert not repo.dirt()


def test_a_deleted_change_does_not_lend_its_approvals_to_a_new_one(repo, crew, no_openspec):
    repo.write({f"{CHANGE}/design-brief.md": BRIEF})
    approve_all(crew)
    shutil.rmtree(repo.path / CHANGE)
    crew.next(*BRAINSTORM)
    repo.write({f"{CHANGE}/design-brief.md": BRIEF})
    assert len(approve_all(crew)) == 4


def test_a_deleted_change_does_not_wait_for_its_review(repo, crew, no_openspec):
    repo.write(documents(4))
    assert crew.next(*PROPOSE)["action"] == "dispatch"
    assert "/skillgen-propose demo" in repo.ok("status", "demo")
    shutil.rmtree(repo.path / CHANGE)
    assert "proposal.md" in crew.next(*PROPOSE)["what"]


def test_every_reason_is_shown_before_an_override(repo, crew, openspec):
    repo.commit({MAIN_SPEC: MAIN} | documents(1, f"## ADDED Requirements\n\n{requirement('Sing')}"))
    repo.write({MAIN_SPEC: MAIN + requirement("Draft"), f"{CHANGE}/specs/.DS_Store": ""})
    for said in repo.refused("archive", "demo"), repo.ok("archive", "demo", "--override", "Fine"):
        assert "tasks are open" in said and "uncommitted edits" in said
    assert not repo.has(CHANGE)


def test_a_name_that_a_teammate_archived_and_used_again_starts_afresh(repo, crew, openspec, tmp_path):
    modified = documents(1, f"## MODIFIED Requirements\n\n{requirement(verb='hum loudly')}")
    repo.commit({MAIN_SPEC: MAIN} | modified)
    repo.ok("note", "demo", "Old guidance")
    crew.finish()
    repo.sh(f"git clone -q . {tmp_path}/mate")
    Repo(tmp_path / "mate").ok("archive", "demo")
    repo.sh(f"git pull -q {tmp_path}/mate && git rm -q t1.txt && git commit -qm setup")
    repo.write(modified | {SPEC: modified[SPEC].replace("loudly", "softly")})
    crew.finish(*PROPOSE)
    crew.finish()
    assert "Old guidance" not in crew.briefs()[-1] and crew.waves() == ["Wave 1 (T1)"] * 2
    repo.sh("git mv openspec/changes/archive/* openspec/changes/archive/old && git commit -qm setup")
    repo.ok("archive", "demo")


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_change_that_is_brought_back_from_the_archive_can_go_on(repo, crew, openspec, is_committed):
    repo.commit(documents(1) | {"skillgen.yaml": ""})
    crew.answer(crew.next(), "go")
    crew.finish()
    repo.ok("archive", "demo")
    repo.git("checkout", "HEAD~", "--", CHANGE)
    if is_committed:
        repo.commit()
    repo.write({PLAN: graph_plan(independent(2)).replace("[ ] T1", "[x] T1")})
    crew.answer(crew.next(), "go")
    crew.finish()
    assert crew.ticked() == ["T1", "T2"]
