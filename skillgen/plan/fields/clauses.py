"""Where a list item states dependencies. What the words name is for plan/depends to say."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.plan.fields.entries import BULLET, DEPENDS_LABEL, Entry, values

_MAY_HAVE_LABEL = re.compile("dep|blocked|依")  # Most lines have no label, and this sees that much sooner.
_LINE_START = re.compile(BULLET)
_CLAUSE_START = re.compile(r"(?:[(\[]|[.;,|·—–→>]|[\s-]-|\s(?=[*_]))\s*[*_]{0,3}\Z")
_VALUE_EDGE = re.compile(r"[()\[\]|]|(?<!\.)\.(?:\s|$)|-->|[Rr]equirements?[*_]{0,3}:")


class Clause(NamedTuple):
    row: int
    column: int
    value: str
    labelled: bool  # Plainly meant as a dependency, even if it names no task.


def read_clauses(entries: list[Entry], index: int) -> Iterator[Clause]:
    """A dependency label counts where it opens a line, a bracket or a clause; mid-sentence it is prose."""
    entry = entries[index]
    if not _MAY_HAVE_LABEL.search(entry.masked.lower()):
        return
    position = 0
    while label := DEPENDS_LABEL.search(entry.masked, position):
        start, position = label.span()
        opens_line = start < 200 and _LINE_START.fullmatch(entry.masked, 0, start)
        opener = _CLAUSE_START.search(entry.masked, max(0, start - 8), start)
        if not opens_line and not opener:
            continue
        opens_bracket = opener is not None and opener[0][0] in "(["
        labelled = bool(label["colon"]) or (opens_bracket and not label["noun"])
        if opens_line and position == len(entry.masked):
            for value in values(entries, index, position):
                yield Clause(value.row, 0, value.folded, labelled)
        else:
            position = _value_end(entry.masked, position)
            yield Clause(entry.row, start, entry.folded[label.end() : position], labelled)


def _value_end(masked: str, start: int) -> int:
    """The end of the sentence, or of the bracket that was open at `start`."""
    depth = 0
    for edge in _VALUE_EDGE.finditer(masked, start):
        if edge[0] in "([":
            depth += 1
        elif depth == 0:
            return edge.start()
        elif edge[0] in ")]":
            depth -= 1
    return len(masked)
