"""Task ids in running text, in any language.

The patterns are strings, compiled on first use, since most plans never need them.
"""

import re
from collections.abc import Iterator

from skillgen.plan.model import Finding, PlanError
from skillgen.plan.outline import Outline
from skillgen.plan.tree import Node
from skillgen.rules import MAX_EDGES

_TOKEN = r"[a-z0-9]++(?:[._-][a-z0-9]++)*+"
_TASK_PREFIX = r"^(?:task|todo)s?-?(?=\d)"
_RANGE = r"[\s*`]*+(?:[-–—~〜]|\.{2,3}|to|through|até|[aà]|bis|至|到)[\s*`#]*+(?:tasks?\s*+)?"
_MORE = r"(?:[\s,/&+~–—-]|and\b)++"
_OTHER_NUMBERS = (
    r"(?<![a-z-])(?:requirements?|reqs?|requisitos?|requerimientos?|exigences?|anforderung(?:en)?|需求|要件|요구\s?사항"
    rf"|требовани\w|propert(?:y|ies)|version|§)[*_\s:.]*+[a-z]{{0,3}}-?\d[\da-z.]*+(?:{_MORE}[a-z]{{0,3}}-?\d[\da-z.]*+)*+"
    rf"|(?<![a-z])(?:phase|wave|stage|story|stories|round|阶段)s?\s*+\d[\d.]*+(?:{_MORE}\d++(?!\.\d))*+"
    r"|^[ \t>]*+\d++[.)]\s"
)
_BESIDE = r"(?:parallel(?:ly)? (?:with|to)\b[^();\n]{0,100}|可以?[与和][^;并\n]{1,80}并行)"
_DENIAL = r"(?:\bnot|n't|cannot|never|\bno)\b[^();\n]{0,30}\Z"
_WAITING = (
    r"(?:\b(?:after|requires?|needs?|prerequisites?|depends)\b|依[赖賴]|前置)"
    r"((?:(?!parallel|none|[无無]|并行)[^();\n]){0,100})"
)


def without_other_numbers(text: str) -> str:
    """Folded text in lower case, less the numbers of requirements, phases and list items."""
    return re.sub(_OTHER_NUMBERS, " ~~ ", text.casefold(), flags=re.M)


def mentioned(task: Node, outline: Outline) -> set[str]:
    """The words of a task that may be ids of tasks that it needs.

    One that states its dependencies is believed, unless it also says something like "after T1".
    """
    rows = [row for row in task.item.rows if row not in outline.hidden]
    text = "\n".join(outline.folded[row] for row in rows)[task.item.column :]
    text = without_other_numbers(text)
    waiting = " ".join(re.findall(_WAITING, text))
    others = "" if task.states else re.sub(_BESIDE, _unless_denied, text)
    words: set[str] = set()
    for token in re.findall(_TOKEN, f"{waiting} {others}"):
        word = re.sub(_TASK_PREFIX, "", token)
        words.update((word, word.removeprefix("t")))  # T2 may mean the task 2.
        for first, last in _halves(word):
            words.update((first, last))
    return words


def _unless_denied(beside: re.Match[str]) -> str:
    """Drop "in parallel with T1", which vouches for T1, but keep "not in parallel with T1"."""
    before = beside.string[max(0, beside.start() - 40) : beside.start()]
    return beside[0] if re.search(_DENIAL, before) or before.endswith("不") else ""


def _halves(word: str) -> Iterator[tuple[str, str]]:
    """Each way to read a word such as t1-t3 as a range."""
    for dash in re.finditer(r"(?<=\d)-", word[:60]):
        yield word[: dash.start()], word[dash.end() :]


class Ids:
    """Finds the boxes that a piece of text names. An id that several boxes share names none."""

    def __init__(self, nodes: list[Node]) -> None:
        self._named = [node for node in nodes if node.fields.id]
        self._position = {node: index for index, node in enumerate(self._named)}
        self._boxes: dict[str, Node | None] = {}
        for node in self._named:
            key = node.fields.id.casefold()
            self._boxes[key] = None if key in self._boxes else node
        self._found = 0

    def get(self, word: str) -> Node | None:
        return self._boxes.get(re.sub(_TASK_PREFIX, "", word.casefold()))

    def find(self, text: str) -> list[Node]:
        """The boxes named in lower-case text, with ranges filled in."""
        found: list[Node] = []
        end = 0
        for token in re.finditer(_TOKEN, text):
            named = self._read(token[0])
            if not named:
                continue
            if found and re.fullmatch(_RANGE, text[end : token.start()]):
                found += self._between(found[-1], named[0])
            found += named
            end = token.end()
        return list(dict.fromkeys(found))

    def leading_list(self, text: str) -> tuple[str, str]:
        """Lower-case text split where it stops being a plain list of ids. Remarks in brackets are dropped."""
        text = re.sub(r"\([^()]*+\)", " ", text)
        for word in re.finditer(rf"{_TOKEN}|[^\W_]|~~", text):
            joins = word[0] in ("task", "tasks", "todo", "todos", "and", "to", "through", "任", "务", "和")
            if not joins and not self._read(word[0]):
                return text[: word.start()], text[word.start() :]
        return text, ""

    def _read(self, word: str) -> list[Node]:
        node = self.get(word)
        if node:
            return [node]
        for first, last in _halves(word):
            start = self.get(first)
            end = self.get(last) or self.get(first[: -len(last)] + last)  # T010-12
            if start and end:
                return [start, *self._between(start, end), end]
        return []

    def _between(self, first: Node, last: Node) -> list[Node]:
        between = self._named[self._position[first] + 1 : self._position[last]]
        self._found += len(between)
        if self._found > MAX_EDGES:
            message = f"ranges of ids stand for more than {MAX_EDGES:,} dependencies; write fewer or shorter ones"
            raise PlanError("", [Finding(1, 1, "E002", message)])
        return [node for node in between if node.kind == "task"]
