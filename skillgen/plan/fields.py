"""The grammar of one list item: its id, marks and fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from skillgen.plan.outline import Item, Outline

ID = r"(?:[a-z]{1,12}[-._]|[a-z]{1,4})?\d{1,9}(?:[a-z]?(?:\.|-(?!task)[a-z]{0,4})\d{1,9}){0,12}[a-z]?"
NATIVE_CLAUSE = re.compile(r"\(depends:([^()]{0,4000})\)", re.I)
CRITICAL = re.compile(r"\[critical\]", re.I)
_PARALLEL = re.compile(r"(?<!not )(?:\[p\]|\(p\))", re.I)
_QUOTED_MARK = r"(?i)`(?:\[p\]|\(p\))`"
_ALONE = r"(?i)[\s>*+-]*+(?:can run in )?parallel(?:izable)?[*_]*+\s*+:[*_\s]*+no\b"
_HEAD = re.compile(
    r"(?:\\?\*(?=\s))?(?:\s|\[p\]|\(p\)|\[us\d+\]|[^\w\x00-\x7f])*+"  # Marks and emoji before the id.
    r"(?P<open>[*_`\[]{0,3})(?P<word>(?:task|任务)\s*+)?"
    rf"(?P<id>{ID})(?P<close>[*_`\].:),]{{0,5}})(?:\s+|$|(?<=[:,\]*`])|(?=[^\x00-\x7f]))",
    re.I,
)
_SPAN = re.compile(r"(?<!`)(`{1,8})(?!`)(.+?)(?<!`)\1(?!`)")
_BULLET = r"[\s>→]*+(?:(?:[-*+]|\d{1,9}[.)])\s++)?(?P<marks>[*_]{1,3})?"
_EMPHASISED = re.compile(r"([\s>]*+(?:[-*+]\s++)?+)([*_]{1,3}+)([^*_:]++:(?!\2).*)\2")  # _Files: a.py_
_FIELD = re.compile(
    rf"{_BULLET}(?:(?P<files>files?|文件)|(?P<verify>verify|验证)|(?P<covers>covers)|(?P<category>category))"
    r"(?::(?P=marks)|[*_]{0,3}\s*+:(?:[*_]{1,3}(?=\s|$|`))?)\s*+",
    re.I,
)
_DEPENDS = re.compile(
    r"(?P<label>(?:depends(?:[ _-](?:up)?on)?|blocked[ _-]by)(?![a-z])"
    r"|(?P<noun>(?:dependenc(?:y|ies)|deps)(?![a-z])|(?:前置)?依[赖賴存](?:于|任务|项|关系)?))"
    r"[*_]{0,3}\s*+(?P<colon>:[*_]{0,3})?\s*+",
    re.I,
)
_MAY_DEPEND = re.compile("dep|blocked|依")  # Most lines have no label, and this sees that much sooner.
_CLAUSE_START = re.compile(r"(?:[(\[]|[.;,|·—–→>]|[\s-]-|\s(?=[*_]))\s*[*_]{0,3}\Z")
_LINE_START = re.compile(_BULLET)
_VALUE_EDGE = re.compile(r"[()\[\]|]|(?<!\.)\.(?:\s|$)|-->|[Rr]equirements?[*_]{0,3}:")
_UNFINISHED = (",", " and", " on", " on:", " by", " after", " through", "和")
_STRUCK = re.compile(r"[\s*_]*+~~")
_SUB_BULLET = re.compile(r"[\s>]*+(?:[-*+]|\d{1,9}[.)])\s++")
_REMARK = r"(?:^|(?<=[\s`])|(?<=\w)(?=\([^()/]*\)\s*(?:,|$)))\([^()]*+\)(?!/)"
_FILE_PART = re.compile(r"(?:\{[^{}]*+\}|[^,;])++")
_AROUND_A_PATH = (
    r"(?i)^(?:and|the|new|add|create|edit|modify|update|delete|新增|新建|创建|修改|更新|删除|\w+[:：])\s+|(?<=\w)[.。]$"
)
_AFTERWORD = re.compile(r"\s[-—–]\s|(?<=`):")
_PROSE = re.compile(r"n/?a|none|tb[dc]|todo|unknown|various|multiple|all|any|etc|[-—–?…]+|\.{3}|无|待定|多个", re.I)
_PLAIN_PATH = re.compile(r"[\w./*-]{1,300}\.[a-z]{1,10}")
_EXTENSION = re.compile(r"(?:\.\w{1,10}|/)\Z")


class Clause(NamedTuple):
    row: int
    column: int
    value: str
    labelled: bool  # Plainly meant as a dependency, even if it names no task.


@dataclass
class Fields:
    id: str = ""
    sure_id: bool = False  # Written so that it cannot be the first word of a sentence.
    title: str = ""
    column: int = 0  # Where the words after the id start.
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


class _Entry(NamedTuple):
    """One logical line, three times over with equal positions."""

    row: int
    text: str
    folded: str
    masked: str  # Folded, with the inside of each code span blanked.

    def after(self, column: int) -> _Entry:
        return _Entry(self.row, self.text[column:], self.folded[column:], self.masked[column:])


def mask_code(text: str) -> str:
    return _SPAN.sub(lambda span: "`" * len(span[0]), text) if "`" in text else text


def read_fields(outline: Outline, item: Item) -> Fields:
    fields = Fields()
    entries = list(_entries(outline, item))
    _read_head(fields, entries[0], item.column)
    files: list[list[str]] = []
    for index, entry in enumerate(entries):
        label = _FIELD.match(entry.masked) if index else None
        if _MAY_DEPEND.search(entry.masked.lower()):
            fields.clauses += _clauses(entries, index)
        if "arallel" in entry.masked and re.match(_ALONE, entry.masked):
            fields.alone = True
        if not label:
            continue
        for value in _values(entries, index, label.end()):
            if label["files"]:
                files += _paths(value)
            elif label["verify"] and (span := _SPAN.match(value.text)) and value.folded[span.end() :] in ("", "."):
                fields.verify += filter(None, [span[2].strip()])
            elif label["covers"]:
                fields.covers.append(value.text)
            elif label["category"]:
                fields.category = value.folded.strip("`*_ ").lower()
    if all(files):  # Any prose leaves the whole list in doubt.
        fields.files = [path for paths in files for path in paths]
    return fields


def _entries(outline: Outline, item: Item) -> Iterator[_Entry]:
    """The item's lines. One that was wrapped inside a list, a clause or a bracket is joined to the next."""
    pieces: list[_Entry] = []
    wrapped = False
    for row in item.rows:
        folded = outline.folded[row].rstrip()
        if folded.endswith(("*", "_")) and (whole := _EMPHASISED.fullmatch(folded)):
            folded = folded[: whole.end(3)]
        if row in outline.hidden or not folded:
            wrapped = False
            continue
        if pieces and (not wrapped or _SUB_BULLET.match(folded) or _FIELD.match(folded) or _opens_clause(folded)):
            yield _joined(pieces)
            pieces = []
        masked = mask_code(folded)
        pieces.append(_Entry(row, outline.lines[row][: len(folded)], folded, masked))
        wrapped = masked.endswith(_UNFINISHED) or masked.rfind("(") > masked.rfind(")")
    yield _joined(pieces)


def _opens_clause(line: str) -> bool:
    return bool(_DEPENDS.match(line.lstrip(" \t>→*_")))


def _joined(pieces: list[_Entry]) -> _Entry:
    if len(pieces) == 1:
        return pieces[0]
    rows, texts, folded, _ = zip(*pieces, strict=True)
    return _Entry(rows[0], " ".join(texts), " ".join(folded), mask_code(" ".join(folded)))


def _values(entries: list[_Entry], index: int, column: int) -> Iterator[_Entry]:
    """What follows a label: the rest of its line, or else the bullets under it."""
    entry = entries[index]
    if column < len(entry.text):
        yield entry.after(column)
        return
    depth = _indent(entry.text) + bool(_SUB_BULLET.match(entry.folded))
    for following in range(index + 1, len(entries)):
        below = entries[following]
        bullet = _SUB_BULLET.match(below.folded)
        if not bullet or _indent(below.text) < depth or _FIELD.match(below.masked):
            return
        yield below.after(bullet.end())


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t>"))


def _with_quoted_marks(head: _Entry) -> _Entry:
    """A `[P]` in backticks is a mark too, unless it stands between two words, as in "explain the `[P]` mark"."""
    if "`" not in head.folded:
        return head
    for mark in re.finditer(_QUOTED_MARK, head.folded[:1000]):
        start, end = mark.span()
        in_sentence = re.search(r"(?<!\S)[^\W\d]+ \Z", head.folded[:start]) and re.match(r" \w", head.folded[end:])
        if not in_sentence:
            bare = f" {mark[0][1:-1]} "
            head = _Entry(head.row, *(text[:start] + bare + text[end:] for text in head[1:]))
    return head


def _read_head(fields: Fields, line: _Entry, column: int) -> None:
    head = line.after(column)
    fields.column, fields.struck = column, bool(_STRUCK.match(head.folded))
    fields.optional = head.folded.startswith(("* ", "\\* ", "*\t"))
    head = _with_quoted_marks(head)
    fields.parallel = bool(_PARALLEL.search(head.masked))
    fields.critical = bool(CRITICAL.search(head.masked))
    if match := _HEAD.match(head.folded):
        fields.id = match["id"]
        fields.sure_id = bool(match["word"] or match["close"].strip(",") or "." in match["id"])
        fields.column += len(match[0].rstrip())
        head = head.after(match.end())
    spans = sorted(m.span() for pattern in (NATIVE_CLAUSE, CRITICAL, _PARALLEL) for m in pattern.finditer(head.masked))
    edges = [0, *(edge for span in spans for edge in span), len(head.text)]
    words = "".join(head.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    fields.title = " ".join(words.split())


def _clauses(entries: list[_Entry], index: int) -> Iterator[Clause]:
    """A dependency label counts where it opens a line, a bracket or a clause; mid-sentence it is prose."""
    entry, position = entries[index], 0
    while label := _DEPENDS.search(entry.masked, position):
        position = label.end()
        opens_line = label.start() < 200 and _LINE_START.fullmatch(entry.masked, 0, label.start())
        opener = _CLAUSE_START.search(entry.masked, max(0, label.start() - 8), label.start())
        if not (opens_line or opener):
            continue
        labelled = bool(label["colon"] or (not label["noun"] and opener and opener[0][0] in "(["))
        if opens_line and position == len(entry.masked):
            for value in _values(entries, index, position):
                yield Clause(value.row, 0, value.folded, labelled)
        else:
            position = _value_end(entry.masked, position)
            yield Clause(entry.row, label.start(), entry.folded[label.end() : position], labelled)


def _value_end(masked: str, start: int) -> int:
    depth = 0
    for edge in _VALUE_EDGE.finditer(masked, start):
        depth += (edge[0] in "([") - (edge[0] in ")]")
        if depth < 0 or (depth == 0 and edge[0] not in ")]"):
            return edge.start()
    return len(masked)


def _paths(value: _Entry) -> Iterator[list[str]]:
    """The paths in each comma-separated part of a `files` value; none for a part that is prose."""
    masked = value.masked
    if "(" in masked:
        masked = re.sub(_REMARK, lambda remark: "\0" * len(remark[0]), masked)
    if masked.startswith("[") and masked.endswith("]"):
        masked = f"\0{masked[1:-1]}\0"
    remarking = False
    for part in _FILE_PART.finditer(masked):
        afterword = _AFTERWORD.search(part[0])
        if remarking and not afterword:  # The comma belonged to the remark.
            continue
        remarking = bool(afterword)
        kept = zip(value.text[part.start() : part.end()], part[0][: afterword and afterword.start()], strict=False)
        if text := "".join(char for char, mask in kept if mask != "\0").strip():
            yield _paths_in(text)


def _paths_in(text: str) -> list[str]:
    if _PLAIN_PATH.fullmatch(text):
        return [text]
    if spans := _SPAN.findall(text):
        return [path.strip() for _, path in spans if not _PROSE.fullmatch(path.strip())]
    text = re.sub(_AROUND_A_PATH, "", text).strip("\"'“”")
    words = [word for word in text.split() if word not in ("and", "和")]
    if not words or _PROSE.fullmatch(text) or "](" in text:
        return []
    if all(map(_EXTENSION.search, words)) or (words == [text] and (text.isascii() or "/" in text)):
        return words
    # "user guide.md" is one path, but "changes to guide.md" is prose.
    return [text] if _EXTENSION.search(text) and (len(words) == 2 or "/" in words[0]) else []
