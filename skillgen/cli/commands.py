"""The list of commands, each loaded only when it is used, and the help that is made from it."""

from importlib import import_module
from typing import NamedTuple

import click

from skillgen.errors import nearest


class Entry(NamedTuple):
    """A command NAME is the function `NAME_command` in `module`, under skillgen/cli/."""

    module: str
    example: str  # What follows the command's name.


FOR_PEOPLE = {
    "demo": Entry("demo", ""),
    "init": Entry("build", ""),
    "build": Entry("build", "--vendor"),
    "doctor": Entry("doctor", ""),
    "waves": Entry("waves", "add-login --format mermaid"),
    "lint": Entry("lint", "add-login --fix"),
    "run": Entry("unattended", "add-login --budget 5"),
    "status": Entry("status", "add-login"),
    "cost": Entry("cost", "add-login"),
    "summary": Entry("summary", "add-login"),
    "verify": Entry("verify", "--strict"),
    "reproduce": Entry("reproduce", "add-login T3"),
    "note": Entry("tell", 'add-login "Lock an account after five tries"'),
    "rollback": Entry("close", "add-login --to 2"),
    "debt": Entry("debt", "--json"),
    "archive": Entry("close", "add-login"),
    "abandon": Entry("close", "add-login"),
    "clean": Entry("clean", ""),
}
FOR_AGENTS = {
    "next": Entry("next", "add-login"),
    "answer": Entry("tell", "add-login q1 go"),
    "claim": Entry("tell", "add-login j1 src/login.py"),
    "report": Entry("tell", 'add-login j1 --outcome done --summary "Added the form"'),
}
_ENTRIES = FOR_PEOPLE | FOR_AGENTS


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_ENTRIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _ENTRIES:
            return _load(cmd_name)
        if ctx.resilient_parsing:  # The shell is completing a word.
            return None
        raise click.UsageError(f"no command is named {cmd_name}{nearest(cmd_name, _ENTRIES)}", ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _ENTRIES))
        for heading, names in (("Commands for people", FOR_PEOPLE), ("Commands for agents", FOR_AGENTS)):
            with formatter.section(heading):
                for name in names:
                    formatter.write(f"  {name:{width}}  {_load(name).get_short_help_str(limit=100)}\n")
                    formatter.write(f"  {'':{width}}    {_example(name)}\n")


def _load(name: str) -> click.Command:
    module = import_module(f"skillgen.cli.{_ENTRIES[name].module}")
    command: click.Command = getattr(module, f"{name}_command")
    command.epilog = f"\b\nExample:\n  {_example(name)}"  # Click wraps no paragraph that starts with \b.
    return command


def _example(name: str) -> str:
    return f"skillgen {name} {_ENTRIES[name].example}".rstrip()
