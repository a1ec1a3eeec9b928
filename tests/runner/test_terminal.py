"""What `run` shows on a terminal."""

import io
import os
import subprocess

import pytest
from agents import Agents
from crew import independent
from rich.cells import cell_len
from rich.console import Console

from skillgen import JobProgress, Progress
from skillgen.cli.table import render


@pytest.mark.parametrize("width", [80, 200])
def test_the_table_fits_and_shows_text_as_text(width):
    title = "[red]Größe[/red] 漢字 \x1b[2J" + "and more " * 30
    job = JobProgress("j12", "worker", ["T1"], title, "working", 75, "[bold]bash pytest " * 20, 1.5)
    judge = JobProgress("j13", "spec-reviewer", ["T2"], title, "working", 3, "read a.py", None)
    console = Console(file=io.StringIO(), width=width)
    console.print(render("demo", Progress("", [job, judge], 3, 7, 130, 2.25), console.size))
    _, _, first, second, _, overall = console.file.getvalue().splitlines()
    assert all(words in first for words in ("j12", "T1 [red]Größe", "working", "1:15", "[bold]bash", "$1.50"))
    assert cell_len(first) <= width and "\x1b" not in first and "T2 spec-reviewer" in second
    assert all(words in overall for words in ("3 of 7", "2:10", "$2.25"))


def test_a_short_terminal_shows_the_jobs_at_work_and_the_total():
    states = ["queued"] * 30 + ["working"]
    jobs = [JobProgress(f"j{number}", "worker", ["T1"], "", state, 1, "", None) for number, state in enumerate(states)]
    console = Console(file=io.StringIO(), width=80, height=12)
    console.print(render("demo", Progress("", jobs, 0, 31, 1, None), console.size))
    lines = console.file.getvalue().splitlines()
    assert len(lines) < 12 and "working" in lines[-3] and lines[-2] == "and 25 more" and "0 of 31" in lines[-1]


@pytest.mark.parametrize(("typed", "code"), [(b"maybe\ngo\n", 0), (b"stop\n", 1), (b"\x04", 3)])
def test_a_question_is_asked_on_a_terminal(repo, typed, code):
    pty = pytest.importorskip("pty")
    agents = Agents(repo, independent(1))
    ours, theirs = pty.openpty()
    command = ["skillgen", "run", "demo", "--command", agents.command]
    run = subprocess.Popen(
        command, cwd=repo.path, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    os.close(theirs)
    os.write(ours, typed)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):  # Reading fails once the run has ended.
        while chunk := terminal.read(4096):
            shown += chunk
    assert run.wait() == code and b"Start on this branch" in shown
    assert (agents.chat.ticked() == ["T1"]) == (b"Last action" in shown) == (code == 0)
