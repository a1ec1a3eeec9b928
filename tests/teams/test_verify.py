import pytest
from crew import Crew, graph_plan, independent
from scratch import CHANGE, PLAN

import skillgen

LIGHT = "tiers: {trivial: 0}\n"
RECORD = f"{CHANGE}/skillgen-record.jsonl"


def problems(repo, *names):
    result = repo.json("verify", "--strict", *names)
    assert result["ok"] == (repo.run("verify", "--strict", *names).code == 0)
    return "\n".join(problem["text"] for problem in result["problems"])


def ticked(**commands):
    return "".join(f"- [x] {id}: Do {id}\n  - verify: `{command}`\n" for id, command in commands.items())


def test_honest_ticks_pass_in_a_shallow_detached_clone_until_the_work_or_the_words_change(repo, clone, documents):
    Crew(repo, independent(2), LIGHT, documents).finish()
    ci = clone(repo, "ci", "--depth", "1").repo
    ci.git("checkout", "-q", "--detach")
    assert "ok, 2 of 2 commands passed, in demo" in ci.ok("verify", "--strict")
    assert not ci.dirt() and not ci.has(".git/skillgen")

    ci.edit(f"{CHANGE}/proposal.md", "A link", "A code")
    assert "the final gate has not passed" in problems(ci) and ci.json("verify")["ok"]
    ci.edit(f"{CHANGE}/specs/basket/spec.md", "be shared", "be sold")
    assert "requirements of T1, T2 changed after the tick" in problems(ci)
    ci.write({"t2.txt": "gone\n"})
    assert "✗ grep -q ok t2.txt (demo/T2) exited with 1" in ci.refused("verify")


def test_each_distinct_command_runs_once_and_all_run_after_a_failure(repo):
    count, failing = "echo $CI >> ../runs", r"printf 'no \033[31mluck\n::error::x\033]0;'; exit 3"
    repo.commit(
        {
            PLAN: ticked(T1=failing, T2=count, T3=count) + "- [ ] T4: Open\n  - verify: `touch ../open`\n",
            "openspec/changes/other/tasks.md": ticked(T1=count),
            "skillgen.yaml": f"checks: ['{count}', 'test -f README.md']\n",
        }
    )
    result = repo.json("verify")
    assert repo.read("../runs") == "true\n" and not repo.has("../open")
    assert [(each["tasks"], each["is_check"], each["exit"]) for each in result["commands"]] == [
        (["demo/T1"], False, 3),
        (["demo/T2", "demo/T3", "other/T1"], True, 0),
        ([], True, 0),
    ]
    assert "  | no luck\n  | ::error::x?]0;\n" in repo.refused("verify")


def test_a_command_that_hangs_is_ended(repo):
    repo.commit({PLAN: ticked(T1="sleep 60"), "skillgen.yaml": "caps: {command_seconds: 1}\n"})
    assert "ran out of time" in repo.refused("verify")


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        (ticked(T1="true"), "neither checked nor reviewed: T1"),
        ("- [ ] T1: Do it\n", "tasks are open: T1"),
        ("- [x] T1: Do it\n  - [ ] It is quick\n", "checks are open under finished tasks, on line 2"),
    ],
)
def test_only_strict_refuses_what_was_done_by_hand_or_not_at_all(repo, plan, said):
    repo.commit({PLAN: plan})
    assert repo.json("verify")["ok"] and said in problems(repo)


def test_the_advice_for_a_tick_by_hand_works_though_the_work_is_already_there(repo):
    crew = Crew(repo, graph_plan(independent(1)).replace("[ ]", "[x]"), files={"t1.txt": "ok\n"})
    assert "untick each" in problems(repo)
    repo.edit(PLAN, "[x]", "[ ]")
    crew.workers["T1"] = crew.says("done", "--departure", "T1: it was there already")
    crew.finish()
    assert not problems(repo)


def test_optional_and_hidden_boxes_do_not_block(repo):
    Crew(repo, graph_plan({"T1": []}).split("\n\n")[1] + "- [ ]* T2: Polish\n\n```\n- [ ] T3: Hidden\n```\n").finish()
    assert not problems(repo)


def test_an_advisory_check_fails_only_strict_and_only_while_it_is_red(repo):
    crew = Crew(repo, independent(1), "checks: [test -f mended]\n")
    crew.answer(crew.go(), "accept", "red")
    crew.finish()
    assert "is only advisory" in repo.ok("verify") and "✗ test -f mended" in repo.refused("verify", "--strict")
    repo.commit({"mended": ""})
    repo.ok("verify", "--strict")


def test_a_retired_command_is_skipped(repo):
    crew = Crew(repo, independent(1))
    crew.finish()
    retired = '{"v": 2, "id": "r", "at": 1, "type": "retired", "command": "grep -q ok t1.txt"}\n'
    repo.commit({"t1.txt": "", RECORD: repo.read(RECORD) + retired})
    assert repo.json("verify", "--strict") == {"ok": True, "changes": ["demo"], "commands": [], "problems": []}


def test_since_takes_the_changes_that_differ_archived_ones_too(repo, monkeypatch):
    archive = "openspec/changes/archive/2026-01-0"
    repo.commit(
        {"openspec/changes/theirs/tasks.md": ticked(T1="false"), f"{archive}1-old/tasks.md": ticked(T1="false")}
    )
    repo.commit({PLAN: ticked(T1="true"), f"{archive}2-mine/tasks.md": ticked(T1="test -f README.md")})
    monkeypatch.chdir(repo.path / "openspec")
    result = skillgen.verify_changes(since="HEAD~")
    assert (result.ok, result.changes) == (True, ["demo", "mine"])
    assert not skillgen.verify_changes().ok and not skillgen.verify_changes("old").ok
    assert "nowhere is not a commit in this clone" in repo.refused("verify", "--since", "nowhere")
    assert "did you mean theirs" in repo.refused("verify", "their")


def test_with_no_change_the_checks_still_run_and_other_tools_old_plans_do_not(repo):
    repo.commit({"specs/001-old/tasks.md": ticked(T1="false"), "skillgen.yaml": "checks: ['true']\n"})
    assert "ok, 1 of 1 command passed, in no change" in repo.ok("verify", "--strict")
