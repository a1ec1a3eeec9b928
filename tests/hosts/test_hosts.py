"""The skills and the helper on real OpenCode and OMO. Only the model is scripted."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from crew import independent
from hosts import stage, troupe
from scratch import PLAN, ROOT

from skillgen import fix_plan


@pytest.fixture
def play(repo, need):
    need(not (reason := stage.missing()), reason)

    def run(scene, *build):
        repo.ok("build", *build)
        repo.commit()
        command = stage.isolated(sys.executable, Path(__file__).with_name("scenes.py"), scene, repo.path)
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-6000:]
        return json.loads(done.stdout)

    return run


def test_opencode_lists_the_five_skills(play):
    assert [name for name in play("listing")["skills"] if name.startswith("skillgen-")] == [
        f"skillgen-{skill}" for skill in ("apply", "archive", "brainstorm", "explore", "propose")
    ]


def test_omos_own_mode_is_switched_on_by_its_keyword_and_not_by_a_skill(play):
    assert play("keywords")["triggered"] == [False, True]


def test_slash_commands_take_a_change_from_brainstorm_to_archive_on_omo(repo, play):
    seen = play("whole_life")
    assert [ending.split()[-1] for ending in seen["endings"]] == ["done", "done", "done", "ok"], seen["endings"]
    assert {job["role"] for job in seen["jobs"]} == {
        *("analyst", "plan-reviewer", "worker", "spec-reviewer", "quality-reviewer", "tester", "verifier")
    }
    assert len(seen["jobs"]) == len(seen["calls"])
    [momus] = [job for job in seen["jobs"] if job["role"] == "plan-reviewer"]
    assert momus["said"].count(".omo/plans/") == 1
    assert repo.subjects() == [
        "feat(demo): complete Wave 1 (T1, T2, T3, T4, T5, T6, T7, T8)",
        "feat(demo): complete Wave 2 (T9)",
        "chore(demo): record the verdicts",
        "chore(demo): archive",
    ]
    assert "Each part SHALL be ready" in repo.git("show", "HEAD:openspec/specs/parts/spec.md")
    repo.sh("openspec validate --specs --strict")


@pytest.mark.parametrize(("scene", "host"), [("apply", "opencode"), ("apply_with_omo", "omo")])
def test_a_vendored_apply_in_which_a_role_has_a_model_of_its_own(repo, play, scene, host):
    config = f"host: {host}\nroles: {{verifier: {{model: script/two}}}}"
    repo.write({"skillgen.yaml": config, PLAN: fix_plan(troupe.plan(independent(4)) + "  - category: quick\n")})
    seen = play(scene, "--vendor")
    assert "VERIFIED" in seen["endings"][0]
    assert {job["role"] for job in seen["jobs"] if job["model"] == "two"} == {"verifier"}
    assert not {"edit", "write", "task"} & set(seen["jobs"][-1]["tools"])
    assert repo.subjects()[0] == "feat(demo): complete Wave 1 (T1, T2, T3, T4)"


def test_the_manuals_allow_list_lets_agents_call_the_helper_but_not_answer_for_the_user(repo, play):
    rules = re.search(r'```json\n(\{\n  "permission".*?)```', (ROOT / "docs/vendoring.md").read_text(), re.S)[1]
    repo.write({"opencode.json": rules, PLAN: "- [ ] 1.1 a\n"})
    assert play("permissions", "--vendor")["statuses"] == ["1 active change", "ask"]


@pytest.mark.parametrize(("scene", "host"), [("apply", "opencode"), ("apply_with_omo", "omo")])
def test_an_agent_that_the_host_lacks_is_replaced_by_a_general_one(repo, play, scene, host):
    config = f"host: {host}\nroles: {{verifier: {{agent: absent}}}}"
    repo.write({"skillgen.yaml": config, PLAN: fix_plan(troupe.plan(independent(4)))})
    seen = play(scene)
    assert seen["calls"][-1]["subagent_type"] == "absent" and "VERIFIED" in seen["endings"][0]
