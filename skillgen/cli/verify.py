from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from skillgen.cli.output import count, finish, json_option
from skillgen.cli.style import printable
from skillgen.engine.steps import some
from skillgen.reports.verify import CommandResult, Verification, select, verify
lazy from skillgen.reports.description import job_page
lazy from skillgen.reports.summary import summary_of


@click.command("verify")
@click.argument("names", nargs=-1, metavar="[CHANGE]...")
@click.option("--strict", is_flag=True, help="Also fail on open tasks, unchecked ticks and missing verdicts.")
@click.option("--since", metavar="COMMIT", help="Take the changes that differ from this commit's, archived ones too.")
@click.option(
    "--summary",
    "page",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add the result and each change's summary to this file, as Markdown.",
)
@json_option
def verify_command(names: tuple[str, ...], strict: bool, since: str | None, page: Path | None, as_json: bool) -> None:
    """Run each ticked task's command and the checks, as for CI.

    They run in the checkout as it stands, without asking. By default it takes every active change.
    """
    changes = select(names, since)
    summaries = [summary_of(change) for change in changes] if page else []
    result = verify(changes, strict=strict) if as_json else verify(changes, strict=strict, watch=_show)
    if page:
        with page.open("a", encoding="utf-8") as file:
            file.write(job_page(result, summaries))
    problems = [f"✗ {problem.change}: {problem.text}" for problem in result.problems]
    finish(as_json, asdict(result), problems, _tally(result), code=int(not result.ok))


def _show(result: CommandResult) -> None:
    print("\n".join(map(printable, _lines(result))))


def _lines(result: CommandResult) -> Iterator[str]:
    owners = some([*result.tasks, *(["check"] if result.is_check else [])])
    if not result.exit:
        yield f"✓ {result.command} ({owners})"
        return
    ending = "ran out of time" if result.timed_out else f"exited with {result.exit}"
    yield f"✗ {result.command} ({owners}) {ending}{', and is only advisory' if result.is_advisory else ''}"
    yield from (f"  | {line}" for line in result.output.splitlines())


def _tally(result: Verification) -> str:
    passed = sum(not each.exit for each in result.commands)
    commands = f"{passed} of {count(len(result.commands), 'command')} passed"
    problems = f", {count(len(result.problems), 'other problem')}" if result.problems else ""
    return f"{'ok' if result.ok else 'failed'}, {commands}{problems}, in {some(result.changes) or 'no change'}"
