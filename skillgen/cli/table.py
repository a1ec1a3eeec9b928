"""The live table of `run`, on a terminal."""

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from skillgen.cli.style import printable
from skillgen.runner.progress import JobProgress, Progress

_STATE_STYLES = {"working": "cyan", "queued": "dim", "checking": "yellow", "in review": "magenta", "held": "blue"}
_BAR_WIDTH = 24


class LiveTable:
    """Messages scroll away above it. It is drawn only when there is news, so it costs nothing in between."""

    def __init__(self, change: str, console: Console | None = None) -> None:
        self._change = change
        self._live = Live(console=console or Console(), auto_refresh=False, transient=True)

    def show(self, progress: Progress) -> None:
        self._live.start()
        self._live.update(render(self._change, progress), refresh=not progress.message)
        if progress.message:
            self._live.console.print(Text(printable(progress.message)), soft_wrap=True)

    def close(self) -> None:
        """The next `show` opens it again."""
        self._live.stop()


def render(change: str, progress: Progress) -> RenderableType:
    table = Table(
        Column("Job", no_wrap=True, style="dim"),
        Column("Task", no_wrap=True, ratio=1),
        Column("State", no_wrap=True, width=9),
        Column("Time", no_wrap=True, justify="right"),
        Column("Last action", no_wrap=True, ratio=1, style="dim"),
        Column("Cost", no_wrap=True, justify="right"),
        box=None,
        expand=True,
        pad_edge=False,
    )
    for job in progress.jobs:
        state = Text(job.state, _STATE_STYLES[job.state])
        table.add_row(job.id, _task(job), state, _time(job.seconds), Text(job.action), _cost(job.usd))
    overall = _overall(change, progress)
    return Group("", table, "", overall) if progress.jobs else Group("", overall)


def _task(job: JobProgress) -> Text:
    role = [] if job.role == "worker" else [job.role]
    ids = "..".join(dict.fromkeys([*job.tasks[:1], *job.tasks[-1:]]))
    return Text.assemble((printable(" ".join([ids, *role]).strip()), "bold"), " ", "" if role else printable(job.title))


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
