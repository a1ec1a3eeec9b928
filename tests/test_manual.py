"""The manual's examples are run, in a copy of examples/wordcount."""

import json
import re
import shutil
import subprocess

import click
import pytest
import yaml
from scratch import ROOT, Repo

import skillgen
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
    """examples/wordcount as a repository of its own, with the pack built."""
    project = Repo(shutil.copytree(ROOT / "examples/wordcount", tmp_path / "wordcount"))
    project.git("init", "-q")
    project.ok("build")
    project.commit(message="Start")
    return project


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_a_pages_commands_print_what_it_shows(tour, page):
    for block in blocks(page, "console"):
        replay(block, tour.path)


def test_the_example_is_a_clean_plan_and_is_drawn_as_shown(tour):
    tour.ok("lint", "--strict")
    assert tour.ok("waves", "add-stats", "--format", "mermaid") == blocks("docs/workflow.md", "mermaid")[0]


def test_the_librarys_examples_run_and_its_page_names_all_of_it(tour, monkeypatch):
    monkeypatch.chdir(tour.path)
    for block in blocks("docs/library.md", "python"):
        exec(block, {})
    named = re.findall(r"`(\w+)[`(]", (ROOT / "docs/library.md").read_text())
    assert set(skillgen.__all__) <= set(named)


def test_the_plan_and_config_examples(repo):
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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
