from collections.abc import Iterator
from pathlib import Path

import click

from skillgen.cli.output import finish, json_option
from skillgen.drivers.actions import Outcome
from skillgen.drivers.chat import next_action
from skillgen.files import quoted
from skillgen.hosts import host_named
from skillgen.repo.change import Change
from skillgen.rules import PHASES

only_option = click.option(
    "--only", multiple=True, metavar="ID", help="Take just this task, group or numbered section, and what it needs."
)


@click.command("next")
@click.argument("name", metavar="CHANGE")
@click.argument("more", nargs=-1, metavar="")
@click.option("--phase", type=click.Choice(PHASES), default="apply", show_default=True)
@only_option
@json_option
def next_command(name: str, more: tuple[str, ...], phase: str, only: tuple[str, ...], as_json: bool) -> None:
    """Do the bookkeeping that is due, and print one action.

    It is safe to repeat, and carries on after a crash.
    """
    tasks = named_tasks(only, more)
    change = Change(name)
    change.flags = [f"--only {quoted(id)}" for id in tasks]
    action = next_action(change, phase, tasks)
    lines = [*action["notices"], *_agents_lines(change, action)]
    finish(as_json, action, lines, action["action"], code=int(action["action"] == "halted"))


def named_tasks(only: tuple[str, ...], more: tuple[str, ...]) -> list[str]:
    """`--only T1 T2` is as good as `--only T1 --only T2`."""
    if more and not only:
        raise click.UsageError(f"Got unexpected extra argument ({more[0]})")
    return [*only, *more]


def _agents_lines(change: Change, action: Outcome) -> Iterator[str]:
    match action["action"]:
        case "dispatch":
            yield from host_named(change.config.host).dispatch_lines([job["call"] for job in action["jobs"]])
            yield f"When all have returned: {change.again(action['phase'])}"
        case "ask":
            language = action["language"]
            how = f", with the question and its options put into {language}" if language else ""
            text, *options = ending_lines(action)
            yield from (f"Ask the user{how}: {text}", *options)
        case _:
            yield from ending_lines(action)


def ending_lines(action: Outcome) -> Iterator[str]:
    match action["action"]:
        case "ask":
            yield action["question"]["text"]
            yield from (f"- {option['label']}: {option['command']}" for option in action["question"]["options"])
        case "work":
            yield action["what"]
            yield f"Then: {action['command']}"
        case "halted":
            yield Path(action["report"]).read_text("utf-8").rstrip()
            yield f"This report is in {action['report']}"
        case _:
            yield action["summary"]
