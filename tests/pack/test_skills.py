"""What the rendered skills say."""

import re
import shlex

import click
import pytest
import skills_ref
from scratch import ROOT

from skillgen import Config, load_config, render_pack
from skillgen.cli import cli
from skillgen.hosts import NAMES

CUSTOM = "host: opencode\nprefix: team\nlanguage: Chinese\nroles: {verifier: {model: 'a/b:\"c\"'}}\noverrides: mine\n"
VENDORED = (
    'python3 "$(git rev-parse --show-toplevel)/packages/app/.opencode/skills/skillgen-apply/scripts/skillgen.pyz"'
)


def test_the_default_pack(snapshot):
    assert render_pack() == snapshot


def test_a_customised_pack(repo, snapshot):
    repo.write(
        {"skillgen.yaml": CUSTOM, "mine/explore.md.j2": "{% block ending %}{{ super() }}Then wave.\n{% endblock %}\n"}
    )
    assert render_pack(load_config(repo.path)) == snapshot


def test_the_committed_pack_is_current(repo):
    repo.ok("build", "--check", "--out", str(ROOT / "skills"))


def test_the_reference_validator_accepts_all_five():
    assert [skills_ref.validate(folder) for folder in (ROOT / "skills").glob("*-*/")] == [[]] * 5


@pytest.mark.parametrize("host", NAMES)
def test_each_skill_is_within_its_budget_and_speaks_only_of_its_own_host(host):
    pack = render_pack(Config(host=host, language="Brazilian Portuguese"), helper=VENDORED)
    for text in pack.values():
        assert len(text.encode()) <= 6000
        assert not re.search(r"\$\d|\$ARGUMENTS|\$SESSION_ID|\$TIMESTAMP|\$\{|@\w|!`|~~~", text)
        assert not re.search(r"(?i)(?<!`)ultrawork|\bulw\b|hyperplan|\bhpp\b|team.?mode|ultrathink", text)
        assert host == "omo" or not re.search("load_skills|category|oracle|librarian", text)
        assert host in ("omo", "opencode") or not re.search("`task`|`question`|bash tool", text)
        assert host != "codex" or "`/skillgen" not in text
    [call] = re.findall(r"\b(?:task|Agent|spawn_agent)\(.*?```", "".join(pack.values()), re.S)
    assert "`UltraWork`" in call and "red, green, refactor" in call and call in pack["skillgen-apply/SKILL.md"]


def test_every_command_and_flag_that_a_skill_or_brief_names_exists():
    context = click.Context(cli)
    skills = "".join(render_pack().values())
    uses = re.findall(r"`skillgen ([^`]+)`", skills)
    assert len(uses) > 10
    for use in uses:
        command, words = cli, shlex.split(use)
        while isinstance(command, click.Group) and words:
            command = command.get_command(context, words.pop(0))
        assert {word for word in words if word.startswith("--")} <= {
            flag for each in command.params for flag in each.opts
        }
    briefs = "".join(path.read_text() for path in (ROOT / "templates/briefs").iterdir())
    flags = {
        flag
        for name in cli.list_commands(context)
        for each in cli.get_command(context, name).params
        for flag in each.opts
    }
    assert set(re.findall(r"--[a-z]+", briefs)) - {"--exclude"} <= flags  # That one is git's.
