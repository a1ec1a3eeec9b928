"""`waves` and `lint` on a terminal, and in a pipe."""

import os
import subprocess

import pytest
from scratch import PLAN

from skillgen.cli.style import columns

pty = pytest.importorskip("pty")
TITLE = "宽字 and \x1b[31m narrow " * 12


def on_terminal(repo, *arguments, **variables):
    leader, follower = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "50", "NO_COLOR": ""} | variables
    subprocess.run(["skillgen", *arguments], cwd=repo.path, stdout=follower, env=environment, check=False)
    text = os.read(leader, 65536).decode()
    os.close(leader)
    os.close(follower)
    return text


def test_a_title_is_fitted_to_a_terminal_and_whole_in_a_pipe(repo):
    repo.write({PLAN: f"- [ ] T1 {TITLE}\n"})
    line = on_terminal(repo, "waves", "demo", NO_COLOR="1").splitlines()[1]
    assert line.endswith("…") and 47 < columns(line) <= 50 and "\x1b" not in line
    assert TITLE.replace("\x1b", "?").strip() in repo.ok("waves", "demo")


def test_colour_is_only_for_a_terminal_and_never_from_the_plan(repo):
    repo.write({PLAN: f"- [ ] T1 {TITLE}(depends: all)\n"})
    text = on_terminal(repo, "waves", "demo")
    assert "\x1b[1mWave 1\x1b[0m" in text and "\x1b[31m" not in text
    assert "\x1b[33mW002\x1b[0m" in on_terminal(repo, "lint")
    assert "\x1b" not in repo.ok("lint")


def test_status_is_coloured_and_fitted_likewise(repo):
    repo.write({PLAN: f"- [ ] T1 {TITLE}\n"})
    line = on_terminal(repo, "status", "demo", NO_COLOR="1").splitlines()[3]
    assert line.endswith("…") and 47 < columns(line) <= 50
    text = on_terminal(repo, "status", "demo")
    assert "\x1b[1mTo come\x1b[0m" in text and "\x1b[31m" not in text
    assert TITLE.replace("\x1b", "?").strip() in repo.ok("status", "demo")
