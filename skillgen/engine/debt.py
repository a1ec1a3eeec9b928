"""Debt: findings that did not block, kept until they are closed, waived or taken up by a task that lands."""

import re
from collections.abc import Iterable, Iterator

from skillgen.engine.facts import Owed
from skillgen.engine.secrets import masked
from skillgen.engine.state import State
from skillgen.files import digest

_MOST_LISTED = 8


def owed(change: str, priority: str, finding: str) -> Owed:
    """The id comes from the words, so a finding that is repeated in a later round is still one item."""
    text = masked(finding)
    return Owed(f"D-{digest(change, text)[:6]}", change, priority, text)


def named_in(covers: Iterable[str]) -> set[str]:
    return {f"D-{found.lower()}" for value in covers for found in re.findall(r"(?i)\bD-([0-9a-f]{6})\b", value)}


def still_open(states: Iterable[State]) -> dict[str, Owed]:
    """The debt of these changes. An item that was reported again after it was closed is open."""
    debts: dict[str, Owed] = {}
    closed_at: dict[str, float] = {}
    for state in states:
        debts |= state.owed
        for id, at in _closings(state):
            closed_at[id] = max(at, closed_at.get(id, at))
    return {id: debt for id, debt in debts.items() if id not in closed_at or closed_at[id] < debt.at}


def _closings(state: State) -> Iterator[tuple[str, float]]:
    for paid in state.paid:
        yield paid.debt, paid.at
    for task, tick in state.ticks.items():
        for id in tick.debts:
            yield id, state.tick_landings[task].at


def listing(debts: Iterable[Owed], helper: str) -> str:
    """Lines to end a summary with."""
    debts = sorted(debts, key=lambda debt: debt.priority)
    if not debts:
        return "\nNo open debt."
    lines = [f"\n- {debt.debt} {debt.priority}: {debt.text[:200]}" for debt in debts[:_MOST_LISTED]]
    if debts[_MOST_LISTED:]:
        lines.append(f"\n- and {len(debts) - _MOST_LISTED} more; see {helper} debt")
    return f"\nOpen debt: {len(debts)}{''.join(lines)}"
