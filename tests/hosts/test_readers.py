"""What the readers make of output and history that no sound host would write."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillgen import Config, SkillgenError
from skillgen.hosts import NAMES, host_named
from skillgen.hosts.command import Command
from skillgen.hosts.events import Action, Cause, Usage
from skillgen.hosts.host import Assignment

TYPES = "step_start step_finish text tool_use error system assistant result thread.started item.started turn.completed"
KEYS = "part error message item usage modelUsage session_id sessionID thread_id subtype name data type text tokens"
SCALARS = st.none() | st.floats() | st.text() | st.sampled_from(["init", "api_retry", "APIError", "agent_message"])
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner))


@settings(max_examples=150)
@given(st.sampled_from(TYPES.split()), st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=3))
def test_no_record_makes_a_reader_raise_or_print_a_control_character(kind, record):
    for name in NAMES:
        for event in host_named(name).agent().reader().feed(json.dumps(record | {"type": kind})):
            assert not isinstance(event, Action) or event.text.isprintable()


@pytest.mark.parametrize("name", NAMES)
def test_a_stream_that_cannot_be_read_is_the_hosts_failure_unless_the_runner_ended_it(name):
    reader = host_named(name).agent().reader()
    for line in ('{"type": "new"}', "[" * 100_000, "\x1b[31merror: unknown option '--json'\x1b[0m\n", "\n"):
        assert reader.feed(line) == []
    assert reader.close(None) is None
    assert str(reader.close(2)) == f"{Cause.STREAM}: exit code 2, after error: unknown option '--json'"
    assert reader.usage == Usage()


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_host_is_named_with_its_install_command(name, tmp_path, no_openspec):
    with pytest.raises(SkillgenError, match="is not on PATH; install it: npm install -g"):
        host_named(name).agent().prepare(tmp_path)


def test_a_figure_that_nobody_gave_stays_unknown_in_a_sum():
    assert Usage(1, 2) + Usage(input=3, usd=0.5) + Usage() == Usage(4, 2, None, None, 0.5)


@pytest.mark.parametrize(("command", "cause"), [("cat; exit 1", None), ("no-such-agent", Cause.MISSING)])
def test_a_command_gets_the_brief_and_fails_as_a_host_only_if_it_cannot_start(command, cause, tmp_path):
    agent = Command(command)
    launch = agent.launch(Assignment(Config(), "worker", "j1", *[tmp_path] * 4, {"PATH": "/bin"}), "The brief")
    done = subprocess.run(launch.argv, env=launch.environment, input=launch.stdin, capture_output=True, text=True)
    reader = agent.reader()
    [action] = reader.feed(done.stdout + done.stderr)
    failure = reader.close(done.returncode)
    assert (failure and failure.cause) == cause
    assert ("no-such-agent" if cause else "The brief") in action.text


@pytest.mark.parametrize("name", NAMES)
def test_a_missing_history_is_said_and_not_made(name, tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_DATA_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    with pytest.raises(SkillgenError, match="has no history at"):
        host_named(name).chat_log().usage(tmp_path, {"j1": "Read `j1.md`"})
    assert not list(tmp_path.iterdir())


def test_a_database_of_another_form_is_said_to_be(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / "opencode").mkdir()
    with closing(sqlite3.connect(tmp_path / "opencode/opencode.db")) as database:
        database.execute("create table session (id)")
    with pytest.raises(SkillgenError, match=r"cannot be read \(OperationalError: no such"):
        host_named("opencode").chat_log().usage(tmp_path, {})
