"""The `Next:` line of `status`, in each state. Where it names a command, that command is then run."""

import contextlib
import json
import shlex

from crew import Crew, graph_plan, independent
from scratch import CHANGE, PLAN

from skillgen.repo.change import Change
from skillgen.repo.lock import locked

NO_SPECS = {f"{CHANGE}/.openspec.yaml": "schema: spec-driven\nskip_specs: true\n"}
PROPOSAL = {f"{CHANGE}/proposal.md": f"## Why\n\n{'It is needed. ' * 5}\n\n## What Changes\n\n- One file.\n"}
IN_CHAT = "/skillgen-apply demo in chat, which runs `skillgen next demo`"


def advice(repo, change="demo"):
    found = repo.json("status", change)
    assert repo.ok("status", change).splitlines()[-2] == f"Next: {found['next']}"
    return found["stage"], found["next"]


def follow(repo, command):
    return repo.ok(*shlex.split(command)[1:])


def test_from_an_empty_folder_to_the_archive(repo, openspec):
    crew = Crew(repo)
    crew.next("--phase", "propose")
    assert advice(repo) == ("proposing", "/skillgen-propose demo") and "no plan yet" in repo.ok("status")
    repo.write({f"{CHANGE}/design-brief.md": "## Architecture\n\nOne file.\n"})
    assert advice(repo) == ("proposing", "/skillgen-brainstorm demo")
    (repo.path / CHANGE / "design-brief.md").unlink()
    repo.write({PLAN: graph_plan(independent(4)), f"{CHANGE}/design.md": "One file each.\n"} | NO_SPECS | PROPOSAL)
    assert advice(repo) == ("proposing", "/skillgen-propose demo")
    review = crew.next("--phase", "propose")
    assert advice(repo)[0] == "proposing" and "/skillgen-propose demo hands the jobs out" in advice(repo)[1]
    crew.do(review)
    assert crew.go("--phase", "propose")["action"] == "done"
    assert advice(repo) == ("planned", "/skillgen-apply demo in chat, or skillgen run demo")

    question = crew.next()["question"]["id"]
    assert (
        advice(repo)[1] == f"skillgen answer demo {question} CHOICE (one of go, branch, stop); then skillgen next demo"
    )
    repo.ok("answer", "demo", question, "go")
    wave = crew.next()
    assert advice(repo)[1].startswith("wait for the agents")
    crew.do(wave)
    assert advice(repo) == ("applying", IN_CHAT)
    assert crew.go()["action"] == "done"
    assert advice(repo) == ("done", "skillgen archive demo")

    repo.edit(f"{CHANGE}/design.md", "each", "apiece")
    assert "Gates, outdated: final\n" in repo.ok("status", "demo")
    assert advice(repo) == ("closing", f"the closing gates: {IN_CHAT}")
    assert crew.go()["action"] == "done"
    follow(repo, advice(repo)[1])
    assert advice(repo)[0] == "archived" and repo.ok("status", "demo").endswith("status: 4 of 4 tasks done\n")
    assert "outdated" not in repo.ok("status", "demo")


def test_a_blocked_task_needs_guidance(repo):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]})
    crew.workers["T1"] = crew.writes({"t1.txt": "wrong\n"})
    assert crew.go()["action"] == "halted"
    stage, text = advice(repo)
    assert stage == "blocked" and "to see it again: skillgen reproduce demo T1" in repo.ok("status", "demo")
    follow(repo, text.partition(", or ")[2].partition(";")[0])
    assert advice(repo) == ("applying", IN_CHAT)


def test_a_deferred_task_is_the_users(repo):
    crew = Crew(repo, independent(2))
    crew.workers["T2"] = crew.says("needs-user")
    crew.answer(crew.go(), "defer")
    assert crew.go()["action"] == "done"
    assert advice(repo) == ("waiting", f"do T2 yourself, and tick it in {PLAN}")
    repo.edit(PLAN, "[ ] T2", "[x] T2")
    assert advice(repo) == ("done", "skillgen archive demo")


def test_an_edit_after_a_tick_comes_before_the_archive(repo):
    Crew(repo, independent(1)).go()
    repo.edit(PLAN, "Write part", "Rewrite part")
    assert advice(repo) == ("applying", f"{IN_CHAT}, as the documents have changed since some ticks")


def test_another_tools_plan_is_never_sent_to_the_archive(repo):
    repo.commit({"specs/001-total/tasks.md": "- [x] T001 Add it up\n"})
    assert advice(repo, "001-total") == ("done", "nothing; only OpenSpec's changes are archived")


def test_on_another_branch_the_way_back_comes_first(repo):
    crew = Crew(repo, independent(2))
    crew.do(crew.next())
    repo.git("switch", "-qc", "side")
    assert advice(repo) == ("waiting", f"git switch main, where it was started; then {IN_CHAT}")


def test_while_run_is_at_work_there_is_nothing_to_do(repo):
    Crew(repo, independent(1))
    with contextlib.chdir(repo.path), locked(Change("demo").run_lock):
        assert advice(repo) == ("running", "wait for `skillgen run demo`, which is at work")


def test_the_listing_survives_a_plan_that_cannot_be_read(repo):
    Crew(repo, independent(1), files={"openspec/changes/bad/tasks.md": "No tasks.\n"})
    bad, good = repo.ok("status").splitlines()[:2]
    assert "E003" in bad and good == "demo  0 of 1 task done"
    assert "did you mean demo?" in repo.refused("status", "dmeo")


def test_the_branch_of_a_run_is_shown_while_it_goes_and_until_it_is_merged(repo, tmp_path):
    Crew(repo, {"T1": [], "T2": ["T1"], "T3": ["T2"]})
    agent, seen = tmp_path / "agent.sh", tmp_path / "seen.json"
    agent.write_text(
        f"(cd {repo.path} && skillgen status demo --json > {seen})\n"
        'echo ok > "$(echo $SKILLGEN_TASKS | tr T t).txt"\n'
        "skillgen report demo $SKILLGEN_JOB --outcome done --summary Written\n"
    )
    repo.ok("run", "demo", "--branch", "side", "--command", f"sh {agent}", "--only", "T2")
    during = json.loads(seen.read_text())
    assert [task["state"] for task in during["tasks"]] == ["done", "running", "open"]
    assert (during["branch"], during["stage"], len(during["logs"])) == ("side", "running", 2)
    assert "on the branch side" in repo.ok("status", "demo") and repo.json("cost", "demo")["total"]["jobs"] == 2

    follow(repo, advice(repo)[1])
    assert advice(repo) == ("done", "git merge side")
    repo.git("merge", "side")
    assert advice(repo) == ("done", "skillgen archive demo") and repo.json("status", "demo")["branch"] is None
