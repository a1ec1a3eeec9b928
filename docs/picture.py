"""Draws docs/run.svg, the README's picture, from a real run of the demo: `python docs/picture.py`."""

import io
import re
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from skillgen import Progress, demo, run_change
from skillgen.cli.demo import PAUSE
from skillgen.cli.table import render

MESSAGES_SHOWN = 7


def record() -> list[Progress]:
    frames: list[Progress] = []
    with tempfile.TemporaryDirectory() as scratch, demo.inside(demo.make_project(Path(scratch))):
        run_change(demo.CHANGE, command=demo.agent_command(2 * PAUSE), yes=True, on_progress=frames.append)
    return frames


def draw(frames: list[Progress]) -> str:
    """The busiest moment after the failure, under the messages that led up to it."""
    failure = next(number for number, frame in enumerate(frames) if "not done" in frame.message)
    moments = reversed(range(failure, len(frames)))
    moment = max(moments, key=lambda number: len(frames[number].jobs))
    console = Console(file=io.StringIO(), record=True, width=96, force_terminal=True, color_system="truecolor")
    messages = [frame.message for frame in frames[: moment + 1] if frame.message]
    for message in messages[-MESSAGES_SHOWN:]:
        console.print(Text(message))
    console.print(render(demo.CHANGE, frames[moment]))
    picture = console.export_svg(title="skillgen demo (the agent is a script)", unique_id="run")
    picture = picture.replace("font-family: arial;", "font-family: arial, sans-serif;")
    return re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.S)  # A README's picture may load no font.


if __name__ == "__main__":
    Path(__file__).with_name("run.svg").write_text(draw(record()), encoding="utf-8")
