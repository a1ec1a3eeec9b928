import pytest
from crew import Crew, graph_plan, independent
from scratch import CHANGE, PLAN

import skillgen
from skillgen.drivers import landing


def test_landed_code_stays_open_work_is_stashed_and_the_name_is_free(repo):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]})
    crew.do(crew.next())
    crew.next()
    repo.ok("note", "demo", "An old wish")
    repo.write({"t2.txt": "half\n", f"{CHANGE}/design.md": "A draft\n", "README.md": "Mine\n", "mine.txt": ""})
    repo.edit(PLAN, "part T2", "piece T2")
    said = repo.ok("abandon", "demo")
    assert "The code of T1 has landed, and stays" in said and said.count("git stash apply") == 2
    assert repo.dirt() == [" M README.md", "?? mine.txt"] and repo.has("t1.txt") and not repo.has(CHANGE)
    assert "there is no change demo" in repo.refused("abandon", "demo")

    repo.sh("git revert --no-edit HEAD && git stash pop && git stash pop")
    assert (repo.read("t2.txt"), repo.read(f"{CHANGE}/design.md")) == ("half\n", "A draft\n")
    assert "piece T2" in repo.read(PLAN) and not repo.json("status", "demo")["jobs"]
    assert "An old wish" not in str(crew.next())


def test_a_change_that_was_never_committed_or_planned_goes_to_the_stash_with_no_commit(repo, monkeypatch):
    repo.write({f"{CHANGE}/proposal.md": "## Why\n", PLAN: "No tasks", f"{CHANGE}/art/sketch.png": "mine"})
    monkeypatch.chdir(repo.path)
    assert f"is no document: {CHANGE}/art/sketch.png" in skillgen.abandon_change("demo")
    assert repo.dirt() == [f"?? {CHANGE}/art/sketch.png"] and not repo.subjects()
    repo.git("stash", "pop")
    assert repo.read(PLAN) == "No tasks"


def test_outside_openspec_only_the_plan_and_its_record_go(repo):
    repo.commit({"specs/demo/tasks.md": graph_plan(independent(1)), "specs/demo/spec.md": "Kept\n"})
    repo.commit({"skillgen.yaml": "confirm: never\n"})
    Crew(repo).finish()
    repo.ok("abandon", "demo")
    assert repo.committed() == {"specs/demo/tasks.md", "specs/demo/skillgen-record.jsonl"}
    assert repo.has("specs/demo/spec.md") and not repo.dirt()


@pytest.mark.parametrize("name", ["README.md", "src/main.py", "openspec/changes/archive", "openspec/changes", "."])
def test_what_is_no_plan_is_refused(repo, name):
    repo.commit({"src/main.py": "x = 1\n", "openspec/changes/archive/2026-01-01-old/tasks.md": "- [x] 1.1 Done\n"})
    tip = repo.git("rev-parse", "HEAD")
    repo.refused("abandon", name)
    assert "is archived" in repo.refused("abandon", "old")
    assert repo.git("rev-parse", "HEAD") == tip and not repo.dirt()


def test_a_hook_that_refuses_loses_nothing(repo):
    Crew(repo, independent(1))
    repo.write({f"{CHANGE}/design.md": "A draft\n"})
    repo.hook("commit-msg", "exit 1")
    repo.refused("abandon", "demo")
    assert "git stash apply" in repo.ok("status", "demo") and repo.has(PLAN)
    repo.hook("commit-msg", "exit 0")
    assert "git stash apply" in repo.ok("abandon", "demo") and not repo.has(CHANGE)


def test_cut_off_after_its_commit_it_finishes_when_run_again(repo, monkeypatch):
    Crew(repo, independent(1)).next()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(landing, "conclude", interrupt)
        repo.refused("abandon", "demo", code=130)
    repo.ok("abandon", "demo")
    assert repo.subjects() == ["chore(demo): abandon the change"] and not list(repo.path.glob(".git/skillgen/*.jsonl"))


def test_open_work_is_stashed_after_a_teammate_has_abandoned_the_change(repo, clone):
    Crew(repo, independent(1))
    bob = clone(repo, "bob")
    bob.next()
    bob.repo.write({"t1.txt": "half\n"})
    repo.ok("abandon", "demo")
    bob.repo.git("pull", "-q")
    assert "git stash apply" in bob.repo.ok("abandon", "demo") and not bob.repo.dirt()
    assert bob.repo.subjects() == repo.subjects()


def test_a_change_that_a_teammate_archived_can_be_let_go_with_its_open_work(repo, clone):
    Crew(repo, independent(1))
    bob = clone(repo, "bob")
    bob.next()
    bob.repo.write({"t1.txt": "half\n"})
    repo.sh(f"mkdir openspec/changes/archive && git mv {CHANGE} openspec/changes/archive/2026-01-01-demo")
    repo.commit()
    bob.repo.git("pull", "-q")
    assert "git stash apply" in bob.repo.ok("abandon", "demo") and not bob.repo.dirt()
    assert "is archived" in bob.repo.refused("abandon", "demo")
