"""The value of a `files` field: paths, among remarks about them."""

import re
from collections.abc import Iterator

from skillgen.plan.fields.entries import CODE_SPAN, Entry

_DROPPED = "\0"  # No plan holds a NUL.
_PART = re.compile(r"(?:\{[^{}]*+\}|[^,;])++")
_AFTERWORD = re.compile(r"\s[-—–]\s|(?<=`):")
_PLAIN_PATH = re.compile(r"[\w./*-]{1,300}\.[a-z]{1,10}")
# These are compiled on first use, since a list of plain paths needs none of them.
_REMARK = r"(?:^|(?<=[\s`])|(?<=\w)(?=\([^()/]*\)\s*(?:,|$)))\([^()]*+\)(?!/)"
_AROUND_A_PATH = (
    r"(?i)^(?:and|the|new|add|create|edit|modify|update|delete|新增|新建|创建|修改|更新|删除|\w+[:：])\s+|(?<=\w)[.。]$"
)
_NO_PATH = r"(?i)n/?a|none|tb[dc]|todo|unknown|various|multiple|all|any|etc|[-—–?…]+|\.{3}|无|待定|多个"
_EXTENSION = r"(?:\.\w{1,10}|/)\Z"


def read_paths(value: Entry) -> Iterator[list[str]]:
    """The paths in each comma-separated part of the value; none for a part that is prose."""
    in_remark = False
    for part in _PART.finditer(_without_brackets(value.masked)):
        afterword = _AFTERWORD.search(part[0])
        if in_remark and not afterword:  # The comma belonged to the remark.
            continue
        in_remark = bool(afterword)
        mask = part[0][: afterword.start()] if afterword else part[0]
        text = _kept(value.text[part.start() : part.start() + len(mask)], mask).strip()
        if text:
            yield _paths_in(text)


def _without_brackets(masked: str) -> str:
    """Drop remarks such as "(new)", and brackets around the whole list, without moving anything."""
    if "(" in masked:
        masked = re.sub(_REMARK, lambda remark: _DROPPED * len(remark[0]), masked)
    if masked.startswith("[") and masked.endswith("]"):
        masked = _DROPPED + masked[1:-1] + _DROPPED
    return masked


def _kept(text: str, mask: str) -> str:
    if _DROPPED not in mask:
        return text
    return "".join(char for char, masked in zip(text, mask, strict=True) if masked != _DROPPED)


def _paths_in(text: str) -> list[str]:
    if _PLAIN_PATH.fullmatch(text):
        return [text]
    quoted = [span[2].strip() for span in CODE_SPAN.finditer(text)]
    if quoted:
        return [path for path in quoted if not re.fullmatch(_NO_PATH, path)]
    return _unquoted_paths(re.sub(_AROUND_A_PATH, "", text).strip("\"'“”"))


def _unquoted_paths(text: str) -> list[str]:
    words = [word for word in text.split() if word not in ("and", "和")]
    is_link = "](" in text
    if not words or is_link or re.fullmatch(_NO_PATH, text):
        return []
    if all(re.search(_EXTENSION, word) for word in words):
        return words
    if words == [text] and (text.isascii() or "/" in text):  # Makefile, but not a phrase in Chinese.
        return words
    # "user guide.md" is one path, but "changes to guide.md" is prose.
    may_be_one_path = len(words) == 2 or "/" in words[0]
    return [text] if may_be_one_path and re.search(_EXTENSION, text) else []
