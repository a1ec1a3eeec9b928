import json
from collections.abc import Iterator
from pathlib import Path

import click

from skillgen.cli.output import finish, json_option
from skillgen.rules import PHASES
from skillgen.run.change import Change
from skillgen.run.driver import Action, next_action


@click.command("next")
@click.argument("name", metavar="CHANGE")
@click.option("--phase", type=click.Choice(PHASES), default="apply", show_default=True)
@json_option
def next_command(name: str, phase: str, as_json: bool) -> None:
    """Do the bookkeeping that is due, and print one action.

    It is safe to repeat, and carries on after a crash.
    """
    change = Change(name)
    action = next_action(change, phase)
    lines = [*action["notices"], *_text(action, change.again(phase))]
    finish(as_json, action, lines, action["action"], code=int(action["action"] == "halted"))


def _text(action: Action, again: str) -> Iterator[str]:
    match action["action"]:
        case "dispatch":
            calls = [job["call"] for job in action["jobs"]]
            common = {key: value for key, value in calls[0].items() if all(call.get(key) == value for call in calls)}
            common = common if calls[1:] else {}
            each = f", each with {_arguments(common)}" if common else ""
            yield f"Make these {len(calls)} task calls in one message{each}:" if calls[1:] else "Make this task call:"
            for call in calls:
                yield f"- {_arguments({key: value for key, value in call.items() if key not in common})}"
            if any(call.get("subagent_type") != "general" for call in calls):
                yield 'If the host has no such agent or category, call again with subagent_type="general" instead.'
            yield f"When all have returned: {again}"
        case "ask":
            yield f"Ask the user: {action['question']['text']}"
            yield from (f"- {option['label']}: {option['command']}" for option in action["question"]["options"])
        case "work":
            yield action["what"]
            yield f"Then: {action['command']}"
        case "halted":
            yield Path(action["report"]).read_text("utf-8").rstrip()
            yield f"This report is in {action['report']}"
        case _:
            yield action["summary"]


def _arguments(call: dict[str, object]) -> str:
    return " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in call.items())
