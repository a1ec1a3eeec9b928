import click

from skillgen.cli.output import json_option, reply
from skillgen.drivers.reproducing import reproduce
from skillgen.repo.change import Change


@click.command("reproduce")
@click.argument("name", metavar="CHANGE")
@click.argument("task")
@json_option
def reproduce_command(name: str, task: str, as_json: bool) -> None:
    """Run a task's failed check again, on the commit that failed."""
    reply(as_json, *reproduce(Change(name), task))
