"""Small edits to a plan's text that leave every other byte alone."""

import re
from collections.abc import Collection, Mapping

from skillgen.plan.depends import deps_blocks
from skillgen.plan.model import Plan
from skillgen.plan.outline import BOX, fold, join_lines, read_outline, split_lines


def _state(line: str) -> tuple[int, int] | None:
    box = BOX.match(re.sub(r"\s", " ", fold(line)))
    return box.span("state") if box else None


def is_ticked(line: str) -> bool:
    span = _state(line)
    return span is not None and fold(line)[span[0] : span[1]].strip() in ("x", "X")


def set_boxes(plan: Plan, *, tick: Collection[str] = (), untick: Collection[str] = ()) -> str:
    """The plan's source with these boxes ticked and unticked."""
    lines, ends = split_lines(plan.source)
    for box in plan.boxes:
        if box.id in (untick if box.done else tick) and (span := _state(line := lines[box.line - 1])):
            lines[box.line - 1] = line[: span[0]] + (" " if box.done else "x") + line[span[1] :]
    return join_lines(plan.source, lines, ends)


def without_ticks(source: str) -> str:
    """The words of a document, apart from its ticks, line ends and BOM."""
    lines = split_lines(source)[0]
    for row, line in enumerate(lines):
        if "]" in fold(line) and (span := _state(line)):
            lines[row] = line[: span[0]] + line[span[1] :]
    return "\n".join(lines)


def code_span(text: str) -> str:
    """One line that Markdown, and the plan grammar, take as plain text."""
    text = re.sub(r"`{8,}", "`", " ".join(text.replace("\0", " ").split()))
    fence = "`" * (max(map(len, re.findall(r"`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"


def append_tasks(plan: Plan, heading: str, tasks: Mapping[str, list[str]]) -> str:
    """The plan's source with a new last section. `tasks` maps each id to its title and sub-bullets."""
    lines, ends = split_lines(plan.source)
    newline = ends[0] or "\n"
    if blocks := deps_blocks(read_outline(plan.source)):
        row = blocks[-1][-1]
        before, closer, after = lines[row].partition("-->")
        entries = filter(str.strip, [before, *(f"{id}: []" for id in tasks)])
        lines[row] = newline.join([*entries, closer + after])
    added = ["", "", f"## {heading}"] if lines[-1] else ["", f"## {heading}"]
    for id, (title, *bullets) in tasks.items():
        added += [f"- [ ] {id}: {title}", *(f"  - {bullet}" for bullet in bullets)]
    return join_lines(plan.source, lines, ends) + newline.join([*added, ""])
