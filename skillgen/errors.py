"""The one expected error."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillgen.plan.model import Finding


class SkillgenError(Exception):
    """Something the user can put right. The message names the cause and the fix."""

    findings: Sequence[tuple[str, Finding]] = ()  # When a plan is at fault: its path with each error.


def nearest(word: str, known: Iterable[str]) -> str:
    """A " (did you mean X?)" to append to a message, or nothing when no known word is close."""
    from difflib import get_close_matches

    return "".join(f" (did you mean {match}?)" for match in get_close_matches(word[:80], list(known), 1))
