"""Debt: findings that did not block, kept until they are closed, waived or covered by a committed task."""

import re
from collections import Counter
from collections.abc import Iterable

from skillgen.files import digest
from skillgen.run.core.state import Event, event


def owed(change: str, priority: str, text: str) -> Event:
    """The id comes from the words, so a finding that is repeated in a later round is still one item."""
    return event("owed", debt=f"D-{digest(change, text)[:6]}", change=change, priority=priority, text=text)


def named_in(covers: Iterable[str]) -> set[str]:
    return {f"D-{found.lower()}" for value in covers for found in re.findall(r"(?i)\bD-([0-9a-f]{6})\b", value)}


def still_open(events: Iterable[Event]) -> dict[str, Event]:
    debts: dict[str, Event] = {}
    paid: Counter[str] = Counter()
    for each in events:
        if each["type"] == "owed":
            debts[each["debt"]] = each
        elif each["type"] == "paid":
            paid[each["debt"]] += 1
        elif each["type"] == "committed":
            covered = [id for name in each.get("covers", ()) for id in named_in([name])]
            (paid.subtract if each["what"] == "rollback" else paid.update)(covered)
    return {id: debt for id, debt in debts.items() if paid[id] <= 0}


def listing(events: Iterable[Event], helper: str) -> str:
    """Lines to end a summary with."""
    debts = sorted(still_open(events).values(), key=lambda debt: debt["priority"])
    lines = [f"\n- {debt['debt']} {debt['priority']}: {debt['text'][:200]}" for debt in debts[:8]]
    if debts[8:]:
        lines.append(f"\n- and {len(debts) - 8} more; see {helper} debt")
    return f"\nOpen debt: {len(debts)}{''.join(lines)}" if debts else "\nNo open debt."
