import re
import sys

import pytest
from scratch import ROOT

from skillgen.rooms.pool import rooms_folder

OMO = '{"plugin": ["oh-my-openagent"]}'
OLD_LIST = '{"permission": {"bash": {"skillgen *": "allow", "*skillgen* answer *": "ask"}}}'
WIDE_LIST = '{"permissions": {"allow": ["Bash(skillgen:*)"], "ask": ["Bash(skillgen run *)"]}}'
TWO_MODELS = '{"agents": {"oracle": {"model": "a/m"}}, "categories": {"unspecified-high": {"model": "a/n"}}}'
ONE_FAMILY = "host: claude\nroles: {worker: {model: haiku}, verifier: {model: claude-haiku-4-5}}"


@pytest.fixture
def examine(repo, tmp_path, monkeypatch, no_openspec):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("skillgen", "opencode"):  # doctor only looks for them.
        (no_openspec / name).touch(0o755)
    repo.write({"opencode.jsonc": '{"plugin": ["oh-my-openagent",], /* a */ "url": "http://x" // b\n}'})
    repo.ok("build")
    return lambda: {each["check"]: (each["level"], each["message"]) for each in repo.json("doctor")["checks"]}


def test_a_sound_project_passes_and_a_missing_openspec_only_warns(repo, examine):
    assert {check: level for check, (level, _) in examine().items() if level != "ok"} == {"openspec": "warn"}
    assert "npm install -g @fission-ai/openspec" in repo.ok("doctor")


@pytest.mark.parametrize(
    ("files", "check", "level", "fix"),
    [
        ({"skillgen.yaml": "hots: omo"}, "config", "fail", "did you mean host?"),
        ({"opencode.jsonc": "{}"}, "host", "fail", "set `host: opencode`"),
        ({"opencode.jsonc": "{"}, "host", "fail", "not valid JSON"),
        ({"skillgen.yaml": "language: French"}, "pack", "fail", "run `skillgen build`"),
        ({".omo/omo.jsonc": '{"[opencode]": {"categories": []}}'}, "models", "ok", "the host's defaults"),
        ({".claude/skills/skillgen-apply/SKILL.md": ""}, "names", "fail", "remove one"),
        ({"opencode.jsonc": '{"plugin": ["oh-my-opencode-slim"]}'}, "host", "fail", "does not load"),
        ({"opencode.jsonc": "", "../.opencode/opencode.json": OMO}, "host", "ok", "omo"),
        ({"opencode.json": OLD_LIST}, "rules", "warn", "use run, verify, abandon without"),
        ({".omo/omo.json": TWO_MODELS}, "models", "ok", "differ"),
        ({"skillgen.yaml": "host: claude"}, "claude", "warn", "npm install -g @anthropic-ai/claude-code"),
        ({"skillgen.yaml": "host: claude"}, "pack", "fail", "run `skillgen build`"),
        ({"skillgen.yaml": "host: claude", ".claude/settings.json": WIDE_LIST}, "rules", "warn", "answer, verify"),
        ({"skillgen.yaml": ONE_FAMILY}, "models", "warn", "the verifier share a model family (haiku)"),
        ({"skillgen.yaml": "host: codex", ".codex/rules/a.rules": "skillgen"}, "sandbox", "warn", "have trusted"),
        ({"skillgen.yaml": "host: codex", "../.codex/rules/a.rules": "skillgen"}, "sandbox", "ok", "a rule"),
        ({"skillgen.yaml": "host: codex"}, "agents", "warn", "max_concurrent_threads_per_session = 8"),
        ({"skillgen.yaml": "host: codex", "../.codex/config.toml": "a ="}, "agents", "warn", "not valid TOML"),
        ({"skillgen.yaml": "host: opencode"}, "models", "warn", "under `roles`"),
        (
            {
                ".omo/omo.jsonc": '{"[opencode]": {"agents": {"oracle": {"model": "a/m-1"}}, "categories": {"unspecified-high": {"model": "b/m-2"}}}}'
            },
            "models",
            "warn",
            "(m)",
        ),
    ],
)
def test_each_failure_comes_with_its_fix(repo, examine, files, check, level, fix):
    repo.write(files)
    found, message = examine()[check]
    assert found == level and fix in message


def test_a_pack_in_another_folder_that_opencode_reads_is_found(repo, examine):
    (repo.path / ".opencode").rename(repo.path / ".claude")
    assert examine()["pack"] == ("ok", "up to date")


def test_settings_that_a_variable_names_are_read(repo, examine, monkeypatch):
    repo.write({"opencode.jsonc": "{}", "elsewhere.json": OMO})
    monkeypatch.setenv("OPENCODE_CONFIG", str(repo.path / "elsewhere.json"))
    assert examine()["host"] == ("ok", "omo")


def test_the_manuals_allow_lists_pass(repo, examine):
    lists = re.findall(r"```json\n(.*?)```", (ROOT / "docs/hosts.md").read_text(), re.S)
    repo.write(dict(zip(["opencode.json", ".claude/settings.json"], lists, strict=True)))
    for host in ("omo", "claude"):
        repo.write({"skillgen.yaml": f"host: {host}"})
        assert examine()["rules"][0] == "ok"


def test_a_python_that_cannot_run_the_vendored_helper_fails(repo, examine, no_openspec):
    repo.ok("build", "--vendor")
    (no_openspec / "python3").write_text("#!/bin/sh\necho needs Python 3.15 >&2; exit 1\n")
    (no_openspec / "python3").chmod(0o755)
    level, message = examine()["helper"]
    assert level == "fail" and message.endswith("needs Python 3.15")


def test_the_repositorys_own_helper_is_not_run(repo, examine, no_openspec):
    repo.ok("build", "--vendor")
    (no_openspec / "python3").symlink_to(sys.executable)
    repo.write({".opencode/skills/skillgen-apply/scripts/skillgen.pyz": "open('was-run', 'w')"})
    checks = examine()
    assert checks["helper"][0] == "ok" and checks["pack"][0] == "fail" and not repo.has("was-run")


def test_old_snapshots_are_named_with_a_command_that_deletes_just_them(repo, examine):
    for name in ("refs/skillgen/demo/1", "refs/skillgen/demo/2", "refs/skillgen-mine/1"):
        repo.git("update-ref", name, "HEAD")
    level, message = examine()["refs"]
    assert level == "warn" and "(2, such as refs/skillgen/demo/1)" in message
    repo.sh(message.partition("run: ")[2])
    assert examine()["refs"][0] == "ok" and repo.git("rev-parse", "refs/skillgen-mine/1")


def test_the_size_of_the_rooms_is_shown(repo, examine):
    repo.write({rooms_folder() / "0a-check-1/big": "x" * 3_000_000})
    assert examine()["rooms"][1].startswith("3.0 MB in ")
