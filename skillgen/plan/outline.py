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

type _Boxes = dict[int, re.Match[str]]  # By row.

BOM = "\ufeff"
_NEWLINE = re.compile(r"\r\n|\r|\n")
_SPACES = "[\u00a0\u2000-\u200a\u202f\u205f\u3000]"
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | str.maketrans("、。【】", ",.[]")

# `[P]` is a legend, and `[x](a/b)` is a link.
BOX = re.compile(
    r"(?P<lead>[ \t>]*+)(?:(?:[-*+]|\d{1,9}[.)])[ \t]*+)++"
    r"\[(?P<state>[ \t]*+[^\]\sPp]?\ufe0f?[ \t]*+)\](?!\([^)\s/.#]*+[/.#])"
)
_WORDED = r"(?i)[\s>]*+[-*+] ++\[(?:wip|blocked|todo|doing|done|in.progress|pending|skip(?:ped)?|deferred)\] "
_PLAIN_RUN = re.compile(r"(?m)(?<=^- x\n)(?:- x\n|  - (?!x$)(?:\*\*)?\w[^>\n]*+\n)+(?=\n*+(?:- x$|#+ |\Z))")


def fold(text: str) -> str:
    """Full-width punctuation as ASCII. Each character keeps its position, so a span also fits the original."""
    return text if text.isascii() else text.translate(_NARROW)


def is_tick(state: str) -> bool:
    return state.strip() in ("x", "X")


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
    """The only HTML that the parser sees. Any other, such as <details>, must not hide the list inside it."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and html_block(state, start, end, silent)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH + 4})
    parser.disable(["inline", "text_join", "reference"])
    parser.block.ruler.at("html_block", _comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def read_outline(source: str) -> Outline:
    text = source if source.isascii() else re.sub(_SPACES, " ", source)
    lines, _ = split_lines(text)
    outline = Outline(lines, [fold(line) for line in lines])
    boxes = _find_boxes(outline.folded)
    if len(boxes) > MAX_TASKS:
        outline.findings.append(Finding(1, 1, "E002", f"more than {MAX_TASKS:,} checkboxes; split the change"))
        return outline
    tokens = _parser().parse(_for_parser(outline.folded, boxes))
    for token in tokens:
        if token.map and token.level > 2 * MAX_DEPTH + 1:
            message = f"lists and quotes nest more than {MAX_DEPTH} deep; flatten them"
            outline.findings.append(Finding(token.map[0] + 1, 1, "E002", message))
            return outline
    _collect_blocks(outline, tokens)
    _collect_items(outline, boxes, _item_ends(tokens, boxes))
    _report_hidden(outline, boxes)
    _report_worded(outline, boxes)
    return outline


def _find_boxes(lines: list[str]) -> _Boxes:
    boxes = {}
    for row, line in enumerate(lines):
        box = BOX.match(line) if "[" in line else None
        if box:
            boxes[row] = box
    return boxes


def _for_parser(lines: list[str], boxes: _Boxes) -> str:
    """Each box is shown to the parser as a plain bullet, so that it nests however its marker was typed."""
    shown = [line.rstrip() for line in lines]
    for row, box in boxes.items():
        ends_comment = "-->" in shown[row]
        shown[row] = box["lead"] + ("- x -->" if ends_comment else "- x")
    # In a run of top-level boxes and plain fields, indentation says it all. As wrapped lines they parse much faster.
    return _PLAIN_RUN.sub(lambda run: "      x\n" * run[0].count("\n"), "\n".join(shown))


def _collect_blocks(outline: Outline, tokens: list[Token]) -> None:
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "heading_open" and token.level == 0:
            outline.headings.append(Heading(start, end, int(token.tag[1]), tokens[index + 1].content))
        elif token.type in ("fence", "code_block", "html_block"):
            outline.hidden.update(dict.fromkeys(range(start, end), token))
            if token.type == "html_block" and token.level == 0:
                outline.comments.append(range(start, end))


def _item_ends(tokens: list[Token], boxes: _Boxes) -> dict[int, int]:
    """The row at which each box's list item ends. A box that the parser took for a wrapped line ends with that text."""
    ends = {}
    for token in tokens:
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "list_item_open":
            ends[start] = end
        elif token.type == "paragraph_open":
            ends.update({row: end for row in range(start + 1, end) if row in boxes})
    return ends


def _collect_items(outline: Outline, boxes: _Boxes, ends: dict[int, int]) -> None:
    stack: list[Item] = []
    heading_rows = {heading.row for heading in outline.headings}
    headings = 0
    for row in range(len(outline.lines)):
        if row in heading_rows:
            headings += 1
        while stack and row >= stack[-1].end:
            stack.pop()
        box = boxes.get(row)
        if box and row not in outline.hidden:
            indent = len(box["lead"].expandtabs(4))
            while stack and indent <= stack[-1].indent:
                stack.pop().end = row
            parent = stack[-1] if stack else None
            item = Item(row, ends.get(row, row + 1), indent, box.end(), is_tick(box["state"]), parent, headings)
            outline.items.append(item)
            stack.append(item)
        if stack:
            stack[-1].rows.append(row)


def _report_hidden(outline: Outline, boxes: _Boxes) -> None:
    by_block: dict[int, list[int]] = {}
    for row, box in boxes.items():
        token = outline.hidden.get(row)
        if token and token.map:
            by_block.setdefault(token.map[0], []).append(row)
            if not is_tick(box["state"]):
                outline.hidden_boxes.append(HiddenBox(row + 1, outline.lines[row][box.end() :].strip()))
    for start, rows in by_block.items():
        token = outline.hidden[start]
        what = "comment" if token.type == "html_block" else "code block"
        if _is_unclosed(token):
            message = f"this {what} is never closed and hides the checkbox on line {rows[0] + 1}; close it"
            outline.findings.append(Finding(start + 1, 1, "E005", message))
        else:
            message = f"this checkbox is in a {what}, so it is no task, but OpenSpec counts it; move it or drop the [ ]"
            outline.findings += [Finding(row + 1, 1, "W001", message) for row in rows]


def _is_unclosed(token: Token) -> bool:
    if token.type == "html_block":
        return "-->" not in token.content
    if token.type != "fence" or not token.map:
        return False
    start, end = token.map
    rows_inside = token.content.removesuffix("\n").count("\n") + 1
    return rows_inside == end - start - 1  # No row is left for a closing fence.


def _report_worded(outline: Outline, boxes: _Boxes) -> None:
    message = "a word in brackets is no checkbox, so this is no task; write [ ] or [x]"
    for row, line in enumerate(outline.folded):
        may_be_worded = "] " in line and row not in boxes and row not in outline.hidden
        if may_be_worded and re.match(_WORDED, line):
            outline.findings.append(Finding(row + 1, 1, "W003", message))
