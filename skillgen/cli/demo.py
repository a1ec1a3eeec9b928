import sys
from pathlib import Path

import click

from skillgen.cli.next import ending_lines
from skillgen.cli.output import finish
from skillgen.cli.unattended import EXIT_CODES, watched_run
from skillgen.files import quoted
lazy from skillgen import demo

INTRODUCTION = """\
A demo of `skillgen run`: four planned tasks for a small word counter.
The agent is a SCRIPT, not a model. It copies prepared files, one with a bug,
and its reviews pass anything. The scheduling, checks and commits are real.
"""
PAUSE = 0.7  # Seconds for each of the script's actions, if someone is watching.


@click.command("demo")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def demo_command(folder: Path | None) -> None:
    """Watch a small change being applied by a scripted agent. It needs no model.

    The example project is made in FOLDER, or else in a temporary folder, and stays there.
    """
    project = demo.make_project(folder)
    print(INTRODUCTION)
    agent = demo.agent_command(PAUSE if sys.stdout.isatty() else 0)
    with demo.inside(project):
        action = watched_run(demo.CHANGE, as_json=False, command=agent, yes=True)
    lines = [*ending_lines(action), "", f"To look around: cd {quoted(str(folder or project))} && git log --stat"]
    finish(False, action, lines, action["action"], code=EXIT_CODES[action["action"]])
