"""OpenSpec's config and custom schemas, and the outlines that follow from them."""

import pytest
from samples import PROPOSAL, schema
from scratch import CHANGE, PLAN

from skillgen.errors import SkillgenError
from skillgen.openspec.outlines import missing_documents
from skillgen.openspec.settings import Settings

CONFIG = """schema: spec-driven
context: |
  Money is in cents.
  # Not a comment.
rules:
  specs: [Name every error.]
  tasks:
    - "Say: why"
operations:
  apply:
    guidance: [Log every refund.]
"""


@pytest.fixture
def settings(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    repo.write({f"{CHANGE}/.openspec.yaml": "schema: spec-driven\n"})
    return lambda: Settings(repo.path, repo.path / CHANGE)


def break_openspec(monkeypatch, tmp_path):
    (tmp_path / "openspec").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "openspec").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize("name", ["config.yaml", "config.yml"])
def test_context_rules_and_guidance_are_read_as_openspec_reads_them(repo, settings, openspec, name):
    repo.write({f"openspec/{name}": "\ufeff" + CONFIG.replace("\n", "\r\n")})
    assert settings().context == "Money is in cents.\n# Not a comment."
    assert settings().guidance == ["Log every refund."]
    assert settings().rules("tasks") == ["Say: why"]


def test_openspec_is_asked_again_only_when_the_settings_change(repo, settings, openspec, monkeypatch, tmp_path):
    repo.write({"openspec/config.yaml": "context: One"})
    assert settings().context == "One"
    repo.write({"openspec/config.yaml": "context: Two"})
    assert settings().context == "Two"
    break_openspec(monkeypatch, tmp_path)
    repo.write({PLAN: "- [x] T1: Done\n"})
    assert settings().context == "Two"


def test_a_project_that_has_set_nothing_costs_no_call(repo, settings, monkeypatch, tmp_path):
    repo.write({"openspec/config.yaml": "schema: spec-driven\n\n# context: |\n#   Example\n# rules:\n"})
    break_openspec(monkeypatch, tmp_path)
    assert (settings().context, settings().guidance, settings().open_elsewhere()) == ("", [], [])
    assert list(missing_documents(settings())) == ["proposal.md", "specs/<capability>/spec.md", "design.md", "tasks.md"]


def test_without_openspec_agents_get_the_config_itself_and_a_custom_schema_is_refused(repo, settings, no_openspec):
    repo.write({"openspec/config.yml": CONFIG})
    assert "in cents" in settings().context and "every refund" in settings().context
    repo.write(schema("tasks.md", tasks="tasks.md"))
    with pytest.raises(SkillgenError, match="npm install"):
        settings().tracked()


def test_outlines_are_short_and_keep_the_projects_rules(repo, settings, openspec):
    repo.write({"openspec/config.yaml": CONFIG})
    outlines = missing_documents(settings())
    assert "Name every error." in outlines["specs/<capability>/spec.md"] and "Say: why" in outlines["tasks.md"]
    assert len("".join(outlines.values())) < 2000


def test_a_custom_schema_decides_which_documents_there_are(repo, settings, openspec):
    repo.write(schema("tasks.md", research="notes/*.md", proposal="proposal.md", steps="tasks.md"))
    outlines = missing_documents(settings())
    assert list(outlines) == ["notes/*.md", "proposal.md", "tasks.md"]
    for outline in outlines.values():
        assert "Our own heading" in repo.sh(outline.rpartition(": ")[2]).out
    repo.write({f"{CHANGE}/notes/a.md": "x", f"{CHANGE}/proposal.md": PROPOSAL, PLAN: ""})
    assert missing_documents(settings()) == {}


def test_a_project_schema_may_shadow_the_standard_one(repo, settings, openspec):
    files = schema("tasks.md", research="research.md", tasks="tasks.md")
    repo.write({path.replace("own", "spec-driven"): text for path, text in files.items() if "schemas" in path})
    assert list(missing_documents(settings())) == ["research.md", "tasks.md"]


@pytest.mark.parametrize(
    ("box", "is_open"), [("- [ ] a", True), ("```\n1. [~] a", True), ("- [ X] a", False), ("- [a](b)", False)]
)
def test_an_open_box_in_another_tracked_file_is_found(repo, settings, openspec, box, is_open):
    repo.write(schema("'{tasks,server/*}.md'", tasks="{tasks,server/*}.md"))
    repo.write({f"{CHANGE}/server/api.md": box, f"{CHANGE}/design.md": "- [ ] untracked", PLAN: "- [x] done"})
    assert settings().open_elsewhere() == [f"{CHANGE}/server/api.md"] * is_open
    assert (f'"remaining": {int(is_open)}') in repo.sh("openspec instructions apply --change demo --json").out


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (schema("steps.md", steps="steps.md"), "does not track tasks.md"),
        (schema("null", proposal="proposal.md"), "does not track tasks.md"),
        ({f"{CHANGE}/.openspec.yaml": "schema: absent\n"}, "Unknown schema 'absent'"),
    ],
)
def test_a_schema_that_cannot_be_followed_is_refused_with_the_reason(repo, settings, openspec, files, cause):
    repo.write(files)
    with pytest.raises(SkillgenError, match=cause):
        settings().tracked()
