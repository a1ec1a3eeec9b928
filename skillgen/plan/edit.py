"""Small edits to a plan's text that leave every other byte alone."""

import re
from collections.abc import Collection, Mapping

from skillgen.plan.depends.block import deps_blocks
from skillgen.plan.model import Plan
from skillgen.plan.outline import BOX, fold, is_tick, join_lines, read_outline, split_lines


def _state(line: str) -> slice | None:
    """Where the mark between a checkbox's brackets is."""
    box = BOX.match(re.sub(r"\s", " ", fold(line)))
    return slice(*box.span("state")) if box else None


def _with_state(line: str, mark: str) -> str:
    state = _state(line)
    return line[: state.start] + mark + line[state.stop :] if state else line


def is_ticked(line: str) -> bool:
    state = _state(line)
    return state is not None and is_tick(fold(line)[state])


def set_boxes(plan: Plan, *, tick: Collection[str] = (), untick: Collection[str] = ()) -> str:
    """The plan's source with these boxes ticked and unticked."""
    lines, ends = split_lines(plan.source)
    for box in plan.boxes:
        row = box.line - 1
        if box.done and box.id in untick:
            lines[row] = _with_state(lines[row], " ")
        elif not box.done and box.id in tick:
            lines[row] = _with_state(lines[row], "x")
    return join_lines(plan.source, lines, ends)


def without_ticks(source: str) -> str:
    """The words of a document, apart from its ticks, line ends and BOM."""
    lines, _ = split_lines(source)
    return "\n".join(_with_state(line, "") if "]" in fold(line) else line for line in lines)


def bare_words(markdown: str) -> list[str]:
    """The same before and after a formatter has changed its bullets, emphasis, tables and line breaks."""
    text = re.sub(r"(?m)^[ \t]*+[-+](?= )|\\?[*_]", "*", markdown)
    return re.sub(r"-{2,}(?!\w)", "-", text).replace("|", " | ").split()


def code_span(text: str) -> str:
    """One line that Markdown, and the plan grammar, take as plain text."""
    text = re.sub(r"`{8,}", "`", " ".join(text.replace("\0", " ").split()))
    if "`" not in text:
        return f"`{text}`"
    fence = max(re.findall(r"`+", text), key=len) + "`"
    return f"{fence} {text} {fence}"


def append_tasks(plan: Plan, heading: str, tasks: Mapping[str, list[str]]) -> str:
    """The plan's source with a new last section. `tasks` maps each id to its title and sub-bullets."""
    lines, ends = split_lines(plan.source)
    newline = ends[0] or "\n"
    blocks = deps_blocks(read_outline(plan.source))
    if blocks:
        row = blocks[-1][-1]
        before, closer, after = lines[row].partition("-->")
        entries = [before] if before.strip() else []
        entries += [f"{id}: []" for id in tasks]
        lines[row] = newline.join([*entries, closer + after])
    added = ["", "", f"## {heading}"] if lines[-1] else ["", f"## {heading}"]
    for id, (title, *bullets) in tasks.items():
        added += [f"- [ ] {id}: {title}", *(f"  - {bullet}" for bullet in bullets)]
    return join_lines(plan.source, lines, ends) + newline.join([*added, ""])
