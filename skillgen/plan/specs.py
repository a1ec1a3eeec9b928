"""Requirements in OpenSpec's spec files, and which tasks cover them.

OpenSpec reads a spec line by line, not as Markdown: it knows fences and its own headings, and nothing of comments,
indentation or underlined headings. What it reads is what gets archived, so requirements are read its way here.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillgen.plan.model import Box
from skillgen.plan.outline import fold, read_outline
from skillgen.project import read_text

_OPERATIONS = {f"{each.lower()} requirements": each for each in ("ADDED", "MODIFIED", "REMOVED", "RENAMED")}
_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)(.*)")
_SECTION = re.compile(r"##\s(.+)")
_HEADING = re.compile(r"###\s*+(?ai:Requirement):(.+)")
_MENTION = re.compile(r"\s*+(?P<bullet>[-*+])?\s*+(?:(?P<side>FROM|TO):\s*+)?`?###\s*+Requirement:(?P<name>.+)")


class Requirement(NamedTuple):
    capability: str
    name: str
    operation: str  # Empty in a main spec.
    text: str
    was: str = ""  # The name before a rename.


def sections(source: str) -> Iterator[tuple[int, str, str]]:
    """Each heading's level and words, with all the text that it stands over."""
    outline = read_outline(source)
    ends = [len(outline.lines)] * 7
    found = []
    for heading in reversed(outline.headings):
        body = "\n".join(line.rstrip() for line in outline.lines[heading.end : ends[heading.level]])
        found.append((heading.level, heading.text, body.strip()))
        ends[heading.level :] = [heading.row] * (7 - heading.level)
    return reversed(found)


class _Line(NamedTuple):
    text: str
    fenced: bool

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return None if self.fenced else pattern.match(self.text)


def parse_requirements(source: str, capability: str) -> Iterator[Requirement]:
    """Those of a delta's four kinds of section, or of a main spec's `## Requirements`."""
    for title, lines in _split(_lines(source), _SECTION):
        title = title.strip().lower()
        operation = _OPERATIONS.get(title, "")
        if operation == "RENAMED":
            for old, new in _renames(lines):
                yield Requirement(capability, new, operation, f"Renamed from: {old}", old)
        elif operation or title == "requirements":
            for name, body in _split(lines, _HEADING):
                text = "\n".join(line.text.rstrip() for line in body)
                yield Requirement(capability, _name(name), operation, text.strip())
        if operation == "REMOVED":
            for name in _bullets(lines):
                yield Requirement(capability, name, operation, "")


def has_purpose(source: str) -> bool:
    return any(title.strip().lower() == "purpose" for title, _ in _split(_lines(source), _SECTION))


def _lines(source: str) -> Iterator[_Line]:
    opening = ""
    for text in re.split(r"\r\n?|\n", source.removeprefix("\ufeff")):
        fence = _FENCE.match(text)
        yield _Line(text, bool(opening or fence))
        if fence and not opening:
            opening = fence[1]
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""


def _split(lines: Iterable[_Line], heading: re.Pattern[str]) -> list[tuple[str, list[_Line]]]:
    """The words of each such heading, with the lines up to the next."""
    parts: list[tuple[str, list[_Line]]] = []
    for line in lines:
        found = line.match(heading)
        if found:
            parts.append((found[1], []))
        elif parts:
            parts[-1][1].append(line)
    return parts


def _name(words: str) -> str:
    """Without a heading's closing run of #, which needs a space before it: `C#` keeps its sign."""
    words = words.lstrip().rstrip(" \t")
    unclosed = words.rstrip("#")
    if unclosed.endswith((" ", "\t")):
        return unclosed.strip()
    return words.strip()


def _mentioned(mention: re.Match[str]) -> str:
    return _name(mention["name"].strip().removesuffix("`"))


def _bullets(lines: list[_Line]) -> Iterator[str]:
    for line in lines:
        mention = line.match(_MENTION)
        if mention and mention["bullet"] and not mention["side"]:
            yield _mentioned(mention)


def _renames(lines: list[_Line]) -> Iterator[tuple[str, str]]:
    old = None
    for line in lines:
        mention = line.match(_MENTION)
        if mention and mention["side"] == "FROM":
            old = _mentioned(mention)
        elif mention and mention["side"] == "TO" and old is not None:
            yield old, _mentioned(mention)
            old = None


def delta_files(change: Path) -> dict[str, Path]:
    """A change folder's delta specs, by capability. OpenSpec skips hidden folders, and a spec in no folder."""
    files = {}
    for path in sorted((change / "specs").glob("*/**/spec.md")):
        capability = path.parent.relative_to(change / "specs").as_posix()
        if path.is_file() and "/." not in f"/{capability}":
            files[capability] = path
    return files


def delta_requirements(change: Path) -> list[Requirement]:
    """The requirements in a change folder's delta specs."""
    found = []
    for capability, path in delta_files(change).items():
        found += [each for each in parse_requirements(read_text(path), capability) if each.operation]
    return found


def name_parts(names: str) -> tuple[str, ...]:
    """A name, or a list of them, split at commas and reduced to what matters when comparing."""
    parts = re.split(r"[,;]", re.sub(r"[`*\"“”]|requirement:", "", fold(names).casefold()))
    return tuple(filter(None, (" ".join(part.split()).strip(".") for part in parts)))


def covered(boxes: Iterable[Box], names: Iterable[str]) -> set[str]:
    """Those of `names` that the boxes' `covers` fields list. A name may itself hold commas."""
    wanted = {name: name_parts(name) for name in names}
    sizes = set(map(len, wanted.values()))
    listed = {
        parts[start : start + size]
        for box in boxes
        for parts in map(name_parts, box.covers)
        for size in sizes
        for start in range(len(parts))
    }
    return {name for name, parts in wanted.items() if parts in listed}
