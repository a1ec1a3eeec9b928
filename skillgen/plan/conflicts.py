"""Merge conflicts in a plan, and resolving those that are only between ticks."""

import re
from dataclasses import dataclass, field

from skillgen.plan.edit import is_ticked, without_ticks
from skillgen.plan.outline import Outline, join_lines, read_outline, split_lines

_MARKER = re.compile(r"([<|=>])\1{6}(?: |$)")


@dataclass
class _Conflict:
    start: int
    end: int = 0
    ours: list[str] = field(default_factory=list)
    base: list[str] = field(default_factory=list)
    theirs: list[str] = field(default_factory=list)


def resolve_ticks(source: str) -> str:
    """The plan with its conflicts resolved, if all of them are only between ticks; otherwise unchanged."""
    if "<<<<<<<" not in source:
        return source
    lines, ends = split_lines(source)
    for conflict in reversed(_conflicts(read_outline(source), lines)):
        merged = _merge(conflict)
        if merged is None:
            return source
        first = conflict.start + 1
        lines[conflict.start : conflict.end] = merged
        ends[conflict.start : conflict.end] = ends[first : first + len(merged)]
    return join_lines(source, lines, ends)


def _conflicts(outline: Outline, lines: list[str]) -> list[_Conflict]:
    conflicts: list[_Conflict] = []
    side: list[str] | None = None
    for row, line in enumerate(lines):
        marker = _MARKER.match(line)
        sign = marker[1] if marker else ""
        if sign == "<" and not outline.is_fenced(row):
            conflicts.append(_Conflict(row))
            side = conflicts[-1].ours
        elif side is None:
            continue
        elif sign == "|":
            side = conflicts[-1].base
        elif sign == "=":
            side = conflicts[-1].theirs
        elif sign == ">":
            conflicts[-1].end = row + 1
            side = None
        else:
            side.append(line)
    return conflicts


def _merge(conflict: _Conflict) -> list[str] | None:
    words = [without_ticks(line) for line in conflict.ours]
    if not conflict.end or words != [without_ticks(line) for line in conflict.theirs]:
        return None
    base_ticks: dict[str, list[bool]] = {}
    for line in conflict.base:
        base_ticks.setdefault(without_ticks(line), []).append(is_ticked(line))
    merged = []
    for text, ours, theirs in zip(words, conflict.ours, conflict.theirs, strict=True):
        was_ticked = bool(base_ticks.get(text)) and base_ticks[text].pop(0)
        # The side that differs from the base is the one that somebody changed.
        merged.append(theirs if is_ticked(ours) == was_ticked else ours)
    return merged
