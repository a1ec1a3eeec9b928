import pytest
from agents import Agents
from crew import Crew, graph_plan, independent
from scratch import CHANGE, Repo

from skillgen.repo.change import active_or_archived

ARCHIVE = "openspec/changes/archive"


@pytest.fixture
def archived(repo, monkeypatch):
    folders = ["2026-01-02-demo", "2026-03-04-demo", "2026-05-06-other-demo"]
    repo.commit({f"{ARCHIVE}/{folder}/tasks.md": f"- [x] 1.1 Do {folder}\n" for folder in folders})
    monkeypatch.chdir(repo.path)
    return repo


@pytest.mark.parametrize(
    ("given", "folder"),
    [
        ("demo", "2026-03-04-demo"),
        ("2026-01-02-demo", "2026-01-02-demo"),
        ("openspec/changes/demo", "2026-03-04-demo"),
        (f"{ARCHIVE}/2026-01-02-demo", "2026-01-02-demo"),
    ],
)
def test_an_archived_change_is_found_by_its_name(archived, given, folder):
    change = active_or_archived(given)
    assert (change.name, change.is_archived, change.folder.name) == ("demo", True, folder)


def test_an_active_change_comes_first_but_a_leftover_folder_is_none(archived):
    archived.write({"openspec/changes/demo/.DS_Store": ""})
    assert active_or_archived("demo").is_archived
    archived.write({"openspec/changes/demo/proposal.md": "## Why\n"})
    assert not active_or_archived("demo").is_archived


def test_an_archive_that_a_hook_refused_is_not_taken_for_made(repo, documents, openspec):
    repo.git("branch", "old")
    Crew(repo, independent(1), files=documents).finish()
    repo.hook("commit-msg", "exit 1")
    assert "hook rejected" in repo.refused("archive", "demo")
    repo.git("switch", "-q", "old")
    assert "no such plan" in repo.refused("archive", "demo")


def test_an_override_stashes_held_work_that_only_the_store_has(repo, documents, openspec):
    plan = graph_plan({"T1": [], "T2": ["T1"]}, T1=["files: tests/"])
    agents = Agents(repo, plan, "checks: ['! test -e tests/new.sh']\ncaps: {attempts: 1}", documents)
    agents.worker = "if test $TASK = T1; then mkdir tests; echo held > tests/new.sh; else outcome=blocked; fi"
    agents.run(ending="halted")
    assert "git stash apply" in repo.ok("archive", "demo", "--override", "Enough")
    repo.git("stash", "pop")
    assert repo.read("tests/new.sh") == "held\n"


def test_an_override_in_a_subfolder_commits_no_local_path(repo, documents, openspec):
    project = Repo(repo.path / "app")
    Crew(project, independent(1), files=documents)
    assert "Overridden: tasks are open: T1\n" in project.ok("archive", "demo", "--override", "Enough")
    assert str(repo.path) not in repo.git("log", "-p")


@pytest.mark.parametrize("verb", ["archive", "abandon"])
def test_a_change_can_be_closed_from_inside_its_folder(repo, documents, openspec, verb):
    Crew(repo, independent(1), files=documents).finish()
    repo.sh(f"cd {CHANGE} && skillgen {verb} demo")
    assert not repo.has(CHANGE) and not repo.dirt()
