"""The one mechanism behind every review: a verdict holds for what it judged, and rounds run out."""

from dataclasses import asdict
from typing import Literal

from skillgen.config import Config
from skillgen.rules import ROLES, Tier
from skillgen.run.core.state import Job, State, event
from skillgen.run.core.steps import STOP, Ask, Option

Standing = Literal["passed", "judge", "mend", "ask"]


def in_tier(tier: Tier, *roles: str) -> list[str]:
    return [role for role in roles if tier in ROLES[role].tiers]


def standing(state: State, config: Config, key: str, subject: str) -> Standing:
    gate = state.gate(key)
    if subject in gate.passed:
        return "passed"
    outcome = gate.last["outcome"] if gate.last else ""
    if _spent(state, config, key) or (outcome == "spec-problem" and not gate.heard):
        return "ask"
    return "mend" if outcome == "fail" and not gate.mended else "judge"


def _spent(state: State, config: Config, key: str) -> bool:
    # The second bound ends the case of a judge that passes but keeps changing what it judged.
    gate = state.gate(key)
    return gate.failures >= config.caps.rounds + gate.granted or gate.rounds >= 4 * config.caps.rounds + gate.granted


def question(state: State, config: Config, key: str, subject: str, *more: Option) -> Ask:
    gate = state.gate(key)
    name, _, task = key.partition(":")
    title = f"The {name} gate of {task}" if task else f"The {name} gate"
    last = gate.last or {"outcome": "", "summary": ""}
    if last["outcome"] == "spec-problem":
        text = f"{title} found a problem in the spec itself, which is yours to settle:\n{last['summary']}"
        again = "I have corrected the spec, or left a note: judge it again"
    else:
        text = "\n- ".join([f"{title} has not passed in {gate.rounds} rounds.", *(gate.findings or [last["summary"]])])
        again = "Allow one more round"
    return Ask(
        "gate",
        text,
        [
            Option("accept", "Accept it as it is", [event("accepted", gate=key, subject=subject)]),
            Option("more", again, [event("granted", gate=key, rounds=int(_spent(state, config, key)))]),
            *more,
            STOP,
        ],
    )


def numbered(state: State, jobs: list[Job]) -> list[dict[str, object]]:
    """New jobs as a `dispatched` event holds them."""
    return [
        {key: value for key, value in asdict(job).items() if key not in ("origin", "report")} | {"id": f"j{number}"}
        for number, job in enumerate(jobs, state.last_job + 1)
    ]
