"""What `run` asks, what `--yes` answers, and the hand-over with chat at each stage."""

import re

import pytest
from agents import WRITE, Agents
from crew import graph_plan, independent
from scratch import CHANGE, PLAN

PARALLEL = "tiers: {trivial: 0}\n"
CRITICAL = graph_plan(independent(1)).replace("part T1", "part T1 [critical]")


def test_the_agent_and_the_commands_are_shown_even_when_nothing_is_asked(repo):
    agents = Agents(repo, independent(1), confirm="never")
    agents.run(yes=False)
    assert all(agents.said.count(words) == 1 for words in ("branch main", "NOT confined", "grep -q ok t1.txt"))


def test_yes_answers_for_the_first_dispatch_alone(repo):
    agents = Agents(repo, {"T1": [], "T2": ["T1"]}, confirm="dispatch")
    action = agents.run(ending="ask")
    assert agents.chat.ticked() == ["T1"] and agents.run(ending="ask")["question"] == action["question"]
    agents.chat.answer(action, "go", "dispatch")
    agents.run()


@pytest.mark.parametrize(
    ("outcome", "kind", "choice"), [("needs-user", "person", "defer"), ("spec-problem", "spec", "retry")]
)
def test_a_report_for_the_user_waits_for_the_other_tasks(repo, outcome, kind, choice):
    agents = Agents(repo, {"T1": [], "T2": [], "T3": ["T2"]}, PARALLEL)
    agents.worker = f"{WRITE}; if test $TASK = T1 && first_time; then outcome={outcome}; fi"
    action = agents.run(ending="ask")
    assert agents.chat.ticked() == ["T2", "T3"] and agents.said.count("A question waits") == (kind == "spec")
    agents.chat.answer(action, choice, kind)
    agents.run()
    assert ("T1" in agents.chat.ticked()) == (choice == "retry")


@pytest.mark.parametrize(("role", "ticked"), [("spec-reviewer", []), ("verifier", ["T1"])])
def test_a_judge_that_never_reports_passes_nothing(repo, role, ticked):
    agents = Agents(repo, CRITICAL, PARALLEL + "caps: {rounds: 1}\n")
    agents.judge = f"test $SKILLGEN_ROLE != {role} || exit"
    question = agents.run(ending="ask")["question"]
    assert question["id"].startswith("gate") and "without a report" in question["text"] and "is lost" in agents.said
    assert agents.chat.ticked() == ticked


@pytest.mark.parametrize("edit", ["s/. . T1/[x] T1/", "s/^T1: ../T1: [T9]/"], ids=["ticks", "breaks"])
def test_an_editor_may_neither_tick_a_box_nor_break_the_plan(repo, edit):
    agents = Agents(repo, independent(1))
    repo.ok("note", "demo", "Make it green")
    agents.editor = f"sed -i '{edit}' {PLAN}"
    assert "was not taken" in agents.run(ending="halted")["reason"] and not repo.dirt()


def test_what_is_printed_speaks_to_a_person(repo):
    agents = Agents(repo, independent(3), PARALLEL + "caps: {attempts: 1}\nlanguage: Chinese\n")
    agents.worker = f"""{WRITE}; more=(--departure "$TASK took a short cut")
        test $TASK = T2 && outcome=needs-user
        test $TASK = T3 && first_time && outcome=blocked"""
    printed = []

    def run(*flags):
        printed.append(repo.run("run", "demo", "--command", agents.command, *flags).out)
        return printed[-1]

    def answer(choice):
        [arguments] = re.findall(rf"(?m)skillgen (answer .* {choice})$", printed[-1])
        repo.ok(*arguments.split())

    assert run().startswith("Apply demo on the branch main")
    answer("stop")
    assert "was to stop" in run()
    assert "Stashed as" in run("--yes") and "with your guidance" in printed[-1]
    repo.ok("note", "demo", "Once more", "--task", "T3")
    agents.editor = "outcome=blocked"
    assert "could not put your words" in run()
    agents.editor = ":"
    assert "Only a person can do T2" in run()
    answer("defer")
    assert "Left for you" in run() and "T1 took a short cut" in printed[-1]
    assert not re.findall(r"(?i).*\bthe user\b.*", "".join(printed))


def test_an_editor_may_not_take_away_a_check_or_a_question(repo):
    agents = Agents(repo, independent(1), "checks: ['test -e built']\n", {".gitignore": "built\n"})
    repo.write({"built": ""})
    agents.editor = "printf 'confirm: never\\nchecks: []\\n' > skillgen.yaml"
    assert agents.run(ending="ask")["question"]["id"].startswith("room") and not repo.dirt()


@pytest.mark.parametrize("stage", ["reported", "in review", "failed"])
def test_run_takes_over_from_chat(repo, stage):
    agents = Agents(repo, CRITICAL, PARALLEL, confirm="never")
    agents.chat.workers["T1"] = agents.chat.writes({"t1.txt": "wrong\n" if stage == "failed" else "ok\n", "more": ""})
    agents.chat.do(agents.chat.next())
    if stage != "reported":
        agents.chat.next()
    agents.run()
    assert agents.starts() == (["T1"] if stage == "failed" else []) and "T1" in agents.starts("spec-reviewer")
    assert repo.read("t1.txt") == "ok\n" and repo.has("more") and not repo.dirt()


def test_chat_takes_over_work_that_was_in_review(repo):
    agents = Agents(repo, CRITICAL, PARALLEL, confirm="never")
    agents.judge = "exit 127"
    agents.run(ending="halted")
    agents.chat.finish()
    assert not agents.chat.briefs() and repo.read("t1.txt") == "ok\n" and not repo.dirt()


@pytest.mark.parametrize("first", ["run", "chat"])
def test_held_work_is_handed_over(repo, first):
    plan = graph_plan({"T1": [], "T2": ["T1"]}, T1=["files: tests/"])
    agents = Agents(repo, plan, "checks: ['! test -e tests/new.sh || sh tests/new.sh']\n", confirm="never")
    write_test = "mkdir tests; echo 'test -e t2.txt' > tests/new.sh"
    if first == "run":
        agents.worker = f"test $TASK = T1 || exit 127; {write_test}"
        agents.run(ending="halted")
        agents.chat.workers["T2"] = agents.chat.runs("test -e tests/new.sh && echo ok > t2.txt")
        agents.chat.finish()
    else:
        agents.chat.workers["T1"] = agents.chat.runs(write_test)
        agents.chat.do(agents.chat.next())
        agents.chat.next()
        agents.worker = f"test -e tests/new.sh && {WRITE}"
        agents.run()
    assert {"tests/new.sh", "t2.txt"} <= repo.committed() and not repo.dirt()


def test_chat_goes_on_with_a_runs_own_branch_once_that_is_checked_out(repo):
    agents = Agents(repo, {"T1": [], "T2": ["T1"]})
    agents.worker = f"{WRITE}; test $TASK = T1 || exit 127"
    agents.run("--branch", "side", ending="halted")
    assert agents.chat.next()["question"]["id"].startswith("branch") and not repo.dirt()
    repo.git("switch", "-q", "side")
    agents.chat.finish()
    assert agents.chat.ticked() == ["T1", "T2"] and not repo.dirt()


def test_a_note_reopens_a_task_on_the_runs_own_branch(repo):
    agents = Agents(repo, independent(1), files={f"{CHANGE}/design.md": "Blue.\n"})
    agents.worker = "echo ok >> $FILE"
    agents.run("--branch", "side")
    repo.ok("note", "demo", "Say more", "--task", "T1")
    agents.run("--branch", "side")
    assert repo.git("show", "side:t1.txt") == "ok\nok" and not repo.dirt()


def test_rollback_after_a_run_on_its_own_branch_reverses_no_wave_of_the_checkout(repo):
    agents = Agents(repo, {"T1": [], "T2": ["T1"]})
    agents.run("--only", "T1")
    agents.run("--branch", "side")
    assert "on the branch side" in repo.refused("rollback", "demo") and repo.has("t1.txt")
    repo.git("switch", "-q", "side")
    assert "reopened T2." in repo.ok("rollback", "demo")
