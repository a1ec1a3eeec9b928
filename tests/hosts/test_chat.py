"""Changes applied in chat, through the skills, on each real host. Only the model is scripted."""

import json
import re

import pytest
from hosts.troupe import Troupe, plan, side_by_side
from scratch import CHANGE, PLAN, ROOT

from skillgen import fix_plan
from skillgen.hosts import host_named
from skillgen.rules import BRIEF_SECTIONS, ROLES

DOCUMENTS = {
    "proposal.md": "## Why\nNobody can tell whether the parts are ready, and everybody keeps asking.\n\n## What Changes\n- Parts say so.\n",
    "design.md": "## Decisions\nA constant in each part.\n",
    "specs/parts/spec.md": (
        "## Purpose\nLets each part of the product say whether it is ready for use.\n\n## ADDED Requirements\n\n"
        "### Requirement: Readiness\nEach part SHALL be ready.\n\n#### Scenario: Import\n- **WHEN** imported\n- **THEN** it is ready\n"
    ),
    "tasks.md": plan(side_by_side(8) | {"T9": ["T1", "T2"]}),
}


def prepare(repo, settings, *build):
    repo.write({"skillgen.yaml": settings, PLAN: fix_plan(plan(side_by_side(4))), ".gitignore": "__pycache__\n.omo\n"})
    repo.ok("build", *build)
    repo.commit()


@pytest.mark.parametrize("host", ["omo"])
def test_slash_commands_take_a_change_from_brainstorm_to_archive(stage, repo):
    def do_chore(text):
        if "design-brief.md" in text:
            sections = "".join(f"## {section}\nPlain.\n" for section in BRIEF_SECTIONS)
            yield from stage.write(repo.path / CHANGE / "design-brief.md", sections)
            return
        for name, content in DOCUMENTS.items():
            yield from stage.write(repo.path / CHANGE / name, content)
        yield from stage.shell("skillgen lint demo --fix")

    repo.ok("build")
    repo.commit()
    troupe = Troupe(stage, together=8, do_chore=do_chore)
    for skill in ("brainstorm", "propose", "apply", "archive"):
        stage.invoke(f"skillgen-{skill}", "demo")
    assert [ending.split()[-1] for ending in troupe.endings] == ["done", "done", "done", "ok"], troupe.endings
    assert {job.role for job in troupe.jobs} == set(ROLES) and len(troupe.jobs) == len(troupe.calls)
    [momus] = [job for job in troupe.jobs if job.role == "plan-reviewer"]
    assert momus.request.said.count(".omo/plans/") == 1
    assert "feat(demo): complete Wave 1 (T1, T2, T3, T4, T5, T6, T7, T8)" in repo.subjects()
    assert "Each part SHALL be ready" in repo.git("show", "HEAD:openspec/specs/parts/spec.md")
    repo.sh("openspec validate --specs --strict")


@pytest.mark.parametrize("host", ["omo", "opencode", "claude"])
def test_a_vendored_pack_applies_a_change_and_an_agent_that_the_host_lacks_is_replaced(stage, repo):
    prepare(repo, f"host: {stage.name}\nroles: {{verifier: {{agent: absent}}}}", "--vendor")
    troupe = Troupe(stage, together=4)
    stage.invoke("skillgen-apply", "demo")
    assert troupe.endings[0].endswith("status: done"), troupe.endings
    assert troupe.calls[-1]["subagent_type"] == "absent" and troupe.jobs[-1].role == "verifier"
    assert repo.subjects()[0] == "feat(demo): complete Wave 1 (T1, T2, T3, T4)" and not repo.dirt()


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_in_a_sandbox_next_gives_the_rule_with_which_the_change_is_applied(stage, repo):
    repo.write({".claude/settings.json": '{"sandbox": {"enabled": true}}'})
    prepare(repo, f"host: {stage.name}")
    troupe = Troupe(stage, together=4)
    stage.invoke("skillgen-apply", "demo")
    assert host_named(stage.name).sandbox_advice in troupe.endings[0]

    manual = (ROOT / "docs/hosts.md").read_text()
    claudes = json.loads(re.findall(r"```json\n(.*?)```", manual, re.S)[1])
    claudes["sandbox"]["enabled"] = True
    codexs = re.search(r"```python\n(.*?)```", manual, re.S)[1]
    repo.commit({".claude/settings.json": json.dumps(claudes), ".codex/rules/skillgen.rules": codexs})
    stage.invoke("skillgen-apply", "demo")
    assert troupe.endings[1].endswith("status: done"), troupe.endings
    assert repo.subjects()[0] == "feat(demo): complete Wave 1 (T1, T2, T3, T4)" and not repo.dirt()
