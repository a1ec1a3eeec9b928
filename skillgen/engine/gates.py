"""The one mechanism behind every review: a verdict holds for what it judged, and rounds run out."""

from typing import Literal

from skillgen.config import Config
from skillgen.engine.facts import Accepted, Granted
from skillgen.engine.state import State
from skillgen.engine.steps import STOP, Ask, Option

type Standing = Literal["passed", "judge", "mend", "ask"]


def standing(state: State, config: Config, key: str, subject: str) -> Standing:
    gate = state.gates[key]
    if subject in gate.passed:
        return "passed"
    if _is_spent(state, config, key) or (gate.outcome == "spec-problem" and not gate.heard):
        return "ask"
    if gate.outcome == "fail" and gate.findings and not gate.mended:
        return "mend"
    return "judge"


def _is_spent(state: State, config: Config, key: str) -> bool:
    # The second bound ends the case of a judge that passes but keeps changing what it judged.
    gate = state.gates[key]
    return gate.failures >= config.caps.rounds + gate.granted or gate.rounds >= 4 * config.caps.rounds + gate.granted


def question(state: State, config: Config, key: str, subject: str, *more: Option) -> Ask:
    gate = state.gates[key]
    name, _, task = key.partition(":")
    title = f"The {name} gate of {task}" if task else f"The {name} gate"
    if gate.outcome == "spec-problem":
        text = f"{title} found a problem in the spec itself, which is yours to settle:\n{gate.summary}"
        again = "I have corrected the spec, or left a note: judge it again"
    else:
        text = "\n- ".join([f"{title} has not passed in {gate.rounds} rounds.", *(gate.findings or [gate.summary])])
        again = "Allow one more round"
    accept = Option("accept", "Accept it as it is", [Accepted(key, subject)])
    grant = Option("more", again, [Granted(key, rounds=int(_is_spent(state, config, key)))])
    return Ask("gate", text, [accept, grant, *more, STOP], "more")
