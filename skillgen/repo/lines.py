"""Reading the lines of a record or a journal, of any format."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skillgen.engine.facts import Event
from skillgen.errors import SkillgenError
from skillgen.repo.codec import Newer, decode
lazy from skillgen.repo.upgrade.events import upgraded

_MERGE_MARKER = re.compile(rb"<{7}|={7}|>{7}|\|{7}")


class Line(NamedTuple):
    text: bytes
    id: str
    format: int
    events: list[Event]


def read_lines(lines: Iterable[bytes], source: str, fix: str, first: int = 1) -> Iterator[Line]:
    """A line holds one object, or a list of those that were written together."""
    for number, line in enumerate(lines, first):
        text = line.removeprefix(b"\xef\xbb\xbf").strip()
        if not text or _MERGE_MARKER.match(text):  # Both sides of a merge are facts.
            continue
        try:
            yield _read(text)
        except Newer:
            advice = f"upgrade skillgen. If the line was edited by hand, {fix}"
            raise SkillgenError(f"{source}:{number}: this was written by a newer skillgen; {advice}") from None
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            raise SkillgenError(f"{source}:{number}: this line is damaged; {fix}") from None


def _read(text: bytes) -> Line:
    parsed = json.loads(text)
    batch = parsed if isinstance(parsed, list) else [parsed]
    events: list[Event] = []
    for data in batch:
        if not data["id"]:
            raise ValueError(data)
        events += upgraded(data) if data["v"] == 1 else [decode(data)]
    return Line(text, str(batch[0]["id"]), batch[0]["v"], events)
