from collections.abc import Iterator, Mapping
from dataclasses import asdict

import click

from skillgen.cli.output import count, duration, finish, json_option
from skillgen.cli.style import Style, columns, terminal_style
from skillgen.reports.cost import Cost, Figures, change_cost

_HEADINGS = ("jobs", "time", "input", "output", "cache read", "cache write", "USD")
_UNKNOWN = "-"


@click.command("cost")
@click.argument("name", metavar="[CHANGE]", required=False)
@json_option
def cost_command(name: str | None, as_json: bool) -> None:
    """Show the time, tokens and dollars spent, by role and by task."""
    cost = change_cost(name)
    price = "price unknown" if cost.total.usd is None else f"${_dollars(cost.total.usd)}"
    status = f"{count(cost.total.jobs, 'job')}, {price}" if cost.total.jobs else "no jobs"
    finish(as_json, asdict(cost), _lines(cost, terminal_style(), by_task=bool(name)), status)


def _lines(cost: Cost, style: Style, *, by_task: bool) -> Iterator[str]:
    if cost.total.jobs:
        parts = {"task": cost.tasks} if by_task else {"change": cost.changes}
        yield from _tables({**parts, "role": {**cost.roles, "total": cost.total}}, style)
    yield from (style.line(("warning", note)) for note in cost.notes)


def _tables(tables: Mapping[str, Mapping[str, Figures]], style: Style) -> Iterator[str]:
    """They share their columns' widths."""
    cells = [
        [(heading, *_HEADINGS), *((name, *_cells(figures)) for name, figures in rows.items())]
        for heading, rows in tables.items()
        if rows
    ]
    every_row = [row for table in cells for row in table]
    widths = [max(map(columns, column)) for column in zip(*every_row, strict=True)]
    for table in cells:
        for number, (name, *figures) in enumerate(table):
            aligned = "".join(figure.rjust(width + 2) for figure, width in zip(figures, widths[1:], strict=True))
            yield style.line(("plain" if number else "heading", name + " " * (widths[0] - columns(name)) + aligned))
        yield ""


def _cells(figures: Figures) -> Iterator[str]:
    yield str(figures.jobs)
    yield _UNKNOWN if figures.seconds is None else duration(figures.seconds)
    for tokens in (figures.input, figures.output, figures.cache_read, figures.cache_write):
        yield _UNKNOWN if tokens is None else f"{tokens:,}"
    yield _UNKNOWN if figures.usd is None else _dollars(figures.usd)


def _dollars(usd: float) -> str:
    return f"{usd:,.2f}" if usd >= 1 else f"{usd:.4f}"
