"""A vendored pack and its config are never committed apart."""

import pytest

from skillgen.vendored import companions

PACK = ".opencode/skills"
MANIFEST = f"{PACK}/.skillgen-pack.json"
HOOK = "repos: [{repo: local, hooks: [{id: check, name: check, language: system, entry: skillgen build --check, require_serial: true}]}]"


@pytest.fixture
def vendored(repo):
    repo.write({"skillgen.yaml": "overrides: mine\n", "mine/apply.md.j2": "{% block extra %}Hum.{% endblock %}"})
    repo.ok("build", "--vendor")
    return repo


def test_any_part_brings_all_the_others_that_changed(vendored):
    everything = {line[3:] for line in vendored.dirt()}
    vendored.write({"notes.md": "mine", f"{PACK}/my-skill/SKILL.md": "mine"})
    for part in ("skillgen.yaml", MANIFEST, "mine/apply.md.j2"):
        assert set(companions(vendored.path, [part, "a.py"])) == everything - {part}
    assert companions(vendored.path, ["notes.md"]) == []
    vendored.commit()
    vendored.edit("skillgen.yaml", "\n", "\nmax_parallel: 2\n")
    vendored.ok("build")
    assert companions(vendored.path, ["skillgen.yaml"]) == [MANIFEST]


def test_paths_are_relative_to_a_project_below_the_config(vendored):
    vendored.write({"app/openspec/config.yaml": ""})
    assert f"../{MANIFEST}" in companions(vendored.path / "app", ["../skillgen.yaml"])


def test_a_hand_edit_an_ignored_pack_and_one_that_is_not_vendored_stay_behind(vendored):
    vendored.write({f"{PACK}/skillgen-apply/SKILL.md": "mine"})
    assert f"{PACK}/skillgen-apply/SKILL.md" not in companions(vendored.path, ["skillgen.yaml"])
    vendored.write({".git/info/exclude": ".opencode\n"})
    assert companions(vendored.path, ["skillgen.yaml"]) == ["mine/apply.md.j2"]
    vendored.ok("build", "--no-vendor", "--force")
    assert companions(vendored.path, ["skillgen.yaml"]) == []


@pytest.mark.parametrize("staged", [".opencode", "skillgen.yaml"])
def test_the_drift_hook_stops_a_commit_of_one_part_and_says_what_to_add(vendored, staged):
    vendored.ok("build", "--check")
    vendored.write({".pre-commit-config.yaml": HOOK})
    result = vendored.sh(f"pre-commit install && git add .pre-commit-config.yaml {staged} && git commit -m a", False)
    assert result.code
    [advice] = [line.partition("run: ")[2] for line in result.text.splitlines() if "go in one commit" in line]
    vendored.sh(f"{advice} && git commit -m a")
    assert not vendored.dirt()
