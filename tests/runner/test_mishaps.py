"""Agents that misbehave, hosts that fail, and runs that are stopped."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest
from agents import WRITE, Agents
from crew import independent

import skillgen
from skillgen.hosts import command, events
from skillgen.runner import api

TWO = "tiers: {trivial: 0}\n"


@pytest.mark.parametrize(
    "mishap",
    [
        "head -c 300M /dev/zero; yes $'\\e]0;title\\a\\e[2J' | head -c 100M; echo wrong > $FILE",
        f"{WRITE}; truncate -s 2G huge.bin",
        "rm -rf .git; echo wrong > $FILE",
        'rm -rf "$(dirname "$PWD")"; exit',
        "echo '{\"outcome\": [1]}' > $SKILLGEN_MAILBOX/report.json; exit",
        "mkfifo $SKILLGEN_MAILBOX/report.json; exit",
        "git clean -qffdx; git init -q inner; mkfifo pipe; ln -s /nowhere link; outcome=blocked",
        "outcome=pass",
    ],
    ids=["floods", "huge file", "no .git", "no room", "rubbish", "pipe", "odd files", "wrong outcome"],
)
def test_a_misbehaving_agent_costs_only_its_own_attempt(repo, mishap):
    agents = Agents(repo, independent(2), TWO)
    agents.worker = f"if test $SKILLGEN_JOB = j1; then {mishap}; else {WRITE}; fi"
    agents.run()
    assert agents.chat.tasks("attempts") == {"T1": 2, "T2": 1} and repo.read("README.md") and not repo.dirt()
    log = (repo.path / ".skillgen/demo/j1.log").read_bytes()
    assert b"\x1b" not in log and len(log) < 5_000_000 and "huge.bin" not in repo.git("ls-files")


def test_an_agent_that_forgets_its_report_is_started_once_more_on_its_work(repo):
    agents = Agents(repo, independent(1), "caps: {attempts: 1}\n")
    agents.worker = f"if first_time; then {WRITE}; exit; fi"
    agents.run()
    assert agents.starts() == ["T1", "T1"] and "without a report" in agents.brief("j1")


def test_a_key_in_the_environment_reaches_no_log_and_no_commit(repo, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "plain-made-up-words")
    agents = Agents(repo, independent(1), "checks: [env]\n")
    agents.worker = f'{WRITE}; env; more=(--finding "P2: $SOME_API_KEY is weak" --departure "$SOME_API_KEY")'
    action = agents.run()
    written = [
        path for folder in (".skillgen", ".git/skillgen") for path in (repo.path / folder).rglob("*") if path.is_file()
    ]
    assert not [path for path in written if b"made-up" in path.read_bytes()]
    assert "made-up" not in repo.git("log", "-p") + agents.said + str(action) and "is weak" in action["summary"]


def is_alive(pid_file):
    for _ in range(100):
        status = Path(f"/proc/{pid_file.read_text().strip()}/stat")
        if not status.exists() or " Z " in status.read_text():
            return False
        time.sleep(0.05)
    return True


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_agent_and_no_check_running(repo, number):
    pause = "setsid sleep 300 & echo $! > {0}.new; mv {0}.new {0}; wait"
    log = repo.path.parent / "agents"
    check = f"if test -e t2.txt -a ! -e {log}/check; then {pause.format(f'{log}/check')}; fi"
    agents = Agents(repo, independent(2), f"{TWO}checks: ['{check}']\n", confirm="never")
    agents.worker = f"if test $TASK = T1; then echo half > $FILE; {pause.format('$LOG/agent')}; fi; {WRITE}"
    run = agents.start()
    pids = [agents.wait_for("agent"), agents.wait_for("check")]
    assert "is at work" in repo.refused("next", "demo")
    os.killpg(run.pid, number)
    assert "Traceback" not in run.communicate()[0] and not any(map(is_alive, pids))

    agents.chat.workers["T1"] = agents.chat.runs("echo ok >> t1.txt")
    agents.chat.finish()
    assert repo.read("t1.txt") == ("ok\n" if number == signal.SIGKILL else "half\nok\n")
    assert agents.chat.tasks("attempts") == {"T1": 1, "T2": 1} and not repo.json("debt")["debt"]


class Paying(command.Command):
    """A host whose agents print lines such as `usd 0.4` or `status 429`."""

    reports_cost = True

    def reader(self):
        return PayingReader()


class PayingReader(events.Reader):
    def read_text(self, line):
        kind, _, value = line.partition(" ")
        if kind == "usd":
            self.usage += events.Usage(input=10, usd=float(value))
            yield self.usage
        elif kind == "status":
            yield events.failure_of(int(value), f"the provider said {value}")

    def close(self, code):
        return None


@pytest.fixture
def paying(monkeypatch):
    monkeypatch.setattr(api, "Command", Paying)


def test_a_budget_stops_new_jobs_and_lands_what_was_paid_for(repo, paying):
    agents = Agents(repo, independent(3))
    agents.worker = f"echo usd 0.6; {WRITE}"
    assert "$1.20" in agents.run("--budget", "1", ending="halted")["reason"]
    assert agents.chat.ticked() == agents.starts() == ["T1", "T2"]
    assert skillgen.change_cost(repo.path / "openspec/changes/demo").total.usd == pytest.approx(1.2)


@pytest.mark.parametrize(("status", "starts"), [(401, 1), (429, 6)])
def test_a_failing_host_halts_the_run_and_costs_no_attempt(repo, paying, status, starts):
    agents = Agents(repo, independent(1), "caps: {job_seconds: 6, attempts: 1}\n")
    agents.worker = f"echo status {status}; exit 1"
    assert f"said {status}" in agents.run(ending="halted")["reason"] and len(agents.starts()) == starts
    agents.worker = WRITE
    agents.run()


def test_a_rate_limit_is_waited_out_with_fewer_slots(repo, paying):
    agents = Agents(repo, independent(4), "max_parallel: 4\ncaps: {job_seconds: 60, attempts: 1}\n")
    agents.worker = f"if test $TASK = T1 && first_time; then echo status 429; exit 1; fi; {WRITE}"
    agents.run()
    assert "with 2 at a time" in agents.said and len(agents.chat.ticked()) == 4


def test_a_key_in_the_work_sends_it_back_and_reaches_no_object(repo, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "plain-made-up-words")
    monkeypatch.setenv("TEST_TOKEN", "the-one-that-tests-use")
    agents = Agents(repo, independent(1), files={"fixture.txt": "the-one-that-tests-use\n"})
    agents.worker = "if first_time; then echo ok $TEST_TOKEN > $FILE; echo key $SOME_API_KEY > app.py; fi"
    agents.run()
    assert "app.py held the value of SOME_API_KEY" in agents.brief("j2") and repo.read("app.py") == "key [masked]\n"
    assert "tests-use" in repo.read("t1.txt")
    assert "made-up" not in repo.sh("git cat-file --batch-all-objects --batch | strings").out


def test_an_agent_that_hangs_after_its_report_is_ended_and_its_work_lands(repo, monkeypatch):
    monkeypatch.setattr("skillgen.runner.agent._FAREWELL_SECONDS", 0)
    agents = Agents(repo, independent(1))
    report = "skillgen report demo j1 --outcome done --summary $'\\xff\\e[2J' --finding $'P2: \\xff'"
    agents.worker = f"{WRITE}; {report}; until_there never"
    agents.run()
    assert agents.starts() == ["T1"]


def test_ctrl_c_again_and_again_still_keeps_the_work(repo):
    agents = Agents(repo, independent(2), TWO)
    agents.worker = "trap '' INT; echo half > $FILE; touch $LOG/$TASK.half; until_there never"
    run = agents.start()
    agents.wait_for("T1.half"), agents.wait_for("T2.half")
    while run.poll() is None:
        os.killpg(run.pid, signal.SIGINT)
        time.sleep(0.005)
    assert "Traceback" not in run.communicate()[0]
    agents.worker = "echo ok >> $FILE"
    agents.run()
    assert repo.read("t1.txt") == repo.read("t2.txt") == "half\nok\n"
    assert agents.chat.tasks("attempts") == {"T1": 1, "T2": 1}


@pytest.mark.parametrize(("redirection", "ticked"), [(">&- <&-", ["T1"]), ("| true", [])])
def test_a_closed_output_gives_no_traceback(repo, redirection, ticked):
    agents = Agents(repo, independent(1))
    assert not repo.sh(f"skillgen run demo --yes --command '{agents.command}' {redirection}").err
    assert agents.chat.ticked() == ticked
