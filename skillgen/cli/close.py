"""The commands that take waves back or close a change."""

import os
from pathlib import Path

import click

from skillgen.cli.output import json_option, reply
from skillgen.drivers.abandon import abandon_change
from skillgen.drivers.archive import archive
from skillgen.drivers.rollback import rollback
from skillgen.repo.change import Change


@click.command("rollback")
@click.argument("name", metavar="CHANGE")
@click.option("--to", "keep", type=click.IntRange(0), metavar="N", help="The last wave to keep; 0 keeps none.")
@json_option
def rollback_command(name: str, keep: int | None, as_json: bool) -> None:
    """Reverse the last wave, or all after --to, by a new commit.

    An open wave counts as the last: its work is set aside.
    """
    reply(as_json, rollback(Change(name), keep))


@click.command("archive")
@click.argument("name", metavar="CHANGE")
@click.option("--override", metavar="REASON", help="Archive in spite of a refusal. The user's reason is recorded.")
@json_option
def archive_command(name: str, override: str | None, as_json: bool) -> None:
    """Have OpenSpec merge a finished change's specs, and commit."""
    change = Change(name)
    _step_out_of(change)
    reply(as_json, archive(change, override))


@click.command("abandon")
@click.argument("name", metavar="CHANGE")
@json_option
def abandon_command(name: str, as_json: bool) -> None:
    """Give a change up, and remove its folder by a commit.

    Open work and uncommitted documents go to a stash. Code that has landed stays.
    """
    change = Change(name)
    reply(as_json, abandon_change(str(change.plan_file) if _step_out_of(change) else name))


def _step_out_of(change: Change) -> bool:
    """The change's folder is about to go, and nothing can be named relative to a folder that is gone."""
    is_inside = Path.cwd() != change.root and Path.cwd().is_relative_to(change.folder)
    if is_inside:
        os.chdir(change.root)
    return is_inside
