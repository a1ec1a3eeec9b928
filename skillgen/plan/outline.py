"""The block structure of a Markdown file: its checkboxes, headings, comments and code."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from skillgen.plan.model import Finding, HiddenBox
from skillgen.rules import MAX_DEPTH, MAX_TASKS

BOM = "\ufeff"
_NEWLINE = re.compile(r"\r\n|\r|\n")
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_WIDE = re.compile("[\uff01-\uff5e、。【】]")
_NARROW = dict(zip("、。【】", ",.[]", strict=True))

# `[P]` is a legend, and `[x](a/b)` is a link.
BOX = re.compile(
    r"(?P<lead>[ \t>]*+)(?:(?:[-*+]|\d{1,9}[.)])[ \t]*+)++"
    r"\[(?P<state>[ \t]*+[^\]\sPp]?\ufe0f?[ \t]*+)\](?!\([^)\s/.#]*+[/.#])"
)
_WORDED = r"(?i)[\s>]*+[-*+] ++\[(?:wip|blocked|todo|doing|done|in.progress|pending|skip(?:ped)?|deferred)\] "
_PLAIN_RUN = re.compile(r"(?m)(?<=^- x\n)(?:- x\n|  - (?!x$)(?:\*\*)?\w[^>\n]*+\n)+(?=\n*+(?:- x$|#+ |\Z))")


def fold(text: str) -> str:
    """Full-width punctuation as ASCII. Each character keeps its position, so a span also fits the original."""
    return text if text.isascii() else _WIDE.sub(lambda m: _NARROW.get(m[0]) or chr(ord(m[0]) - 0xFEE0), text)


def split_lines(source: str) -> tuple[list[str], list[str]]:
    """The lines after any BOM, and the line end of each ("" for the last)."""
    source = source.removeprefix(BOM)
    return _NEWLINE.split(source), [*_NEWLINE.findall(source), ""]


def join_lines(source: str, lines: list[str], ends: list[str]) -> str:
    """The inverse of `split_lines(source)`."""
    bom = BOM if source.startswith(BOM) else ""
    return bom + "".join(line + end for line, end in zip(lines, ends, strict=True))


@dataclass
class Item:
    """A checkbox and its list item. Rows count from zero."""

    row: int
    end: int
    indent: int
    column: int  # Where the words after the box start.
    done: bool
    parent: Item | None
    heading: int  # How many headings stand above it.
    rows: list[int] = field(default_factory=list)  # Without those of nested boxes.


class Heading(NamedTuple):
    row: int
    end: int
    level: int
    text: str


@dataclass
class Outline:
    lines: list[str]  # As written, but with plain spaces.
    folded: list[str]
    items: list[Item] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    comments: list[range] = field(default_factory=list)  # Those outside any box.
    hidden: dict[int, Token] = field(default_factory=dict)  # Rows of code and comments.
    hidden_boxes: list[HiddenBox] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def is_fenced(self, row: int) -> bool:
        return row in self.hidden and self.hidden[row].type == "fence"


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    # Other HTML, such as <details>, does not hide the list inside it.
    return state.src.startswith("<!--", state.bMarks[start] + state.tShift[start]) and html_block(
        state, start, end, silent
    )


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH + 4})
    parser.disable(["inline", "text_join", "reference"])
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def read_outline(source: str) -> Outline:
    text = _SPACES.sub(" ", source)
    outline = Outline(split_lines(text)[0], split_lines(fold(text))[0])
    boxes = {row: box for row, line in enumerate(outline.folded) if "[" in line and (box := BOX.match(line))}
    if len(boxes) > MAX_TASKS:
        outline.findings.append(Finding(1, 1, "E002", f"more than {MAX_TASKS:,} checkboxes; split the change"))
        return outline
    # Each box is shown to the parser as a plain bullet, so that it nests however its marker was typed.
    shown = [line.rstrip() for line in outline.folded]
    for row, box in boxes.items():
        shown[row] = box["lead"] + ("- x -->" if "-->" in shown[row] else "- x")
    ends: dict[int, int] = {}
    # In a run of top-level boxes and plain fields, indentation says it all. As wrapped lines they parse much faster.
    text = _PLAIN_RUN.sub(lambda run: "      x\n" * run[0].count("\n"), "\n".join(shown))
    tokens = _parser().parse(text)
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        start, end = token.map
        if token.level > 2 * MAX_DEPTH + 1:
            message = f"lists and quotes nest more than {MAX_DEPTH} deep; flatten them"
            outline.findings.append(Finding(start + 1, 1, "E002", message))
            return outline
        if token.type == "list_item_open":
            ends[start] = end
        elif token.type == "paragraph_open":
            ends.update({row: end for row in range(start + 1, end) if row in boxes})
        elif token.type == "heading_open" and token.level == 0:
            outline.headings.append(Heading(start, end, int(token.tag[1]), tokens[index + 1].content))
        elif token.type in ("fence", "code_block", "html_block"):
            outline.hidden.update(dict.fromkeys(range(start, end), token))
            if token.type == "html_block" and token.level == 0:
                outline.comments.append(range(start, end))
    _collect_items(outline, boxes, ends)
    return outline


def _collect_items(outline: Outline, boxes: dict[int, re.Match[str]], ends: dict[int, int]) -> None:
    stack: list[Item] = []
    heading_rows = {heading.row for heading in outline.headings}
    headings = 0
    unclosed: dict[int, bool] = {}
    for row in range(len(outline.lines)):
        headings += row in heading_rows
        while stack and row >= stack[-1].end:
            stack.pop()
        if (box := boxes.get(row)) and (token := outline.hidden.get(row)):
            _report_hidden(outline, row, token, unclosed)
            if box["state"].strip() not in ("x", "X"):
                outline.hidden_boxes.append(HiddenBox(row + 1, outline.lines[row][box.end() :].strip()))
        elif box:
            indent = len(box["lead"].expandtabs(4))
            while stack and indent <= stack[-1].indent:
                stack.pop().end = row
            done = box["state"].strip() in ("x", "X")
            item = Item(row, ends.get(row, row + 1), indent, box.end(), done, stack[-1] if stack else None, headings)
            outline.items.append(item)
            stack.append(item)
        elif "] " in outline.folded[row] and row not in outline.hidden and re.match(_WORDED, outline.folded[row]):
            message = "a word in brackets is no checkbox, so this is no task; write [ ] or [x]"
            outline.findings.append(Finding(row + 1, 1, "W003", message))
        if stack:
            stack[-1].rows.append(row)


def _report_hidden(outline: Outline, row: int, token: Token, unclosed: dict[int, bool]) -> None:
    start, end = token.map or (row, row)
    what = "comment" if token.type == "html_block" else "code block"
    if start not in unclosed:
        if token.type == "fence":
            unclosed[start] = len(token.content.removesuffix("\n").split("\n")) == end - start - 1
        else:
            unclosed[start] = token.type == "html_block" and "-->" not in token.content
        if unclosed[start]:
            message = f"this {what} is never closed and hides the checkbox on line {row + 1}; close it"
            outline.findings.append(Finding(start + 1, 1, "E005", message))
    if not unclosed[start]:
        message = f"this checkbox is in a {what}, so it is no task, but OpenSpec counts it; move it or drop the [ ]"
        outline.findings.append(Finding(row + 1, 1, "W001", message))
