"""The grammar of one list item: its id, marks and fields."""

import re
from dataclasses import dataclass, field

from skillgen.plan.fields.clauses import Clause, read_clauses
from skillgen.plan.fields.entries import CODE_SPAN, FIELD_LABEL, Entry, read_entries, values
from skillgen.plan.fields.files import read_paths
from skillgen.plan.outline import Item, Outline

ID = r"(?:[a-z]{1,12}[-._]|[a-z]{1,4})?\d{1,9}(?:[a-z]?(?:\.|-(?!task)[a-z]{0,4})\d{1,9}){0,12}[a-z]?"
NATIVE_CLAUSE = re.compile(r"\(depends:([^()]{0,4000})\)", re.I)
CRITICAL = re.compile(r"\[critical\]", re.I)
_PARALLEL = re.compile(r"(?<!not )(?:\[p\]|\(p\))", re.I)
_HEAD = re.compile(
    r"(?:\\?\*(?=\s))?(?:\s|\[p\]|\(p\)|\[us\d+\]|[^\w\x00-\x7f])*+"  # Marks and emoji before the id.
    r"(?P<open>[*_`\[]{0,3})(?P<word>(?:task|任务)\s*+)?"
    rf"(?P<id>{ID})(?P<close>[*_`\].:),]{{0,5}})(?:\s+|$|(?<=[:,\]*`])|(?=[^\x00-\x7f]))",
    re.I,
)
_QUOTED_MARK = r"(?i)`(?:\[p\]|\(p\))`"
_ALONE = r"(?i)[\s>*+-]*+(?:can run in )?parallel(?:izable)?[*_]*+\s*+:[*_\s]*+no\b"


@dataclass
class Fields:
    id: str = ""
    sure_id: bool = False  # Written so that it cannot be the first word of a sentence.
    title: str = ""
    column: int = 0  # Where the words after the id start.
    has_body: bool = False  # Whether it has more than its first line.
    struck: bool = False
    parallel: bool = False
    alone: bool = False  # It says that it cannot run in parallel.
    optional: bool = False
    critical: bool = False
    clauses: list[Clause] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    verify: list[str] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)
    category: str | None = None


def read_fields(outline: Outline, item: Item) -> Fields:
    entries = read_entries(outline, item)
    fields = _read_head(entries[0], item.column)
    fields.has_body = len(entries) > 1
    files: list[list[str]] = []
    for index, entry in enumerate(entries):
        fields.clauses += read_clauses(entries, index)
        if "arallel" in entry.masked and re.match(_ALONE, entry.masked):
            fields.alone = True
        label = FIELD_LABEL.match(entry.masked) if index else None
        if not label:
            continue
        for value in values(entries, index, label.end()):
            if label["files"]:
                files += read_paths(value)
            elif label["verify"]:
                fields.verify += _commands(value)
            elif label["covers"]:
                fields.covers.append(value.text)
            else:
                fields.category = value.folded.strip("`*_ ").lower()
    if all(files):  # Any prose leaves the whole list in doubt.
        fields.files = [path for paths in files for path in paths]
    return fields


def _commands(value: Entry) -> list[str]:
    """A value is a command only when it is one code span. Anything else is guidance."""
    span = CODE_SPAN.match(value.text)
    if not span or value.folded[span.end() :] not in ("", "."):
        return []
    command = span[2].strip()
    return [command] if command else []


def _read_head(line: Entry, column: int) -> Fields:
    """Read the box's own line, from `column` on."""
    head = line.after(column)
    fields = Fields(column=column)
    fields.struck = head.folded.lstrip(" \t*_").startswith("~~")
    fields.optional = head.folded.startswith(("* ", "\\* ", "*\t"))
    head = _with_quoted_marks(head)
    fields.parallel = bool(_PARALLEL.search(head.masked))
    fields.critical = bool(CRITICAL.search(head.masked))
    match = _HEAD.match(head.folded)
    if match:
        fields.id = match["id"]
        fields.sure_id = bool(match["word"] or match["close"].strip(",") or "." in match["id"])
        fields.column += len(match[0].rstrip())
        head = head.after(match.end())
    fields.title = _title(head)
    return fields


def _with_quoted_marks(head: Entry) -> Entry:
    """A `[P]` in backticks is a mark too, unless it stands between two words, as in "explain the `[P]` mark"."""
    if "`[" not in head.folded and "`(" not in head.folded:
        return head
    for mark in re.finditer(_QUOTED_MARK, head.folded[:1000]):
        start, end = mark.span()
        follows_word = re.search(r"(?<!\S)[^\W\d]+ \Z", head.folded[:start])
        precedes_word = re.match(r" \w", head.folded[end:])
        if not (follows_word and precedes_word):
            bare = mark[0].replace("`", " ")
            head = Entry(head.row, *(form[:start] + bare + form[end:] for form in head[1:]))
    return head


def _title(head: Entry) -> str:
    """The words of the line, less its marks and its native clause."""
    spans = []
    for pattern in (NATIVE_CLAUSE, CRITICAL, _PARALLEL):
        spans += [match.span() for match in pattern.finditer(head.masked)]
    pieces = []
    position = 0
    for start, end in sorted(spans):
        pieces.append(head.text[position:start])
        position = max(position, end)
    pieces.append(head.text[position:])
    return " ".join("".join(pieces).split())
