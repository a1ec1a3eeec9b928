"""A list item as logical lines, and the values that follow a label in them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.plan.outline import Item, Outline

CODE_SPAN = re.compile(r"(?<!`)(`{1,8})(?!`)(.+?)(?<!`)\1(?!`)")
BULLET = r"[\s>→]*+(?:(?:[-*+]|\d{1,9}[.)])\s++)?(?P<marks>[*_]{1,3})?"
FIELD_LABEL = re.compile(
    rf"{BULLET}(?:(?P<files>files?|文件)|(?P<verify>verify|验证)|(?P<covers>covers)|(?P<category>category))"
    r"(?::(?P=marks)|[*_]{0,3}\s*+:(?:[*_]{1,3}(?=\s|$|`))?)\s*+",
    re.I,
)
DEPENDS_LABEL = re.compile(
    r"(?P<label>(?:depends(?:[ _-](?:up)?on)?|blocked[ _-]by)(?![a-z])"
    r"|(?P<noun>(?:dependenc(?:y|ies)|deps)(?![a-z])|(?:前置)?依[赖賴存](?:于|任务|项|关系)?))"
    r"[*_]{0,3}\s*+(?P<colon>:[*_]{0,3})?\s*+",
    re.I,
)
_EMPHASISED = r"([\s>]*+(?:[-*+]\s++)?+)([*_]{1,3}+)([^*_:]++:(?!\2).*)\2"  # _Files: a.py_
_SUB_BULLET = re.compile(r"[\s>]*+(?:[-*+]|\d{1,9}[.)])\s++")
_UNFINISHED = (",", " and", " on", " on:", " by", " after", " through", "和")


class Entry(NamedTuple):
    """One logical line in three forms. A position in one is the same position in the others."""

    row: int
    text: str
    folded: str
    masked: str  # Folded, with each code span blanked.

    def after(self, column: int) -> Entry:
        return Entry(self.row, self.text[column:], self.folded[column:], self.masked[column:])


def mask_code(text: str) -> str:
    if "`" not in text:
        return text
    return CODE_SPAN.sub(lambda span: "`" * len(span[0]), text)


def read_entries(outline: Outline, item: Item) -> list[Entry]:
    """A line that was wrapped inside a list, a clause or a bracket is joined to the next."""
    groups: list[list[Entry]] = []
    wrapped = False
    for row in item.rows:
        folded = _without_closing_emphasis(outline.folded[row].rstrip())
        if row in outline.hidden or not folded:
            wrapped = False
            continue
        masked = mask_code(folded)
        piece = Entry(row, outline.lines[row][: len(folded)], folded, masked)
        if wrapped and not _starts_afresh(folded):
            groups[-1].append(piece)
        else:
            groups.append([piece])
        wrapped = masked.endswith(_UNFINISHED) or masked.rfind("(") > masked.rfind(")")
    return [_joined(pieces) for pieces in groups]


def values(entries: list[Entry], index: int, column: int) -> Iterator[Entry]:
    """What follows a label that ends at `column`: the rest of its line, or else the bullets under it."""
    entry = entries[index]
    if column < len(entry.text):
        yield entry.after(column)
        return
    least_indent = _indent(entry.text)
    if _SUB_BULLET.match(entry.folded):
        least_indent += 1
    for following in range(index + 1, len(entries)):
        below = entries[following]
        bullet = _SUB_BULLET.match(below.folded)
        if not bullet or _indent(below.text) < least_indent or FIELD_LABEL.match(below.masked):
            return
        yield below.after(bullet.end())


def _without_closing_emphasis(line: str) -> str:
    if not line.endswith(("*", "_")):
        return line
    emphasised = re.fullmatch(_EMPHASISED, line)
    return line[: emphasised.end(3)] if emphasised else line


def _starts_afresh(line: str) -> bool:
    return bool(_SUB_BULLET.match(line) or FIELD_LABEL.match(line) or DEPENDS_LABEL.match(line.lstrip(" \t>→*_")))


def _joined(pieces: list[Entry]) -> Entry:
    if len(pieces) == 1:
        return pieces[0]
    text = " ".join(piece.text for piece in pieces)
    folded = " ".join(piece.folded for piece in pieces)
    return Entry(pieces[0].row, text, folded, mask_code(folded))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t>"))
