"""Requirements in OpenSpec's spec files, and which tasks cover them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skillgen.plan.model import Box
from skillgen.plan.outline import fold, read_outline
from skillgen.project import read_text

_OPERATION = re.compile(r"(ADDED|MODIFIED|REMOVED|RENAMED)\s+Requirements", re.I)
_REQUIREMENT = re.compile(r"Requirement\s*:\s*", re.I)
_LISTED = re.compile(r"^[ \t]*+[-*+][ \t`]*+###\s*+Requirement:([^`\n]+)", re.I | re.M)
_RENAME = re.compile(r"^\W*(FROM|TO)\W*Requirement:\s*([^`\n]+)", re.I | re.M)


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


def parse_requirements(source: str, capability: str) -> Iterator[Requirement]:
    operation = ""
    for level, heading, body in sections(source):
        if label := _REQUIREMENT.match(heading):
            yield Requirement(capability, heading[label.end() :], operation, body)
        elif level <= 2:
            operation = match[1].upper() if (match := _OPERATION.match(heading)) else ""
            if operation == "REMOVED":  # OpenSpec takes bullets for these too.
                yield from (Requirement(capability, name.strip(), operation, "") for name in _LISTED.findall(body))
            elif operation == "RENAMED":
                names = [name.strip() for _, name in _RENAME.findall(body)]
                for old, new in zip(names[::2], names[1::2], strict=False):
                    yield Requirement(capability, new, operation, f"Renamed from: {old}", old)


def delta_requirements(change: Path) -> list[Requirement]:
    """The requirements in a change folder's delta specs."""
    return [
        requirement
        for path in sorted((change / "specs").rglob("spec.md"))
        for requirement in parse_requirements(read_text(path), path.parent.relative_to(change / "specs").as_posix())
        if requirement.operation
    ]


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
