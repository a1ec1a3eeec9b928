import pytest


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
        ({".omo/omo.jsonc": '{"[opencode]": {"categories": []}}'}, "models", "ok", "OMO's defaults"),
        ({".claude/skills/skillgen-apply/SKILL.md": ""}, "names", "fail", "remove one"),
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
