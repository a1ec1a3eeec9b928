"""`cost`. tests/hosts compares it with what a server charged a real host."""

import contextlib
import os
from pathlib import Path

import pytest
from crew import Crew, graph_plan
from scratch import CHANGE

from skillgen import change_cost
from skillgen.engine.facts import Spent
from skillgen.hosts.events import Usage
from skillgen.hosts.usage import ChatLog, ChatUsage, Reply
from skillgen.repo.change import Change

PAIR = {"T1": [], "T2": []}


def spend(repo, *facts, change="demo"):
    with contextlib.chdir(repo.path):
        Change(change).append(*facts)


def test_jobs_add_up_by_role_and_by_task(repo):
    Crew(repo, PAIR)
    spend(
        repo,
        Spent("worker", ["T1", "T2"], 60, 1001, 10, 0, None, 0.5),
        Spent("worker", ["T2"], 30, 2000, 20, 5, None, 1.0),
        Spent("verifier", [], 4, 7, 1, 0),
    )
    cost = repo.json("cost", "demo")
    assert list(cost["total"].values()) == [3, 94, 3008, 31, 5, None, 1.5]
    assert [(each["jobs"], each["input"], each["usd"]) for each in cost["tasks"].values()] == [
        (1, 501, 0.25),
        (2, 2500, 1.25),
    ]
    assert cost["roles"]["verifier"]["usd"] is None
    assert repo.ok("cost", "demo").splitlines()[-5:] == [
        "verifier     1      4s      7       1           0            -       -",
        "total        3  1m 34s  3,008      31           5            -    1.50",
        "",
        "The host gave tokens but no price for 1 of 3 jobs.",
        "status: 3 jobs, $1.50",
    ]


def test_with_no_change_named_all_are_added_up(repo):
    Crew(repo, PAIR, files={"specs/other/tasks.md": graph_plan(PAIR)})
    assert repo.ok("cost") == "status: no jobs\n"
    spend(repo, Spent("worker", ["T1"], 1, usd=1.0))
    spend(repo, Spent("worker", ["T1"], 1, usd=2.0), change="other")
    with contextlib.chdir(repo.path):
        cost = change_cost()
    assert {name: each.usd for name, each in cost.tasks.items()} == {"demo/T1": 1, "other/T1": 2}
    assert (cost.total.usd, list(cost.changes)) == (3, ["demo", "other"])
    assert "there is no change dmeo" in repo.refused("cost", "dmeo")


def test_a_turn_that_served_two_changes_counts_once_in_their_total(repo, monkeypatch):
    Crew(repo, PAIR, files={"specs/other/tasks.md": graph_plan({"T7": []})}).finish()
    repo.ok("next", "other")
    turn = Reply(1, 2, Usage(usd=1.0))
    monkeypatch.setattr(ChatLog, "usage", lambda *_: ChatUsage({}, [turn]))
    assert [repo.json("cost", *name)["total"]["usd"] for name in (["demo"], ["other"], [])] == [1, 1, 1]


@pytest.mark.parametrize(("database", "cause"), [(None, "has no history at"), (b"", "cannot be read")])
def test_a_missing_or_changed_database_is_said_and_no_figure_is_zero(repo, database, cause):
    Crew(repo, PAIR).next()
    if database is not None:
        folder = Path(os.environ["XDG_DATA_HOME"], "opencode")
        folder.mkdir(parents=True)
        (folder / "opencode.db").write_bytes(database)
    cost = repo.json("cost", "demo")
    assert cause in cost["notes"][0] and "price unknown" in repo.ok("cost", "demo")
    assert [name for name, figure in cost["total"].items() if figure is not None] == ["jobs", "seconds"]


def test_the_archive_keeps_chats_jobs_which_a_clone_lacks_until_then(repo, openspec):
    documents = {f"{CHANGE}/.openspec.yaml": "schema: spec-driven\nskip_specs: true\n"}
    assert Crew(repo, PAIR, files=documents).go()["action"] == "done"
    before = repo.json("cost", "demo")
    repo.git("clone", "-q", ".", "../clone")
    assert "No figures for T1, T2" in type(repo)(repo.path.parent / "clone").ok("cost", "demo")
    repo.ok("archive", "demo", "--override", "It has no proposal")
    assert repo.json("cost", "demo")["roles"] == before["roles"] and before["roles"]["worker"]["jobs"] == 2
