"""What holds for every command."""

import json
import re
import shlex
import subprocess
import sys

import click
import pytest
from crew import DIAMOND, Crew
from scratch import PLAN, ROOT

import skillgen
from skillgen.cli import cli
from skillgen.rules import ROLES

LOADED = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); from skillgen.__main__ import main; main()"


def test_wrong_usage_exits_2_in_text_and_in_json(repo):
    assert "did you mean waves?" in repo.refused("wave", code=2)
    result = repo.run("waves", "--json")
    assert result.code == 2 and "PLAN" in json.loads(result.out)["error"] and not result.err


def test_a_missing_plan_names_the_path(repo):
    assert "docs/plan.md: no such plan" in repo.refused("waves", "docs/plan.md")


def test_version_help_and_completion(repo):
    assert repo.ok("--version") == f"skillgen {skillgen.__version__}\n"
    assert "rollback" in repo.ok("--help")
    assert (
        repo.sh("_SKILLGEN_COMPLETE=bash_complete COMP_WORDS='skillgen wa' COMP_CWORD=1 skillgen").out
        == "plain,waves\n"
    )


def test_help_groups_the_commands_and_gives_each_an_example_that_parses(repo):
    people, agents = repo.ok("--help").split("Commands for people")[1].split("Commands for agents")
    assert "skillgen build" in people and "skillgen next" in agents and "skillgen next" not in people
    context = click.Context(cli)
    examples = {example.split()[1]: example for example in re.findall(r"(?m)^ +(skillgen .*)", people + agents)}
    assert list(examples) == cli.list_commands(context)
    for name, example in examples.items():
        cli.get_command(context, name).make_context(name, shlex.split(example)[2:], context)
        assert example in repo.ok(name, "--help")


def test_every_public_name_loads():
    assert all(callable(getattr(skillgen, name)) for name in skillgen.__all__)


@pytest.mark.parametrize(
    ("arguments", "allowed", "barred"),
    [
        ("waves demo", {"click", "markdown_it", "mdurl"}, {"skillgen.engine", "skillgen.repo", "skillgen.pack"}),
        ("lint", {"click", "markdown_it", "mdurl"}, {"skillgen.engine", "skillgen.repo", "skillgen.pack"}),
        ("status demo", {"click", "markdown_it", "mdurl"}, {"skillgen.drivers.effects"}),
        ("next demo", {"click"}, {"skillgen.drivers.effects"}),
        ("claim demo j1 a.txt", {"click"}, {"skillgen.drivers.effects"}),
        ("report demo j1 --outcome done --summary s", {"click"}, {"skillgen.drivers.effects"}),
    ],
)
def test_a_frequent_command_imports_only_what_it_needs(repo, arguments, allowed, barred):
    crew = Crew(repo, DIAMOND)
    repo.ok("build")
    crew.next()

    def loaded(*command):
        done = subprocess.run(
            [sys.executable, "-c", *command], cwd=repo.path, capture_output=True, text=True, check=True
        )
        return set(done.stderr.split())

    modules = loaded(LOADED, *arguments.split()) - loaded(LOADED.partition("; from")[0])
    packages = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    assert packages <= {"skillgen", "_missing_stdlib_info", "linkify_it", "uc_micro", *allowed} and not barred & modules


ABOVE_THE_ENGINE = [f"skillgen.{part}" for part in ("repo", "rooms", "drivers", "briefs", "reports", "pack", "cli")]


@pytest.mark.parametrize(
    ("part", "barred"),
    [
        ("plan", [*ABOVE_THE_ENGINE, "skillgen.engine", "skillgen.config", "subprocess"]),
        ("engine", [*ABOVE_THE_ENGINE, "subprocess", "os", "pathlib", "time"]),
        ("rooms", ["skillgen.engine", "skillgen.drivers", "skillgen.pack", "skillgen.cli"]),
        ("repo", ["skillgen.drivers", "skillgen.briefs", "skillgen.reports", "skillgen.pack", "skillgen.cli"]),
        ("drivers", ["skillgen.pack", "skillgen.cli"]),
        ("pack", ["skillgen.engine", "skillgen.drivers", "skillgen.plan", "skillgen.cli"]),
    ],
)
def test_imports_point_one_way(part, barred):
    for path in (ROOT / "skillgen" / part).rglob("*.py"):
        assert not re.findall(rf"(?m)^\s*(?:lazy )?(?:from|import) (?:{'|'.join(barred)})\b", path.read_text()), path


def test_every_module_imports_without_posix():
    script = (
        "import subprocess, pkgutil, sys, click, importlib; sys.modules.update(dict.fromkeys(['fcntl', 'pwd', 'termios']));"
        "import os; del os.killpg, os.fork; import skillgen;"
        "print(len([importlib.import_module(m.name) for m in pkgutil.walk_packages(skillgen.__path__, 'skillgen.')"
        " if '__main__' not in m.name]))"
    )
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) > 50


@pytest.mark.parametrize("schema", ["config", "next", "record"])
def test_a_schema_lists_every_role(schema):
    text = (ROOT / f"schemas/{schema}.json").read_text()
    missing = [role for role in ROLES if f'"{role}"' not in text]
    assert not missing, f"add {missing} to schemas/{schema}.json, wherever it has the other roles"


@pytest.mark.parametrize(
    "arguments",
    [
        "waves demo --format mermaid",
        "waves demo --json",
        "lint --fix",
        "lint nope",
        "lint --help",
        "status",
        "status demo --json",
        "summary demo",
    ],
)
def test_a_command_that_imports_on_use_prints_the_same_as_a_process(repo, arguments):
    crew = Crew(repo, DIAMOND, "max_parallel: 2")
    crew.finish("--only", "T2")
    before = repo.read(PLAN)
    as_process = repo.sh(f"skillgen {arguments}", check=False)
    repo.write({PLAN: before})
    assert as_process == repo.run(*arguments.split())
