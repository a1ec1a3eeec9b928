"""The live table of `run`, on a terminal."""

from collections.abc import Sequence

from rich.console import Console, ConsoleDimensions, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from skillgen.cli.style import printable
from skillgen.runner.progress import JobProgress, Progress

_STATE_STYLES = {"working": "cyan", "queued": "dim", "checking": "yellow", "in review": "magenta", "held": "blue"}
_BAR_WIDTH = 24
_WIDEST = 180  # Beyond this the eye loses its row.
_OTHER_LINES = 6  # The heading, the total, the space around them, and a line for the latest message.


class LiveTable:
    """Messages scroll away above it. It is drawn only when there is news, so it costs nothing in between."""

    def __init__(self, change: str) -> None:
        self._change = change
        self._live: Live | None = None

    def show(self, progress: Progress) -> None:
        if not self._live:  # One that was used before would rub out what has been printed since.
            self._live = Live(console=Console(), auto_refresh=False, transient=True)
            self._live.start()
        console = self._live.console
        self._live.update(render(self._change, progress, console.size), refresh=not progress.message)
        if progress.message:
            console.print(Text(printable(progress.message)), soft_wrap=True)

    def close(self) -> None:
        """The next `show` opens it again."""
        if self._live:
            self._live.stop()
        self._live = None


def render(change: str, progress: Progress, size: ConsoleDimensions) -> RenderableType:
    overall = _overall(change, progress)
    if not progress.jobs:
        return Group("", overall)
    most = max(1, size.height - _OTHER_LINES)
    at_work_first = sorted(progress.jobs, key=lambda job: job.state != "working")
    shown = [job for job in progress.jobs if job in at_work_first[:most]]
    rest = len(progress.jobs) - len(shown)
    return Group("", _table(shown, size.width), Text(f"and {rest} more" if rest else "", "dim"), overall)


def _table(jobs: Sequence[JobProgress], width: int) -> Table:
    table = Table(
        Column("Job", no_wrap=True, style="dim"),
        Column("Task", no_wrap=True, ratio=5),
        Column("State", no_wrap=True, width=9),
        Column("Time", no_wrap=True, justify="right"),
        Column("Last action", no_wrap=True, ratio=4, style="dim"),
        Column("Cost", no_wrap=True, justify="right"),
        box=None,
        width=min(width, _WIDEST),
        pad_edge=False,
    )
    for job in jobs:
        state = Text(job.state, _STATE_STYLES[job.state])
        table.add_row(job.id, _task(job), state, _time(job.seconds), Text(job.action), _cost(job.usd))
    return table


def _task(job: JobProgress) -> Text:
    ids = "..".join(dict.fromkeys([*job.tasks[:1], *job.tasks[-1:]]))
    if job.role == "worker":
        return Text.assemble((printable(ids), "bold"), " ", printable(job.title))
    return Text(printable(f"{ids} {job.role}".strip()), "bold")


def _overall(change: str, progress: Progress) -> Table:
    line = Table.grid(padding=(0, 2))
    bar = ProgressBar(max(progress.total, 1), progress.done, width=_BAR_WIDTH, complete_style="green")
    count = f"{progress.done} of {progress.total} landed"
    spent = [] if progress.usd is None else [_cost(progress.usd)]
    line.add_row(Text(printable(change), "bold", no_wrap=True), bar, count, _time(progress.seconds), *spent)
    return line


def _time(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}"


def _cost(usd: float | None) -> str:
    return "-" if usd is None else f"${usd:.2f}"
