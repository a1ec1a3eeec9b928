"""The commands by which workers, reviewers and the user tell the run something."""

from typing import Any

import click

from skillgen.cli.output import json_option, reply
from skillgen.drivers import inbox
from skillgen.repo.change import Change
from skillgen.rules import JUDGE_OUTCOMES, LOST, WORKER_OUTCOMES
from skillgen.runner.mailbox import Mailbox
lazy from skillgen.drivers import answers

change_argument = click.argument("name", metavar="CHANGE")


@click.command("claim")
@change_argument
@click.argument("job")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@json_option
def claim_command(name: str, job: str, paths: tuple[str, ...], as_json: bool) -> None:
    """Add paths to a running job, or name a task's files.

    JOB is a job id or a task id. Paths are relative to the project.
    """
    if Mailbox.of_this_process(name):
        reply(as_json, "This room is yours alone, so you may change that without a claim.")
    reply(as_json, *inbox.claim(Change(name), job, paths))


@click.command("report")
@change_argument
@click.argument("job")
@click.option("--outcome", required=True, type=click.Choice([*WORKER_OUTCOMES | JUDGE_OUTCOMES, LOST], False))
@click.option("--summary", required=True, help="What later jobs and the user need to know.")
@click.option("--undone", multiple=True, help="Something that is left undone.")
@click.option("--ran", multiple=True, type=(str, int), metavar="COMMAND CODE", help="A command, with its exit code.")
@click.option("--finding", "findings", multiple=True, metavar='"P1: TEXT"', help="P1 blocks; P2 and P3 become debt.")
@click.option("--departure", "departures", multiple=True, help="Where, and why, the work departs from the brief.")
@click.option(
    "--task", "tasks", multiple=True, help="With needs-user: the task that needs a person. The rest are done."
)
@click.option("--not-mine", multiple=True, metavar="PATH", help="A changed path that this job did not change.")
@json_option
def report_command(name: str, job: str, as_json: bool, **details: Any) -> None:
    """Hand over the result of a job. The last six options may be repeated."""
    report, mailbox = inbox.Report(**details), Mailbox.of_this_process(name)
    reply(as_json, mailbox.post(job, report) if mailbox else inbox.report(Change(name), job, report))


@click.command("answer")
@change_argument
@click.argument("question")
@click.argument("choice")
@json_option
def answer_command(name: str, question: str, choice: str, as_json: bool) -> None:
    """Record the user's answer. `next` prints this command for each option."""
    reply(as_json, answers.answer(Change(name), question, choice))


@click.command("note", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@change_argument
@click.argument("text", default="")
@click.option("--task", "tasks", multiple=True, metavar="ID", help="Reopen this task, with fresh attempts.")
@click.option("--taken-in", metavar="NOTE", help="The documents now hold what lasts of this note. `next` prints it.")
@json_option
def note_command(name: str, text: str, tasks: tuple[str, ...], taken_in: str | None, as_json: bool) -> None:
    """Pass on the user's words, for the documents and later briefs."""
    if taken_in is not None:
        if text or tasks:
            raise click.UsageError("--taken-in goes alone; give a new note in a call of its own")
        reply(as_json, answers.take_in(Change(name), taken_in))
    reply(as_json, answers.note(Change(name), text, tasks))
