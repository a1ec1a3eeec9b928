"""build, init and skillgen.yaml."""

import dataclasses
import json

import pytest
from scratch import ROOT, Repo

from skillgen import Config, SkillgenError, build_pack, load_config, render_pack

APPLY = ".opencode/skills/skillgen-apply/SKILL.md"


def files(repo):
    return {
        str(path.relative_to(repo.path)): path.read_bytes()
        for path in repo.path.glob(".opencode/**/*")
        if path.is_file()
    }


def test_build_needs_no_config_and_repeats_byte_for_byte_anywhere(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.write({"src/a": ""})
    assert len(build_pack(repo.path, vendor=True)) == 9
    Repo(other.path / "src").ok("build", "--vendor")
    assert files(repo) == files(other)
    assert repo.json("build") == {"ok": True, "files": []}


def test_check_shows_the_drift_and_writes_nothing(repo):
    repo.ok("build")
    before = files(repo)
    repo.write({"skillgen.yaml": "language: French"})
    assert "+Speak to the user, and write documents, in French." in repo.refused("build", "--check")
    assert files(repo) == before


def test_other_line_ends_are_no_drift(repo):
    repo.write({"skillgen.yaml": "prefix: skillgen\n"})
    repo.ok("build")
    repo.write({name: repo.read(name).replace("\n", "\r\n") for name in [*files(repo), "skillgen.yaml"]})
    repo.ok("build", "--check")


@pytest.mark.parametrize("config", ["", "language: French", "prefix: other"])
def test_a_hand_edit_survives_until_force(repo, config):
    repo.ok("build")
    repo.write({APPLY: "mine", "skillgen.yaml": config})
    before = files(repo)
    assert f"{APPLY}:1: written or edited by hand" in repo.refused("build")
    assert files(repo) == before
    repo.ok("build", "--force")
    assert b"mine" not in files(repo).values()


def test_a_skill_that_a_person_wrote_first_is_not_replaced(repo):
    repo.write({APPLY: "mine"})
    repo.refused("build")
    assert files(repo) == {APPLY: b"mine"}


def test_stale_files_of_ours_go_and_other_peoples_stay(repo):
    repo.write({"skillgen.yaml": "roles: {verifier: {model: a/b}}"})
    repo.ok("build", "--vendor")
    assert 'model: "a/b"' in repo.read(".opencode/agents/skillgen-verifier.md")
    repo.write({"skillgen.yaml": "prefix: team", ".opencode/skills/skillgen-explore/notes.md": ""})
    repo.ok("build", "--no-vendor")
    assert [name for name in files(repo) if "team-" not in name and "pack.json" not in name] == [
        ".opencode/skills/skillgen-explore/notes.md"
    ]
    assert not repo.has(".opencode/skills/skillgen-apply")


def test_a_doctored_manifest_removes_nothing_else(repo):
    repo.ok("build")
    manifest = json.loads(repo.read(name := ".opencode/skills/.skillgen-pack.json"))
    manifest["files"]["../../README.md"] = "0"
    repo.write({name: json.dumps(manifest)})
    repo.ok("build", "--force")
    assert repo.has("README.md")


def test_an_unwritable_target_leaves_the_old_pack_whole(repo):
    repo.ok("build")
    repo.write({"skillgen.yaml": "language: French\nroles: {verifier: {model: a/b}}", ".opencode/agents": "a file"})
    before = files(repo)
    assert "cannot write .opencode/agents" in repo.refused("build")
    assert files(repo) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("host: omo\nmax_paralel: 3", ":2: max_paralel is not a setting (did you mean max_parallel?)"),
        ("roles:\n  worker:\n    modle: a/b", ":3: roles.worker.modle is not a setting (did you mean model?)"),
        ("\nconfirm: nevr", ':2: confirm cannot be "nevr": use one of start, dispatch, never (did you mean never?)'),
        ("checks: make test", ":1: checks must be a list"),
        ("checks:\n  - a\n  - echo a: b", ":3: checks must be one piece of text"),
        ("checks:\n  - ! grep TODO a", ":2: checks starts with a sign that YAML would drop"),
        ('start: "\\ud83d"', "no character"),
        ("max_parallel: 0", ":1: max_parallel cannot be 0"),
        ("max_parallel: many", "must be a whole number"),
        ("prefix: opsx", "not openspec or opsx"),
        ("commits: {wave: '{oops}'}", "it may use {change}"),
        ("host: omo\nhost: opencode", ":2: host is set twice"),
        ("host: opencode\nroles: {worker: {category: quick}}", ":2: roles.worker.category needs OMO"),
        ("roles: {worker: {model: haiku}}", ":1: roles.worker.model lacks its provider"),
        ("checks:\n\t- a", ":2: not valid YAML"),
        ("[" * 5000, "not valid YAML"),
        ("- a", "the file must be a set of"),
        ("#" * 70_000, "larger than 64 KB"),
        ("language: 中文".encode("gbk"), "UTF-8"),
        ("language: ultrawork", "switches OMO"),
        ("language: '!`id`'", "expand or run"),
        ("overrides: nowhere", "no folder"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_mistake_in_the_config_is_named_and_nothing_is_written(repo, text, message):
    repo.write({"skillgen.yaml": text})
    assert message in repo.refused("build")
    assert not repo.has(".opencode")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("aply.md.j2", "", "aply.md.j2:1: no template has this name (did you mean apply.md.j2?)"),
        ("apply.md.j2", "\n{% block lop %}{% endblock %}", "apply.md.j2:2: no block is named lop (did you mean loop?)"),
        ("apply.md.j2", "Loose words", "apply.md.j2:1: only blocks count"),
        ("apply.md.j2", "{% block extra %}\n{% if %}{% endblock %}", "apply.md.j2:2: "),
        ("apply.md.j2", "{% block extra %}\n{{ config.nope }}{% endblock %}", "apply.md.j2:2: "),
        ("apply.md.j2", "{% block extra %}{{ name.__class__.__mro__ }}{% endblock %}", "unsafe"),
        ("apply.md.j2", "{% block extra %}{% include '../cli/__init__.py' %}{% endblock %}", "apply.md.j2:1: "),
        ("apply.md.j2", "{% block extra %}Use $1{% endblock %}", "would expand or run $1"),
        ("explore.md.j2", "{% block extra %}task(a){% endblock %}", "exactly one task( call"),
        ("explore.md.j2", "{% block description %}{{ '' }}{% endblock %}", "1 to 1,024"),
        (
            "worker.md.j2",
            "{% block extra %}\n{{ jbo }}{% endblock %}",
            "worker.md.j2:2: jbo is undefined (did you mean job?)",
        ),
        ("worker.md.j2", "{% block extra %}{{ config.langauge }}{% endblock %}", "did you mean language?"),
        ("apply.md", "", "did you mean apply.md.j2?"),
        ("worker.md.j2", b"\xff", "worker.md.j2:1: not UTF-8 text; save the file as UTF-8"),
    ],
)
def test_a_broken_override_is_named_and_nothing_is_written(repo, name, text, message):
    repo.write({"skillgen.yaml": "overrides: mine", f"mine/{name}": text})
    assert message in repo.refused("build")
    assert not repo.has(".opencode")


def test_config_values_stay_text(repo):
    repo.write({"skillgen.yaml": "language: '{{ 7 * 7 }}'\nchecks: [true, 010, no]"})
    repo.ok("build")
    assert "in {{ 7 * 7 }}." in repo.read(APPLY) and load_config(repo.path).checks == ["true", "010", "no"]


def test_full_width_signs_in_a_value_stay(repo):
    repo.write(
        {"skillgen.yaml": "checks：\n\u3000- \"grep 'a\u3000b'\"\nrules:\n  - |\n    API：保持\ncaps:\n  rounds：1"}
    )
    config = load_config(repo.path)
    assert (config.checks, config.rules, config.caps.rounds) == (["grep 'a\u3000b'"], ["API：保持"], 1)


def test_a_misnamed_config_is_not_ignored(repo):
    repo.write({"skillgen.yml": "host: opencode"})
    assert "rename it to skillgen.yaml" in repo.refused("build")


def test_the_manifest_alone_cannot_switch_the_start_question_off(repo):
    repo.write({"skillgen.yaml": "confirm: start  # Not confirm: never"})
    repo.ok("build")
    repo.edit(".opencode/skills/.skillgen-pack.json", '"start"', '"never"')
    assert load_config(repo.path).confirm == "start"


def test_paths_choose_the_projects_to_check(repo):
    repo.write({"svc/skillgen.yaml": ""})
    repo.ok("build", "svc")
    repo.write({"example/skillgen.yaml": "prefix: mine"})
    repo.ok("build", "--check", "README.md", "svc/skillgen.yaml", "example/skillgen.yaml")
    assert "out/mine-apply" in repo.ok("build", "example", "--out", "out")
    repo.write({"svc/skillgen.yaml": "language: French"})
    assert "svc/.opencode" in repo.refused("build", "--check", "README.md", "svc/skillgen.yaml")


def test_agents_go_beside_a_linked_skills_folder(repo):
    repo.write({"skillgen.yaml": "roles: {verifier: {model: a/b}}"})
    repo.sh("mkdir -p .claude/skills .opencode && ln -s ../.claude/skills .opencode/skills")
    repo.ok("build")
    assert repo.has(".opencode/agents/skillgen-verifier.md")


@pytest.mark.parametrize("values", [{"prefix": "a: b"}, {"host": "OMO"}])
def test_the_library_refuses_a_config_that_it_cannot_render(values):
    with pytest.raises(SkillgenError):
        render_pack(Config(**values))


CLEAN = "host: opencode\nmax_parallel: 2\nchecks:\n  - make test\n"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", " \t\r\n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" ", "\u3000"),
        "{host:\u00a0opencode, checks: [make test],\nmax_parallel: 2}\u00a0# Pasted\n",
        CLEAN.replace(": ", "：").replace(":", "："),
        "Host: OpenCode\nMax-Parallel: '2'\nCHECKS: [make test]\nlanguage:\n",
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(repo, saved):
    repo.write({"skillgen.yaml": saved})
    assert load_config(repo.path) == Config(host="opencode", max_parallel=2, checks=["make test"], home=repo.path)


def test_init_writes_the_evident_checks_and_every_default(repo):
    repo.write({"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\n", "uv.lock": ""})
    repo.write({"opencode.json": '{"plugin": ["oh-my-openagent"]}'})
    repo.ok("init")
    expected = Config(checks=["uv run pytest", "uv run ruff check ."], home=repo.path)
    assert load_config(repo.path) == expected
    assert "already exists" in repo.refused("init")
    schema = json.loads((ROOT / "schemas/config.json").read_text())
    assert set(schema["properties"]) == {field.name for field in dataclasses.fields(Config)} - {"home"}
    for key in schema["properties"]:
        assert f"{key}:" in repo.read("skillgen.yaml") and f"`{key}" in (ROOT / "docs/config.md").read_text()
