"""Work that fails: retries, stashes, and commands that hang or flake."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from crew import ANYTHING, DIAMOND, Crew, graph_plan, independent
from scratch import PLAN


@pytest.mark.parametrize("outcome", ["done", "blocked", "lost"])
def test_a_worker_that_does_not_deliver_is_tried_twice_and_its_descendants_are_skipped(repo, outcome):
    crew = Crew(repo, DIAMOND)
    crew.workers["T2"] = crew.says(outcome)
    halted = crew.finish(ending="halted")
    assert crew.tasks("attempts") == {"T1": 1, "T2": 2, "T3": 1, "T4": 0, "T5": 0}
    assert crew.ticked() == ["T1", "T3"]
    assert crew.waves() == ["Wave 1 (T1)", "Wave 2 (T3)"]
    report = Path(halted["report"]).read_text()
    assert "Skipped as a result: T4, T5" in report and "--task T2" in report and "skillgen next demo" in report
    assert repo.refused("next", "demo").endswith("status: halted\n")

    del crew.workers["T2"]
    repo.ok("note", "demo", "Try harder", "--task", "T2")
    crew.finish()


@pytest.mark.parametrize(
    "fields",
    [
        ["files: a.py"],
        ["files: a.py", "verify: `true`"],
        ["files: README.md"],
        ["files: README.md", "verify: `true`"],
        [],
    ],
)
def test_a_task_whose_file_was_never_made_is_not_ticked_even_with_nothing_to_run(repo, fields):
    crew = Crew(repo, graph_plan(independent(1), T1=fields))
    crew.workers["T1"] = crew.says("done")
    crew.finish(ending="halted")
    assert crew.ticked() == []


def test_a_task_that_needs_no_change_says_so(repo):
    crew = Crew(repo, "- [ ] 1.1 Read the README\n")
    crew.workers["1.1"] = crew.says("done", "--departure", "Reading changes no file")
    crew.finish()
    assert crew.ticked() == ["1.1"]


def test_blocked_work_is_stashed_alone_and_the_printed_command_brings_it_back(repo):
    plan = graph_plan(independent(1), T1=["files: src/", "verify: `echo it is wrong; false`"])
    crew = Crew(repo, plan, files={"src/old": "1"})
    repo.sh("echo earlier > README.md && git stash -q && echo mine > README.md && git add README.md")
    crew.workers["T1"] = crew.writes({"src/old": None, "src/new/deep.bin": b"\0\1"})
    crew.finish(ending="halted")
    assert repo.dirt() == ["M  README.md"] and not repo.has("src/new")
    assert "it is wrong" in crew.briefs("T1")[1] and len(repo.git("stash", "list").splitlines()) == 2
    assert repo.git("stash", "show", "--name-only").split() == ["src/new/deep.bin", "src/old"]
    repo.sh(repo.json("status", "demo")["remarks"][0].partition("back: ")[2])
    assert repo.has("src/new/deep.bin") and not repo.has("src/old")
    repo.git("stash", "drop")
    assert repo.json("status", "demo")["remarks"] == []


def test_setting_aside_keeps_ignored_files_and_links(repo):
    repo.write({"src/run.sh": "1", ".gitignore": "*.log\n"})
    repo.sh("chmod +x src/run.sh && ln -s run.sh src/link")
    crew = Crew(repo, graph_plan(independent(1), T1=["files: src/"]), "caps: {attempts: 1}")
    command = "cd src && rm link && mkdir link new && echo 2 > run.sh && touch link/file new/kept.log new/a"
    crew.workers["T1"] = crew.runs(command, outcome="blocked")
    crew.finish(ending="halted")
    assert not repo.dirt() and repo.has("src/new/kept.log") and os.access(repo.path / "src/run.sh", os.X_OK)


def test_a_file_does_not_come_back_over_a_folder_of_ignored_files(repo):
    crew = Crew(repo, ANYTHING, "caps: {attempts: 1}", {"tool": "1", ".gitignore": "*.log"})
    crew.workers["1.1"] = crew.runs("rm tool && mkdir tool && touch tool/a tool/a.log", "tool", outcome="blocked")
    crew.finish(ending="halted")
    assert repo.has("tool/a.log") and "tool/a" in repo.git("stash", "show", "--name-only", "--no-renames")


@pytest.mark.parametrize("fields", ["", "  - files: pkg/core.py\n"])
def test_a_cache_left_by_a_failed_attempt_does_not_hide_the_next(repo, fields):
    crew = Crew(repo, ANYTHING + fields, files={".gitignore": "__pycache__/\n"})
    first = crew.writes({"pkg/core.py": "1", "pkg/__pycache__/core.pyc": ""}, "blocked")
    crew.workers["1.1"] = crew.in_turn(first, crew.writes({"pkg/core.py": "22"}))
    crew.finish()
    assert "pkg/core.py" in repo.committed()


def test_more_than_three_blocked_tasks_halt_the_run(repo):
    crew = Crew(repo, independent(7), "max_parallel: 4")
    crew.workers = dict.fromkeys(independent(4), crew.says("blocked"))
    assert "More than 3" in crew.finish(ending="halted")["reason"]
    assert not crew.briefs("T5")


def test_editing_a_blocked_task_gives_it_fresh_attempts(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", "verify: `grpe ok t1.txt`"]))
    crew.finish(ending="halted")
    repo.edit(PLAN, "grpe", "grep")
    crew.finish()


def test_what_a_worker_stages_is_not_taken_for_the_users(repo):
    crew = Crew(repo, independent(1))

    def stager(content):
        return lambda job: (repo.sh(f"echo {content} > t1.txt && git add t1.txt"), crew.report(job))

    crew.workers["T1"] = crew.in_turn(stager("bad"), stager("ok"))
    crew.finish()
    assert not repo.dirt()


def test_a_spec_problem_goes_to_the_user_at_no_cost(repo):
    crew = Crew(repo, independent(2))
    crew.workers["T1"] = crew.says("spec-problem")
    for _ in range(3):
        crew.answer(crew.go(), "retry", "spec")
    crew.answer(crew.go(), "skip")
    crew.finish(ending="halted")
    assert crew.ticked() == ["T2"]


def test_nothing_is_checked_while_a_worker_is_still_writing(repo, outside):
    crew = Crew(repo, DIAMOND, f"checks: [echo >> {outside}/runs]")
    first, second = crew.next()["jobs"]
    crew.honest(first)
    assert crew.next()["jobs"] == [second]
    assert len((outside / "runs").read_text()) == 1 and not crew.ticked()


def test_a_check_that_hangs_is_ended_with_its_children(repo, outside):
    plan = graph_plan(independent(1), T1=["files: t1.txt", f"verify: `sleep 300 & echo $! > {outside}/child; wait`"])
    crew = Crew(repo, plan, "caps: {command_seconds: 1, attempts: 1}")
    crew.finish(ending="halted")
    assert "ran out of time" in crew.notices[0]
    assert is_gone(int((outside / "child").read_text()))


def is_gone(pid):
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.05)
    return False


def test_a_check_dies_with_the_helper_and_finished_ones_are_not_repeated(repo, outside):
    slow = f"cd {outside}; test -f child || {{ sleep 300 & echo $! > child; kill -9 $(cat helper); wait; }}"
    crew = Crew(repo, independent(1), f"checks: ['echo >> {outside}/runs', '{slow}']")
    assert repo.sh(f"echo $$ > {outside}/helper; exec skillgen next demo", check=False).code == -9
    assert is_gone(int((outside / "child").read_text()))
    assert crew.next()["action"] == "dispatch"
    assert len((outside / "runs").read_text()) == 1


def test_a_flake_passes_and_becomes_debt(repo, outside):
    flaky = f"test -f t1.txt && ! mkdir {outside}/once"
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", f"verify: `{flaky}`"]))
    crew.finish()
    assert crew.tasks("attempts") == {"T1": 1} and crew.tasks("state") == {"T1": "done"}
    [debt] = repo.json("debt")["debt"]
    assert "flaky" in debt["text"]


def test_what_a_command_rewrites_or_builds_reaches_neither_the_commit_nor_the_next_command(repo):
    verify = "verify: `echo spoilt >> t1.txt && touch built`"
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt, built", verify]), "checks: [test ! -f built]")
    crew.finish()
    assert repo.read("t1.txt") == "ok\n" and not repo.has("built") and not repo.dirt()


def test_status_prints_the_command_that_reproduces_a_failure_even_after_the_rooms_are_gone(repo):
    plan = graph_plan(independent(1), T1=["files: t1.txt", "verify: `cat t1.txt; exit 3`"])
    crew = Crew(repo, plan, "caps: {attempts: 1}")
    assert "failed no check" in repo.refused("reproduce", "demo", "T1")
    crew.workers["T1"] = crew.writes({"t1.txt": "as it failed"})
    crew.finish(ending="halted")
    repo.ok("clean")
    output = repo.refused(*crew.tasks("reproduce")["T1"].split()[1:])
    assert "as it failed" in output and "Exit code 3" in output and not repo.dirt()


def test_a_torn_last_journal_line_is_dropped(repo):
    crew = Crew(repo, DIAMOND)
    crew.do(crew.next())
    [journal] = (repo.path / ".git/skillgen").glob("*.jsonl")
    os.truncate(journal, journal.stat().st_size - 20)
    assert [job["tasks"] for job in crew.next()["jobs"]] == [["T2"]]
    crew.finish()
