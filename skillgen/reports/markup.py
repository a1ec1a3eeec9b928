"""People's text as inert Markdown: on GitHub it mentions nobody, closes no issue and opens no HTML."""

import re
from collections.abc import Iterator

from skillgen.plan.edit import code_span

# GitHub looks for mentions and references once Markdown's escapes are undone, so only a character can part them.
_JOINER = "\N{WORD JOINER}"
_REFERENCE = re.compile(r"(?i)@(?=\w)|#(?=\d)|\bGH-(?=\d)")
# A squash merge can make the description a commit message, where a code span protects nothing.
_CLOSING = re.compile(r"(?i)(clo|fi|resol)(?=(?:se[sd]?|x(?:e[sd])?|ve[sd]?|[sxv]ing)\W{1,4}\S*(?:#|GH-|issues/)\d)")
_SPAN = re.compile(r"(?<!`)(`{1,7})(?!`)(.+?)(?<!`)\1(?!`)")
_PUNCTUATION = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?<=\d)[.)](?= |$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def prose(text: str, most: int = 200) -> str:
    """One line. Code spans are kept, and any other markup is shown as it was typed."""
    return "".join(_pieces(_one_line(text, most)))


def code(text: str, most: int = 300) -> str:
    return code_span(_one_line(text, most))


def _one_line(text: str, most: int) -> str:
    line = " ".join(text.split())
    if len(line) > most:
        line = line[: most - 1] + "…"
    if not line.isprintable():
        line = "".join(filter(str.isprintable, line))
    return _CLOSING.sub(rf"\1{_JOINER}", line.strip())


def _pieces(line: str) -> Iterator[str]:
    end = 0
    for span in _SPAN.finditer(line):
        yield _escaped(line[end : span.start()])
        last_word = line[: span.start()].rpartition(" ")[2]
        if re.search(r"(?i)://|www\.", last_word):  # A bare link would swallow the opening backtick.
            yield " "
        yield code_span(span[2]) if span[2].strip() else " "
        end = span.end()
    yield _escaped(line[end:])


def _escaped(text: str) -> str:
    text = _REFERENCE.sub(rf"\g<0>{_JOINER}", text)
    return _PUNCTUATION.sub(r"\\\g<0>", text).translate(_ENTITIES)
