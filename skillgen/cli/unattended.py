import sys
from collections.abc import Mapping
from contextlib import closing
from typing import Any
lazy from importlib.util import find_spec

import click

from skillgen import hosts, vendored
from skillgen.cli.next import ending_lines, named_tasks, only_option
from skillgen.cli.output import finish, json_option
from skillgen.cli.style import printable
lazy from skillgen.cli.table import LiveTable
lazy from skillgen.runner.api import run_change
lazy from skillgen.runner.progress import Progress

EXIT_CODES = {"done": 0, "halted": 1, "ask": 3}


@click.command("run")
@click.argument("name", metavar="CHANGE")
@click.argument("more", nargs=-1, metavar="")
@click.option("--host", type=click.Choice(hosts.NAMES), help="The agent program; by default, the project's.")
@click.option("--command", metavar="CMD", help="Any other agent: a shell command that reads its brief on stdin.")
@click.option("--yes", is_flag=True, help="Agree to the first question, which shows the agent and every command.")
@only_option
@click.option("--budget", type=float, metavar="USD", help="Start no job once this run has spent that much.")
@click.option("--branch", metavar="NAME", help="Land on this branch, and leave the checkout alone.")
@json_option
def run_command(name: str, more: tuple[str, ...], only: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Apply a change unattended, each agent in its own room.

    It exits 0 when it is done, 1 when it has halted, and 3 when it has a question and no terminal to ask on.
    """
    action = watched_run(name, as_json=as_json, only=named_tasks(only, more), **options)
    finish(as_json, action, ending_lines(action), action["action"], code=EXIT_CODES[action["action"]])


def watched_run(name: str, *, as_json: bool, **options: Any) -> dict[str, Any]:
    """`run_change`, with its progress shown and its questions asked."""
    is_terminal = sys.stdout.isatty() and not as_json
    # The vendored helper has no rich, and takes nothing from the Python that it finds itself on.
    has_table = is_terminal and not vendored.pack_folder() and find_spec("rich")
    with closing(LiveTable(name) if has_table else _PlainLines(as_json)) as display:

        def ask(question: Mapping[str, Any]) -> str | None:
            display.close()
            return _prompt(question)

        on_question = ask if is_terminal and sys.stdin.isatty() else None
        return run_change(name, on_progress=display.show, on_question=on_question, **options)


class _PlainLines:
    def __init__(self, as_json: bool) -> None:
        self._stream = sys.stderr if as_json else sys.stdout

    def show(self, progress: Progress) -> None:
        if progress.message:
            print(printable(f"[{progress.done}/{progress.total}] {progress.message}"), file=self._stream)

    def close(self) -> None:
        self._stream.flush()


def _prompt(question: Mapping[str, Any]) -> str | None:
    """Ctrl-C and Ctrl-D leave the question open."""
    options = {option["command"].rpartition(" ")[2]: option["label"] for option in question["options"]}
    print(printable(question["text"]))
    width = max(map(len, options))
    for choice, label in options.items():
        print(printable(f"  {choice:{width}}  {label}"))
    try:
        return str(click.prompt("Your choice", type=click.Choice(list(options), case_sensitive=False)))
    except click.Abort:
        print()
        return None
