"""Colour and width on a terminal. In a pipe, text is left plain and whole."""

import os
import sys
from typing import Literal, NamedTuple
lazy import unicodedata

type Look = Literal["plain", "title", "heading", "name", "quiet", "good", "warning", "error"]

_CODES: dict[str, int] = {"heading": 1, "quiet": 2, "error": 31, "good": 32, "warning": 33, "name": 36}
_NARROWEST = 12  # However little room is left, this much of a text is shown.
_CONTROLS = dict.fromkeys([*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0)], "?")


class Line(str):
    """A line whose only control characters are our own colours."""

    __slots__ = ()


class Style(NamedTuple):
    colour: bool = False
    width: int | None = None

    def line(self, *parts: str | tuple[Look, str]) -> Line:
        """The parts in a row. One whose look is "title" is cut if the line would be too wide."""
        pairs = [("plain", part) if isinstance(part, str) else part for part in parts]
        fixed = "".join(text for look, text in pairs if look != "title")
        pieces = []
        for look, text in pairs:
            shown = printable(text)
            if look == "title" and self.width:
                shown = _cut(shown, max(self.width - columns(fixed), _NARROWEST))
            if self.colour and shown and look in _CODES:
                shown = f"\x1b[{_CODES[look]}m{shown}\x1b[0m"
            pieces.append(shown)
        return Line("".join(pieces))


def terminal_style() -> Style:
    """The style for standard output. It honours NO_COLOR and COLUMNS."""
    if not sys.stdout.isatty():
        return Style()
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    chosen = os.environ.get("COLUMNS", "")
    width = int(chosen) if chosen.isdecimal() else os.get_terminal_size(sys.stdout.fileno()).columns
    return Style(colour, width or None)


def columns(text: str) -> int:
    """How wide a text is on a terminal."""
    if text.isascii():
        return len(text)
    visible = [char for char in text if not unicodedata.combining(char)]
    return len(visible) + sum(unicodedata.east_asian_width(char) in "WF" for char in visible)


def printable(text: str) -> str:
    """A plan's text must not drive the terminal."""
    return text if isinstance(text, Line) or text.isprintable() else text.translate(_CONTROLS)


def _cut(text: str, room: int) -> str:
    if columns(text) <= room:
        return text
    text = text[:room]
    while columns(text) >= room:
        text = text[:-1]
    return text.rstrip() + "…"
