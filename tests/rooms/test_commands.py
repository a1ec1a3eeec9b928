import os
import signal
import subprocess
import sys
import time

import pytest

from skillgen.errors import SkillgenError
from skillgen.repo import shell
from skillgen.repo.lock import is_locked, locked
from skillgen.repo.processes import ProcessTree
from skillgen.repo.shell import Exit, environment, run_command, tail

# A process in a session of its own, as agent hosts start them. It holds a lock for as long as it lives.
DAEMON = "import fcntl, os, time; os.setsid(); f = open('alive', 'w'); fcntl.flock(f, fcntl.LOCK_EX); open('started', 'w'); time.sleep(60)"
START_DAEMON = f'("{sys.executable}" -Sc "{DAEMON}" &); until test -f started; do sleep 0.02; done'


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_output_is_added_to_the_log(tmp_path):
    assert run_command("echo one; echo two >&2; exit 3", tmp_path, tmp_path / "log", 60) == Exit(3, False)
    assert run_command(["echo", "$three"], tmp_path, tmp_path / "log", 60).ok
    assert tail(tmp_path / "log") == "one\ntwo\n$three"


def test_a_missing_program_fails_as_in_a_shell(tmp_path):
    assert run_command(["no-such-program"], tmp_path, tmp_path / "log", 60).code == 127
    assert "no-such-program" in tail(tmp_path / "log")


def test_a_flood_of_output_keeps_its_start_and_its_end(tmp_path):
    assert run_command("echo first; head -c 9000000 /dev/zero; echo last", tmp_path, tmp_path / "log", 60).ok
    kept = (tmp_path / "log").read_bytes()
    assert kept.startswith(b"first\n") and kept.endswith(b"last\n") and b"bytes left out" in kept
    assert len(kept) < 2 * shell.KEPT_BYTES + 100


def test_a_long_command_shows_progress_and_is_ended_in_time(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(shell, "_FIRST_PROGRESS_SECONDS", 0.05)
    outcome = run_command("sleep 60", tmp_path, tmp_path / "log", 0.2)
    assert outcome.timed_out and not outcome.ok and "sleep 60" in capsys.readouterr().err


def test_nothing_outlives_its_command(tmp_path):
    assert run_command(START_DAEMON, tmp_path, tmp_path / "log", 60).ok
    assert eventually(lambda: not is_locked(tmp_path / "alive"))


def test_what_may_linger_can_still_write(tmp_path):
    command = "(until test -f go; do sleep 0.02; done; echo later) &"
    assert run_command(command, tmp_path, tmp_path / "log", 60, linger=True).ok
    (tmp_path / "go").touch()
    assert eventually(lambda: tail(tmp_path / "log") == "later")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_helper(tmp_path, how):
    program = (
        "import pathlib, signal, sys; from skillgen.repo.shell import run_command;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "run_command(sys.argv[1], pathlib.Path(), pathlib.Path('log'), 60)"
    )
    command = [sys.executable, "-c", program, f"{START_DAEMON}; sleep 60"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL, start_new_session=True) as helper:
        assert eventually((tmp_path / "started").exists) and is_locked(tmp_path / "alive")
        os.killpg(helper.pid, how)
    assert eventually(lambda: not is_locked(tmp_path / "alive"))


def test_an_agent_reads_its_input_and_ends_on_demand(tmp_path):
    with ProcessTree("wc -c; sleep 60", tmp_path, environment(), input="é" * 100_000) as tree, tree.process.stdout:
        assert tree.process.stdout.readline().strip() == b"200000"
        tree.end()
        assert tree.process.returncode == -signal.SIGKILL


def test_a_hooks_variables_do_not_reach_commands(monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Ada")
    assert "GIT_INDEX_FILE" not in environment() and environment()["GIT_AUTHOR_NAME"] == "Ada"


def test_a_lock_has_one_holder(tmp_path):
    path = tmp_path / "new" / "lock"
    assert not is_locked(path)
    with locked(path):
        assert is_locked(path)
        with pytest.raises(SkillgenError, match="taken"), locked(path, patience=0, busy="taken"):
            pass
    assert not is_locked(path)
