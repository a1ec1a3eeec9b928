"""The one expected error."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING
lazy from difflib import get_close_matches

if TYPE_CHECKING:
    from skillgen.plan.model import Finding


class SkillgenError(Exception):
    """Something the user can put right. The message names the cause and the fix."""

    findings: Sequence[tuple[str, Finding]] = ()  # When a plan is at fault: its path with each error.


def nearest(word: str, known: Iterable[str]) -> str:
    """A " (did you mean X?)" to append to a message, or nothing when no known word is close."""
    matches = get_close_matches(word[:80], list(known), 1)
    return f" (did you mean {matches[0]}?)" if matches else ""
