"""The manual's examples are run, in the project of the README's tour."""

import json
import re
import shlex
import shutil
import subprocess

import click
import pytest
import yaml
from scratch import ROOT, Repo

from skillgen import lint_plan, load_config
from skillgen.cli import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def replay(block, folder):
    session = block.replace("\n$ ", "\0").removeprefix("$ ").split("\0")
    commands, outputs = zip(*(step.partition("\n")[::2] for step in session), strict=True)
    done = subprocess.run(["bash", "-c", "\n".join(commands)], cwd=folder, capture_output=True, encoding="utf-8")
    printed, expected = (
        re.sub(r"after [\dm ]+s", "after", text).strip() for text in (done.stdout, "\n".join(filter(None, outputs)))
    )
    assert (printed, done.stderr) == (expected, "")


@pytest.fixture
def tour(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "clone/examples")
    replay(blocks("README.md", "console")[0], tmp_path / "clone")
    return Repo(tmp_path / "wordcount")


def test_the_tour(tour):
    assert tour.ok("waves", "add-stats", "--format", "mermaid") == blocks("README.md", "mermaid")[0]
    tour.ok("lint", "--strict")
    tasks = {task["id"]: task["files"] for task in tour.json("waves", "add-stats")["tasks"]}
    verdicts = {"quality-reviewer": ["fail"]}
    tour.ok(*shlex.split(tour.json("next", "add-stats")["question"]["options"][0]["command"])[1:])
    while (action := tour.json("next", "add-stats"))["action"] == "dispatch":
        for job in action["jobs"]:
            outcome = (verdicts.get(job["role"]) or ["pass"]).pop()
            if job["role"] == "worker":
                code, test = tasks[job["tasks"][0]]
                module = code.removesuffix(".py").replace("/", ".")
                case = (
                    f"class Case(unittest.TestCase):\n    def test(self):\n        from {module} import {job['id']}\n"
                )
                tour.write({test: f"import unittest\n{case}"})
                tour.run("red", "add-stats", job["id"])
                tour.write({code: f"{job['id']} = 1\n"})
                outcome = "done"
            tour.ok("report", "add-stats", job["id"], "--outcome", outcome, "--summary", "Scripted")
    replay(blocks("README.md", "console")[1], tour.path)


@pytest.mark.parametrize("page", [page for page in PAGES[1:] if blocks(page, "console")], ids=lambda page: page.name)
def test_a_pages_commands_print_what_it_shows(tour, page):
    for block in blocks(page, "console"):
        replay(block, tour.path)


def test_the_library_plan_and_config_examples(repo):
    exec(blocks("docs/library.md", "python")[0], {})
    assert lint_plan(blocks("docs/plans.md", "markdown")[0]) == []
    repo.write({"skillgen.yaml": blocks("docs/config.md", "yaml")[0]})
    assert load_config(repo.path).roles["worker"] == {"category": "quick"}


def test_the_recipes_for_the_vendored_helper_reject_a_bad_plan(tour):
    recipe, plan = blocks("docs/vendoring.md", "yaml")[1], "openspec/changes/add-stats/tasks.md"
    tour.ok("build", "--vendor")
    tour.commit({".pre-commit-config.yaml": recipe, plan: "No tasks."})
    assert "E003" in tour.sh("pre-commit run --all-files", check=False).out
    [command] = json.loads(blocks("docs/vendoring.md", "json")[0])["lint-staged"].values()
    assert command == yaml.safe_load(recipe)["repos"][0]["hooks"][0]["entry"]


def test_the_commands_page_names_every_command_and_flag():
    rows = re.findall(r"^\| `skillgen ([^`]+)`", (ROOT / "docs/commands.md").read_text(), re.M)
    context = click.Context(cli)
    for name in cli.list_commands(context):
        flags = {flag for each in cli.get_command(context, name).params for flag in (*each.opts, *each.secondary_opts)}
        mine = [row for row in rows if row.split()[0] == name]
        named = set(re.findall(r"--[a-z-]+", " ".join(row for row in mine if not row.startswith("debt "))))
        assert mine and named == {flag for flag in flags if flag.startswith("--")} - {"--json"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
