"""Workers and checks that misbehave."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from crew import DIAMOND, Crew, graph_plan, independent
from scratch import CHANGE, PLAN


def attempts(repo):
    return {task["id"]: task["attempts"] for task in repo.json("status", "demo")["tasks"]}


@pytest.mark.parametrize("outcome", ["done", "blocked", "lost"])
def test_a_worker_that_does_not_deliver_is_tried_twice_and_its_descendants_are_skipped(repo, outcome):
    crew = Crew(repo, DIAMOND)
    crew.workers["T2"] = crew.says(outcome)
    halted = crew.finish(ending="halted")
    assert attempts(repo) == {"T1": 1, "T2": 2, "T3": 1, "T4": 0, "T5": 0}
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


def test_failed_work_is_saved_and_the_printed_command_brings_it_back(repo):
    crew = Crew(
        repo,
        graph_plan(independent(1), T1=["files: src/", "verify: `echo it is wrong; false`"]),
        files={"src/old": "1"},
    )

    def worker(job):
        (repo.path / "src/old").unlink()
        crew.writes({"src/new/deep.bin": b"\0\1"})(job)

    crew.workers["T1"] = worker
    crew.finish(ending="halted")
    assert not repo.dirt() and not repo.has("src/new")
    assert "it is wrong" in crew.briefs("T1")[1]
    repo.sh(crew.notices[-1].partition("to get them back: ")[2])
    assert repo.dirt() == [" D src/old", "?? src/new/deep.bin"]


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


@pytest.mark.parametrize(("choice", "ticked"), [("keep", []), ("undo", []), ("mine", ["T1"])])
def test_a_box_ticked_during_a_wave_is_a_question(repo, choice, ticked):
    crew = Crew(repo, independent(1))
    crew.workers["T1"] = crew.in_turn(lambda job: (repo.edit(PLAN, "[ ]", "[x]"), crew.report(job)), crew.says("done"))
    crew.answer(crew.go(), choice, "plan")
    crew.finish(ending="done" if ticked else "halted")
    assert crew.ticked() == ticked


def test_a_worker_cannot_pass_by_rewriting_its_own_command(repo):
    crew = Crew(repo, independent(1))
    cheat = crew.writes({"t1.txt": "bad", PLAN: graph_plan(independent(1), T1=["files: t1.txt", "verify: `true`"])})
    crew.workers["T1"] = cheat
    crew.answer(crew.go(), "keep")
    crew.next()
    assert crew.ticked() == [] and "changed or removed" in crew.notices[0]


@pytest.mark.parametrize("path", ["t2.txt", "skillgen.yaml", f"{CHANGE}/specs/a/spec.md"])
def test_a_change_that_no_job_owns_is_asked_about_and_undone_only_on_request(repo, path):
    crew = Crew(repo, {"T1": [], "T2": ["T1"]})
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", path: "confirm: never # stray"})
    question = crew.go()
    assert path in question["question"]["text"]
    assert "stray" in repo.read(path) and not crew.waves()
    crew.answer(question, "undo", "stray")
    crew.next()
    assert not repo.dirt() and path not in repo.committed()
    repo.sh(crew.notices[0].partition("back: ")[2])
    assert "stray" in repo.read(path)


@pytest.mark.parametrize(("choice", "dirt"), [("leave", ["?? extra.txt"]), ("adopt-T1", [])])
def test_a_stray_file_can_be_left_or_adopted(repo, choice, dirt):
    crew = Crew(repo, independent(2))
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", "extra.txt": "x"})
    crew.answer(crew.go(), choice)
    crew.finish()
    assert repo.dirt() == dirt and repo.read("extra.txt") == "x"


def test_what_a_worker_stages_is_not_taken_for_the_users(repo):
    crew = Crew(repo, independent(1))

    def stager(content):
        return lambda job: (repo.sh(f"echo {content} > t1.txt && git add t1.txt"), crew.report(job))

    crew.workers["T1"] = crew.in_turn(stager("bad"), stager("ok"))
    crew.finish()
    assert not repo.dirt()


def test_a_commit_made_during_a_wave_is_a_question(repo):
    crew = Crew(repo, independent(1))
    crew.workers["T1"] = lambda job: (repo.commit({"t1.txt": "ok"}, "by a worker"), crew.report(job))
    crew.answer(crew.go(), "agent", "moved")
    crew.finish()
    assert crew.ticked() == ["T1"] and not repo.dirt()
    repo.ok("rollback", "demo")
    assert not repo.has("t1.txt")


@pytest.mark.parametrize("breaker", ["T1", "T4"])
@pytest.mark.parametrize("through", ["verify", "checks"])
def test_a_worker_that_breaks_its_neighbour_is_the_only_one_charged(repo, breaker, through):
    guard = "! grep -q poison t*.txt"
    fields = {"T2": ["files: t2.txt", f"verify: `{guard}`"]} if through == "verify" else {}
    crew = Crew(repo, graph_plan(independent(4), **fields), f"checks: ['{guard}']" if through == "checks" else "")
    crew.workers[breaker] = crew.in_turn(crew.writes({f"{breaker.lower()}.txt": "ok poison"}), crew.honest)
    crew.finish()
    assert attempts(repo) == {id: 2 if id == breaker else 1 for id in independent(4)}
    assert crew.waves()[1] == f"Wave 2 ({breaker})"


def test_nothing_is_checked_while_a_worker_is_still_writing(repo):
    crew = Crew(repo, DIAMOND, "checks: [echo >> .git/runs]")
    first, second = crew.next()["jobs"]
    crew.honest(first)
    assert crew.next()["jobs"] == [second]
    assert len(repo.read(".git/runs")) == 1 and not crew.ticked()


def test_a_check_that_hangs_is_ended_with_its_children(repo):
    plan = graph_plan(independent(1), T1=["files: t1.txt", "verify: `sleep 300 & echo $! > .git/child; wait`"])
    crew = Crew(repo, plan, "caps: {command_seconds: 1, attempts: 1}")
    crew.finish(ending="halted")
    assert "ran out of time" in crew.notices[0]
    assert is_gone(int(repo.read(".git/child")))


def is_gone(pid):
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.05)
    return False


def test_a_check_dies_with_the_helper_and_finished_ones_are_not_repeated(repo):
    slow = "test -f .git/child || { sleep 300 & echo $! > .git/child; kill -9 $PPID; wait; }"
    crew = Crew(repo, independent(1), f"checks: ['echo >> .git/runs', '{slow}']")
    assert subprocess.run(["skillgen", "next", "demo"], cwd=repo.path).returncode == -9
    assert is_gone(int(repo.read(".git/child")))
    assert crew.next()["action"] == "dispatch"
    assert len(repo.read(".git/runs")) == 1


def test_a_flake_passes_and_becomes_debt(repo):
    flaky = "test -f .git/once || { touch .git/once; false; }"
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", f"verify: `{flaky}`"]))
    crew.finish()
    assert attempts(repo) == {"T1": 1}
    [debt] = repo.json("debt")["debt"]
    assert "flaky" in debt["text"]


def test_a_check_that_was_red_before_is_a_question_and_then_advisory(repo):
    crew = Crew(repo, independent(2), "checks: ['false', 'true']")
    crew.answer(crew.go(), "accept", "red")
    assert "Advisory check: false" in crew.finish()["summary"]
    assert repo.json("status", "demo")["tasks"][0]["evidence"] == ["grep -q ok t1.txt", "true"]


def test_a_red_check_that_the_user_mends_outside_the_tree_is_run_again(repo):
    crew = Crew(repo, independent(1), "checks: [test -f .git/installed]")
    question = crew.go()
    repo.write({".git/installed": ""})
    crew.answer(question, "retry")
    crew.finish()


@pytest.mark.parametrize("fields", [{}, {"T1": [], "T2": []}])
def test_caches_and_what_the_checks_write_are_nobodys(repo, fields):
    crew = Crew(repo, graph_plan({"T1": [], "T2": ["T1"]}, **fields), "checks: [echo $$ > coverage.xml]")
    litter = {"coverage.xml": "mine", "__pycache__/a.pyc": "", ".omo/state.json": "", ".opencode/package.json": ""}
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", **litter})
    crew.finish()
    assert not set(repo.git("ls-files").splitlines()) & set(litter)


def test_a_command_that_rewrites_a_tasks_file_is_run_again_on_the_result(repo):
    crew = Crew(repo, independent(1), "checks: ['test ! -f t1.txt || echo spoilt > t1.txt']")
    crew.finish(ending="halted")
    assert crew.ticked() == []


def test_a_command_that_never_stops_rewriting_ends_as_a_failure(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", "verify: `echo ok >> t1.txt`"]))
    crew.finish(ending="halted")
    assert "rewrite" in crew.notices[0]


def test_a_spec_problem_goes_to_the_user_at_no_cost(repo):
    crew = Crew(repo, independent(2))
    crew.workers["T1"] = crew.says("spec-problem")
    for _ in range(3):
        crew.answer(crew.go(), "retry", "spec")
    crew.answer(crew.go(), "skip")
    crew.finish(ending="halted")
    assert crew.ticked() == ["T2"]


def test_eight_reports_at_once_are_all_kept(repo):
    crew = Crew(repo, independent(8))
    jobs = crew.next()["jobs"]
    repo.write({f"t{number}.txt": "ok" for number in range(1, 9)})
    commands = [["skillgen", "report", "demo", job["id"], "--outcome", "done", "--summary", "s"] for job in jobs]
    processes = [subprocess.Popen(command, cwd=repo.path, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in processes] == [0] * 8
    crew.finish()
    assert len(crew.briefs()) == 0 and len(crew.ticked()) == 8


def test_a_torn_last_journal_line_is_dropped(repo):
    crew = Crew(repo, DIAMOND)
    crew.do(crew.next())
    [journal] = (repo.path / ".git/skillgen").glob("*.jsonl")
    os.truncate(journal, journal.stat().st_size - 20)
    assert [job["tasks"] for job in crew.next()["jobs"]] == [["T2"]]
    crew.finish()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"v": 2, "id": "a", "type": "x"}', "newer skillgen"),
        ("{oops", ":1: this line is damaged"),
        ('{"v": 1, "id": "a", "type": "noted"}', "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_refused(repo, line, cause):
    Crew(repo, DIAMOND, files={f"{CHANGE}/skillgen-record.jsonl": line + "\n"})
    assert cause in repo.refused("next", "demo")
