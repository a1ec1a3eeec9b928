"""A run from start to end: scheduling, the queue, reviews, questions and the hand-over with chat."""

import pytest
from agents import WRITE, Agents
from crew import DIAMOND, graph_plan, independent
from scratch import CHANGE, PLAN

import skillgen
from skillgen.engine.events import Assignment, Batched, Dispatched, Job
from skillgen.engine.fold import fold

PARALLEL = "tiers: {trivial: 0}\n"


def test_a_task_starts_while_an_unrelated_one_is_still_at_work(repo):
    agents = Agents(repo, DIAMOND)
    agents.worker = f"test $TASK != T2 || until_there $LOG/T3.started; {WRITE}"
    action = agents.run()
    assert agents.starts() == agents.chat.ticked() == list(DIAMOND) and agents.starts("verifier") == [""]
    assert not repo.dirt() and "VERIFIED" in action["summary"] and "NOT confined" in agents.said


def test_no_more_workers_run_than_there_are_slots_and_the_longest_chain_goes_first(repo):
    agents = Agents(repo, {"T1": [], "T2": [], "T3": ["T2"]}, "max_parallel: 1\n")
    agents.worker = f"mkdir $LOG/slot || exit; echo $TASK >> $LOG/order; {WRITE}; rmdir $LOG/slot"
    agents.run()
    assert (agents.log / "order").read_text().split()[0] == "T2" and agents.starts() == ["T1", "T2", "T3"]


def test_tasks_that_name_one_file_take_turns(repo):
    fields = {id: ["files: list.txt", f"verify: `grep -q {id} list.txt`"] for id in ("T1", "T2")}
    agents = Agents(repo, graph_plan(independent(2), **fields), PARALLEL)
    agents.worker = "echo $TASK >> list.txt"
    agents.run()
    assert repo.read("list.txt") == "T1\nT2\n" and agents.starts() == ["T1", "T2"]


def unnamed(*ids):
    return graph_plan({id: [] for id in ids}, **{id: [f"verify: `grep -q {id} list.txt`"] for id in ids})


def test_edits_to_different_lines_are_merged_with_no_retry(repo):
    agents = Agents(repo, unnamed("T1", "T2"), PARALLEL, {"list.txt": "one\n\n\n\ntwo\n"})
    both = "until_there $LOG/T1.started; until_there $LOG/T2.started"
    agents.worker = f'{both}; sed -i "$(test $TASK = T1 && echo 1 || echo 5)s/.*/$TASK/" list.txt'
    agents.run()
    assert repo.read("list.txt") == "T1\n\n\n\nT2\n" and agents.starts() == ["T1", "T2"]


@pytest.mark.parametrize("resolves", [True, False])
def test_a_conflict_goes_back_once_for_free_and_its_marks_never_land(repo, resolves):
    agents = Agents(repo, unnamed("T1", "T2"), PARALLEL + "caps: {attempts: 1}\n", {"list.txt": ""})
    retry = "sed -i '/^[<=>]/d' list.txt" if resolves else ":"
    agents.worker = f"until_there $LOG/T1.started; until_there $LOG/T2.started; if first_time; then echo $TASK >> list.txt; else {retry}; fi"
    agents.run(ending="done" if resolves else "halted")
    assert len(agents.starts()) == 3 and len(agents.chat.ticked()) == 1 + resolves
    assert "<<<" not in repo.git("log", "-p")


def test_a_retry_finds_its_failed_work_uncommitted_on_the_tip(repo):
    agents = Agents(repo, independent(1))
    look = "git status --porcelain > $LOG/status; git rev-parse HEAD > $LOG/head"
    agents.worker = f"if first_time; then echo wrong > $FILE; echo kept > more.txt; else {look}; {WRITE}; fi"
    tip = repo.git("rev-parse", "HEAD")
    agents.run()
    assert (agents.log / "head").read_text().strip() == tip and "t1.txt" in (agents.log / "status").read_text()
    assert repo.read("more.txt") == "kept\n" and "exited with 1" in agents.brief("j2")


def test_other_work_lands_while_a_review_goes_on_and_a_judge_changes_nothing(repo):
    plan = graph_plan({"T1": [], "T2": [], "T3": ["T2"]}).replace("part T1", "part T1 [critical]")
    agents = Agents(repo, plan, PARALLEL)
    agents.worker = f"test $TASK != T2 || until_there $LOG/reviewing; {WRITE}"
    agents.judge = 'touch $LOG/reviewing; test "$TASK" != T1 || until_there $LOG/T3.started; echo no > t1.txt'
    agents.run()
    assert repo.read("t1.txt") == "ok\n" and "T1" in agents.starts("spec-reviewer")
    assert repo.git("log", "--reverse", "--format=%s").index("part T2") < repo.git(
        "log", "--reverse", "--format=%s %b"
    ).index("T1:")


def test_the_suite_runs_once_for_each_landing_though_the_tip_moves_during_reviews(repo, tmp_path):
    agents = Agents(repo, DIAMOND, f"checks: ['echo >> {tmp_path}/runs']\n")
    agents.run()
    landings = len(repo.json("status", "demo")["waves"])
    assert agents.starts("spec-reviewer") and len((tmp_path / "runs").read_text()) == landings + 1


def test_work_that_is_back_from_review_waits_for_the_next_batch():
    unit = Assignment("T1", ["T1"], "", [], open_ended=False)
    working = Dispatched([Job("j1", "worker", ["T1"], unit="T1")], [unit], in_rooms=True)
    review = Dispatched([Job("j2", "spec-reviewer", ["T1"], unit="T1")], in_rooms=True)
    assert fold([working, Batched(["T1", "T2"]), review]).batch == ["T2"]


def test_reviewed_work_that_fails_the_suite_does_not_land(repo):
    plan = graph_plan(independent(1)).replace("part T1", "part T1 [critical]")
    agents = Agents(repo, plan, PARALLEL + "checks: ['! grep -qs bad t1.txt']\n")
    agents.worker = "echo ok bad > $FILE"
    agents.run(ending="halted")
    assert agents.starts() == ["T1", "T1"] and not agents.chat.ticked()


def test_a_failed_review_and_a_failed_closing_gate_each_go_to_a_worker(repo):
    plan = graph_plan(independent(1)).replace("part T1", "part T1 [critical]")
    agents = Agents(repo, plan, PARALLEL)
    agents.worker = "echo ok >> $FILE"
    agents.judge = "if test $SKILLGEN_ROLE != quality-reviewer && first_time; then outcome=fail; more=(--finding 'P1: say more'); fi"
    agents.run()
    assert agents.starts() == ["F1", "T1", "T1"] and repo.read("t1.txt") == "ok\nok\n"


def test_held_tests_are_seen_by_later_workers_and_land_with_their_code(repo):
    plan = graph_plan({"T1": [], "T2": ["T1"]}, T1=["files: tests/"])
    agents = Agents(repo, plan, "checks: ['! test -e tests/new.sh || sh tests/new.sh']\n")
    agents.worker = f"if test $TASK = T1; then mkdir tests; echo 'test -e t2.txt' > tests/new.sh; else test -e tests/new.sh && {WRITE}; fi"
    agents.run()
    assert {"tests/new.sh", "t2.txt"} <= repo.committed("HEAD")


def test_specs_and_settings_that_a_task_does_not_name_are_left_out(repo):
    agents = Agents(repo, independent(1), files={f"{CHANGE}/design.md": "As agreed.\n"})
    agents.worker = f"{WRITE}; echo 'checks: []' > skillgen.yaml; echo no > {CHANGE}/design.md; echo {{}} > opencode.json; echo x > new.txt"
    agents.run()
    assert {path for path in repo.committed() if not path.startswith(CHANGE)} == {"t1.txt", "new.txt"}
    assert repo.read(f"{CHANGE}/design.md") == "As agreed.\n" and "design.md" in repo.ok("status", "demo")


def test_a_question_waits_until_nothing_else_can_run_and_yes_does_not_answer_it(repo):
    agents = Agents(repo, {"T1": [], "T2": [], "T3": ["T2"]}, PARALLEL)
    agents.worker = f"{WRITE}; test $TASK != T1 || echo KEY=made-up > .env"
    action = agents.run(ending="ask")
    assert agents.chat.ticked() == ["T2", "T3"]
    agents.chat.answer(action, "without", "secret")
    agents.run()
    assert (
        agents.starts() == ["T1", "T2", "T3"]
        and "made-up" not in repo.sh("git cat-file --batch-all-objects --batch | strings").out
    )


def test_agreeing_in_chat_is_not_agreeing_to_an_agent(repo):
    agents = Agents(repo, independent(1))
    agents.chat.answer(agents.chat.next(), "go")
    action = agents.run(yes=False, ending="ask")
    assert "agent.sh" in action["question"]["text"] and not agents.starts()
    assert "skillgen run demo --command" in repo.ok("answer", "demo", action["question"]["id"], "go")
    agents.run(yes=False)


def test_an_agent_furnishes_the_room_and_its_new_command_is_asked_about(repo):
    agents = Agents(repo, independent(1), "checks: ['test -e built']\n", {".gitignore": "built\n"})
    repo.write({"built": ""})
    agents.editor = "echo 'setup: touch built' >> skillgen.yaml; echo no > README.md"
    action = agents.run(ending="ask")
    assert "touch built" in action["question"]["text"] and repo.dirt() == [" M skillgen.yaml"]
    agents.chat.answer(action, "go", "commands")
    agents.run()


@pytest.mark.parametrize("flags", [(), ("--branch", "side")])
def test_an_agent_takes_a_note_into_the_documents(repo, flags):
    agents = Agents(repo, independent(1), files={f"{CHANGE}/design.md": "Blue.\n"})
    repo.ok("note", "demo", "Make it green")
    agents.editor = f"echo Green. > {CHANGE}/design.md"
    agents.run(*flags)
    assert "Make it green" in agents.brief("e1") and not repo.dirt()
    assert repo.git("show", f"{'side' if flags else 'HEAD'}:{CHANGE}/design.md") == "Green."


def test_run_takes_over_a_wave_that_chat_left_with_its_half_done_files(repo):
    agents = Agents(repo, independent(1), confirm="never")
    agents.chat.next()
    repo.write({"t1.txt": "half\n"})
    agents.worker = "echo ok >> $FILE"
    agents.run()
    assert repo.read("t1.txt") == "half\nok\n" and not repo.dirt()


@pytest.mark.parametrize("work", ["ok", "wrong"])
def test_chat_goes_on_once_the_user_has_stashed_their_edit_to_files_that_run_took_over(repo, work):
    agents = Agents(repo, independent(1), confirm="never")
    agents.chat.next()
    repo.write({"t1.txt": "half\n"})
    agents.worker = f"echo {work} >> $FILE; echo mine >> {repo.path}/t1.txt"
    question = agents.run(ending="ask")
    repo.git("stash", "--include-untracked")
    agents.chat.answer(question, "retry", "changed")
    agents.chat.workers["T1"] = agents.chat.runs("echo ok >> t1.txt")
    agents.chat.finish()
    assert repo.read("t1.txt").startswith(f"half\n{work}\n") and not repo.dirt()


def test_a_run_waits_while_the_user_merges(repo):
    agents = Agents(repo, independent(1))
    merging = repo.path / ".git/MERGE_HEAD"
    agents.worker = f"{WRITE}; git rev-parse HEAD > {merging}"
    agents.watch({"a merge is in progress": f"test ! -e t1.txt && rm {merging}"})


def test_the_library_reports_progress_and_takes_answers(repo):
    agents, seen = Agents(repo, independent(2)), []
    action = skillgen.run_change(
        repo.path / PLAN, command=agents.command, on_progress=seen.append, on_question=lambda question: "go"
    )
    assert action["action"] == "done" and (seen[-1].done, seen[-1].total, seen[-1].usd) == (2, 2, None)
    assert {job.title for progress in seen for job in progress.jobs} == {"Write part T1", "Write part T2"}


def test_two_changes_run_at_once_on_branches_of_their_own(repo):
    other = {"openspec/changes/other/tasks.md": graph_plan({"T7": []})}
    agents = Agents(repo, independent(1), files=other)
    agents.worker = f"until_there $LOG/T1.started; until_there $LOG/T7.started; {WRITE}"
    repo.write({"t1.txt": "mine\n"})
    first = agents.start("--branch", "one")
    agents.wait_for("T1.started")
    repo.ok("run", "other", "--yes", "--command", f"bash {agents.log}/agent.sh", "--branch", "seven")
    assert first.communicate() and first.returncode == 0
    assert repo.git("show", "one:t1.txt") == repo.git("show", "seven:t7.txt") == "ok"
    assert repo.dirt() == ["?? t1.txt"] and repo.read("t1.txt") == "mine\n" and not repo.has(".skillgen")


@pytest.mark.parametrize(
    ("flags", "config", "words"),
    [
        (["--branch", "main"], "", "leave out --branch"),
        (["--branch", "no good"], "", "cannot name a branch"),
        (["--budget", "5"], "", "reports no cost"),
        (["--budget", "nan"], "", "above 0"),
        (["--host", "codex"], "", "not both"),
        (["--only", "T9"], "", "not in the plan"),
        ([], "isolate: false\n", "only chat"),
    ],
)
def test_what_cannot_work_is_refused_before_any_agent_starts(repo, flags, config, words):
    agents = Agents(repo, independent(1), config)
    assert words in agents.run(*flags, ending="error")["error"] and not agents.starts()


def test_a_branch_of_its_own_refuses_an_uncommitted_plan(repo):
    agents = Agents(repo, independent(1))
    repo.edit(PLAN, "part T1", "all of T1")
    assert "not committed" in agents.run("--branch", "side", ending="error")["error"]
    assert repo.git("branch", "--list", "side") == ""


@pytest.mark.parametrize("verdict", ["pass", "fail"])
def test_work_is_not_charged_while_the_held_tests_that_it_needs_are_reviewed_or_redone(repo, verdict):
    fields = {"T1": ["files: tests/T1"], "T2": ["files: tests/T2"], "T3": ["files: t3.txt", "verify: `sh tests/T2`"]}
    plan = graph_plan({"T1": [], "T2": ["T1"], "T3": ["T2"]}, **fields)
    agents = Agents(repo, plan, f"checks: ['! test -e tests || test -e t3.txt']\ncaps: {{attempts: 1}}\n{PARALLEL}")
    write_test = "mkdir -p tests; echo 'test -e t3.txt' >> tests/$TASK"
    agents.worker = f"if test $TASK = T3; then {WRITE}; else {write_test}; fi"
    agents.judge = f"if test $SKILLGEN_ROLE$TASK = spec-reviewerT2 && first_time; then sleep 2; outcome={verdict}; fi"
    agents.run()
    assert agents.chat.waves() == ["Wave 1 (T1, T2, T3)"] and "exited with" not in agents.said
