"""The pack for each host, and how the host is chosen."""

import re
import shutil

import pytest
import skills_ref
import yaml
from scratch import ROOT

from skillgen import load_config
from skillgen.hosts import NAMES, PACKS, host_named

MODELS = {"omo": "a/b", "opencode": "a/b", "claude": "haiku", "codex": "gpt-6-luna"}
TABLE = "{% block extra %}\n| a | b |\n|-|-|\n| long cell | *c* |\n* item\n{% endblock %}"


def settings(host):
    return f"host: {host}\nroles: {{verifier: {{model: {MODELS[host]}}}}}\n"


@pytest.mark.parametrize("host", NAMES)
def test_each_hosts_pack_is_valid_and_watched_by_the_drift_hook(repo, host):
    repo.write({"skillgen.yaml": settings(host)})
    written = repo.json("build")["files"]
    pack = repo.path / host_named(host).pack
    assert [skills_ref.validate(folder) for folder in pack.glob("*-*/")] == [[]] * 5
    hook = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())[1]
    assert all(re.search(hook["files"], name) for name in written) and host_named(host).pack in PACKS
    repo.ok("build", "--check", written[0])
    repo.write({written[0]: "mine"})
    repo.refused("build", "--check", written[0])


def test_nothing_outside_the_hosts_package_names_a_host():
    names = re.compile(rf"(?i)\b(?:{'|'.join(NAMES)}|oh-my-open\w+|momus|metis|oracle)\b")
    paths = [*ROOT.glob("skillgen/**/*.py"), *ROOT.glob("templates/**/*.j2")]
    outside = [path for path in paths if not path.is_relative_to(ROOT / "skillgen/hosts")]
    assert len(outside) > 100 and [path.name for path in outside if names.search(path.read_text())] == []


def test_a_change_of_host_removes_the_old_pack_and_stays_vendored(repo):
    repo.write({"skillgen.yaml": settings("omo"), ".opencode/skills/mine/SKILL.md": "mine"})
    repo.ok("build", "--vendor")
    repo.write({"skillgen.yaml": settings("claude")})
    assert ".opencode/agents/skillgen-verifier.md" in repo.refused("build", "--check")
    repo.ok("build")
    assert repo.sh("find .opencode -type f").out == ".opencode/skills/mine/SKILL.md\n"
    repo.write({"skillgen.yaml": settings("codex")})
    repo.ok("build")
    assert not repo.has(".claude")
    repo.sh("python3 .agents/skills/skillgen-apply/scripts/skillgen.pyz status")


def test_a_change_of_host_stops_at_a_hand_edit_and_leaves_a_pack_from_out(repo):
    repo.ok("build")
    repo.ok("build", "--out", ".agents/skills")
    repo.write({"skillgen.yaml": "host: claude", ".opencode/skills/skillgen-apply/SKILL.md": "mine"})
    assert "edited by hand" in repo.refused("build") and not repo.has(".claude")
    repo.ok("build", "--force")
    assert not repo.has(".opencode") and repo.has(".agents/skills/skillgen-apply/SKILL.md")


@pytest.mark.parametrize(
    ("host", "text", "refused"),
    [
        ("claude", "`ultrathink`", True),
        ("claude", "${CLAUDE_SKILL_DIR}", True),
        ("claude", "$0", True),
        ("claude", "see @README.md", True),
        ("claude", "Agent(x)", True),
        ("claude", "ultrawork", False),
        ("omo", "`ultrawork` ultrathink", False),
        ("codex", "$1 @path ultrawork", False),
    ],
)
def test_build_refuses_only_the_text_on_which_its_own_host_acts(repo, host, text, refused):
    override = f"{{% block extra %}}{text}{{% endblock %}}"
    repo.write({"skillgen.yaml": f"host: {host}\noverrides: mine", "mine/explore.md.j2": override})
    result = repo.run("build")
    assert (result.code, "the override explore.md.j2" in result.text) == (refused, refused)


def test_an_override_of_the_fallback_still_has_the_names_that_it_had(repo):
    override = "{% block fallback %}task({{ route[0] }}={{ route[1] }}, {{ omo }}){% endblock %}"
    repo.write({"skillgen.yaml": "overrides: mine", "mine/apply.md.j2": override})
    repo.ok("build")
    assert "task(category=unspecified-high, True)" in repo.read(".opencode/skills/skillgen-apply/SKILL.md")


@pytest.mark.parametrize(
    ("files", "programs", "host"),
    [
        ({}, [], "omo"),
        ({}, ["codex"], "codex"),
        ({}, ["opencode", "claude"], "opencode"),
        ({"CLAUDE.md": ""}, ["opencode"], "claude"),
        ({"CLAUDE.md": "", ".codex/config.toml": ""}, ["codex"], "codex"),
        ({"opencode.json": '{"plugin": ["oh-my-opencode-slim"]}'}, ["claude"], "opencode"),
        ({"opencode.json": '{"plugin": ["oh-my-openagent@latest"]}'}, [], "omo"),
        ({"opencode.json": "{}", "../.opencode/opencode.json": '{"plugin": ["oh-my-opencode"]}'}, ["opencode"], "omo"),
        ({"opencode.json": "{"}, ["opencode"], None),
    ],
)
def test_init_writes_the_host_that_it_finds(repo, tmp_path, no_openspec, monkeypatch, files, programs, host):
    monkeypatch.setenv("HOME", str(tmp_path))
    repo.write(files)
    for name in programs:
        (no_openspec / name).touch(0o755)
    if host is None:
        assert "opencode.json is not valid JSON" in repo.refused("init")
        return
    assert f"host: {host} (" in repo.ok("init") and load_config(repo.path).host == host


def test_init_keeps_the_host_of_a_pack_unless_the_project_shows_another(repo, no_openspec):
    (no_openspec / "codex").touch(0o755)
    repo.ok("build")
    assert "host: omo" in repo.ok("init")
    (repo.path / "skillgen.yaml").rename(repo.path / "CLAUDE.md")
    assert "host: claude" in repo.ok("init")


def test_build_keeps_to_its_host_but_tells_of_signs_of_another(repo):
    repo.write({"CLAUDE.md": ""})
    assert "set `host: claude`" in repo.ok("build") and not repo.has(".claude")
    repo.write({"opencode.json": "{", "skillgen.yaml": "language: French"})
    assert "signs" not in repo.ok("build")


@pytest.mark.parametrize("host", NAMES)
def test_prettier_leaves_the_pack_as_it_is(repo, need, host):
    need(shutil.which("prettier"), "needs Prettier on PATH, or HOST_TOOLS")
    lists = f"checks: [a, b]\nrules: ['{'长' * 10}', '{'x' * 30}']\ncarry: []\noverrides: mine\n"
    repo.write({"skillgen.yaml": settings(host) + lists, "mine/apply.md.j2": TABLE})
    repo.ok("build")
    folder = host_named(host).pack.partition("/")[0]
    repo.sh(f"prettier --check {folder}")
    changed = repo.sh(f"prettier -l --write --single-quote --tab-width 4 --prose-wrap always {folder}").out
    assert changed.split() == [f"{folder}/skills/.skillgen-pack.json"]
    repo.ok("build", "--check")
