from dataclasses import asdict

import click

from skillgen.cli.output import finish, json_option
from skillgen.reports.summary import summarize_change


@click.command("summary")
@click.argument("name", metavar="CHANGE")
@json_option
def summary_command(name: str, as_json: bool) -> None:
    """Print a pull request's description, in Markdown."""
    summary = summarize_change(name)
    if as_json:
        finish(as_json, asdict(summary) | {"markdown": summary.markdown}, [], "ok")
    print(summary.markdown, end="")
