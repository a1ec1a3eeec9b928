"""Order that a plan gives outside its tasks' own clauses: "T2 depends on T1", a table, or a field such as `Blocks:`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skillgen.plan.implied.mentions import Ids, without_other_numbers
from skillgen.plan.outline import Outline
from skillgen.plan.tree import Node

_LABEL = (
    r"(?P<waits>\b(?:d[eé]pend\w*+(?: (?:up)?on\b| de\b)?|deps|blocked by|requires?|needs?|after|waits? (?:for|on))\b"
    r"|依[赖賴]于?|зависит от)"
    r"|(?P<holds>\b(?:(?:un)?blocks?|before|precedes?)\b)"
    r"|(?P<arrow>[→←⇒▶]|-+>|<-+|依存|의존|abhängig|hängt)"
)
_DENIAL = r"(?:\bnot|n't|\bno|never|不|无)\W*+(?:\w++\W++)?\Z"
_AUXILIARIES = r"\b(?:must|should|can|only|also|all|both|is|are|be|runs?|comes?|starts?|complete[sd]?|finish|done)\b"
_BLOCKS_FIELD = r"(?:^[\s>*+-]*+|[|(]\s*+[*_]*+)blocks[*_]*+\s*+:([^|]*+)"
_FOREIGN_FIELD = (
    r"(?:^[\s>*_+-]*+|[|(]\s*+[*_]*+)"
    r"(?:d[eé]pende?[mn]? de|d[eé]pend[eêa]nc(?:ia|e)s?|dipende da"
    r"|abhängig(?: von|keiten)|зависи(?:т от|мости)|의존성?)"
    r"(?![^\W_])[*_\s:]*+((?:[^|;()]|\([^()]*+\))*+)"
)
_MAY_BE_FOREIGN = ("pend", "abhängig", "зависи", "의존")
_ABOUT_ORDER = r"(?i)depend|order|依[赖賴存]"
_MOST_COLUMNS = 12


@dataclass(frozen=True, eq=False)
class Link:
    """A firm link is an edge. One that is less plainly written only keeps its two sides from running together."""

    line: int
    earlier: list[Node]
    later: list[Node]
    firm: bool


def read_links(outline: Outline, nodes: list[Node], ids: Ids) -> list[Link]:
    links: list[Link] = []
    for node in nodes:
        if node.kind != "check":
            links += _fields(node, outline, ids)
    header: list[str] = []
    for row in _rows_outside_tasks(outline):
        line = outline.folded[row].strip().casefold()
        if not line.startswith("|"):
            header = []
        elif not header:
            header = _cells(line)
        else:
            links += _table_row(row, header, _cells(line), ids)
        if len(re.findall(r"\d+", line)) > 1:
            links += _sentences(row, line, ids, may_be_firm=row not in outline.hidden)
    return [link for link in links if link.earlier and link.later]


def _rows_outside_tasks(outline: Outline) -> Iterator[int]:
    """Code counts only under a heading about order, where it is a diagram."""
    in_tasks = {row for item in outline.items for row in item.rows}
    headings = {heading.row: heading.text for heading in outline.headings}
    heading = ""
    for row in range(len(outline.lines)):
        if row in headings:
            heading = headings[row][:200]
        elif row not in in_tasks and (row not in outline.hidden or re.search(_ABOUT_ORDER, heading)):
            yield row


def _fields(node: Node, outline: Outline, ids: Ids) -> Iterator[Link]:
    for row in node.item.rows:
        if row in outline.hidden:
            continue
        line = outline.folded[row].casefold()
        if "blocks" in line:
            for value in re.findall(_BLOCKS_FIELD, line):
                yield from _links(row, [node], without_other_numbers(value), ids, subject_waits=False)
        if any(word in line for word in _MAY_BE_FOREIGN):
            for value in re.findall(_FOREIGN_FIELD, line):
                yield _foreign_link(row, node, without_other_numbers(value), ids)


def _foreign_link(row: int, node: Node, value: str, ids: Ids) -> Link:
    """The words after "Depende de:" are not understood, so a task below counts only in the list that opens them."""
    listed, rest = ids.leading_list(value)
    above = [other for other in ids.find(listed + rest) if other.line < node.line]
    named = dict.fromkeys([*above, *ids.find(listed)])
    return Link(row + 1, [other for other in named if other not in node.lineage], [node], firm=True)


def _cells(line: str) -> list[str]:
    cells = line.strip("|").split("|")[:_MOST_COLUMNS]
    return [cell.strip(" *`") for cell in cells]


def _table_row(row: int, header: list[str], cells: list[str], ids: Ids) -> Iterator[Link]:
    if not re.fullmatch(r"(?:task|todo|任务|タスク)?s? ?(?:id|#)?", header[0]):
        return
    listed, _ = ids.leading_list(cells[0])
    subject = ids.find(listed)
    for name, cell in zip(header[1:], cells[1:], strict=False):
        label = re.match(_LABEL, name)
        if label and not name.startswith(("dependent", "depended")):
            yield from _links(row, subject, without_other_numbers(cell), ids, subject_waits=not label["holds"])


def _sentences(row: int, line: str, ids: Ids, may_be_firm: bool) -> Iterator[Link]:
    for sentence in re.split(r"[;|]|\.(?:\s|$|(?=[^\x00-\x7f]))", without_other_numbers(line)):
        labels = list(re.finditer(_LABEL, sentence))
        subject = sentence[: labels[0].start()] if labels else ""
        for index, label in enumerate(labels):
            is_last = index + 1 == len(labels)
            rest = sentence[label.end() : None if is_last else labels[index + 1].start()]
            target, following = (rest, "") if is_last else _split_between_labels(rest)
            if not re.search(_DENIAL, subject[-40:]):
                yield from _clause(row, subject, label, target, ids, may_be_firm and index == 0)
            subject = following


def _split_between_labels(text: str) -> tuple[str, str]:
    """In "T1 blocks T2, T3 blocks T4" the comma parts two clauses. In "T1 → T2 → T3" T2 belongs to both."""
    target, comma, subject = text.rpartition(",")
    return (target, subject) if comma else (text, text)


def _clause(row: int, subject: str, label: re.Match[str], target: str, ids: Ids, may_be_firm: bool) -> Iterator[Link]:
    named = ids.find(subject)
    _, other_words = ids.leading_list(re.sub(_AUXILIARIES, " ", subject))
    if may_be_firm and not other_words and not label["arrow"]:
        plainly_named = ids.find(re.sub(r"\([^()]*+\)", " ", subject))
        yield from _links(row, plainly_named, target, ids, subject_waits=bool(label["waits"]))
        if plainly_named:
            return
    targets = ids.find(target)
    if targets:
        yield Link(row + 1, named, targets, firm=False)
    else:  # The label may come last, as in "T2 は T1 に依存".
        yield Link(row + 1, named[:1], named[1:], firm=False)


def _links(row: int, subject: list[Node], target: str, ids: Ids, subject_waits: bool) -> Iterator[Link]:
    """What a label says of its subject: firmly for the list that opens `target`, loosely for any id after that."""
    listed, rest = ids.leading_list(target)
    if rest and not re.search("[a-z]", re.sub(r"\b(?:and|to)\b", "", listed)):  # "needs 5 fixtures"
        listed, rest = "", target
    own = {box for node in subject for box in node.lineage}
    others = [node for node in ids.find(listed) if node not in own]
    if subject_waits:
        yield Link(row + 1, others, subject, firm=True)
    else:
        yield Link(row + 1, subject, others, firm=True)
    yield Link(row + 1, subject, ids.find(rest), firm=False)
