"""Format 1 as format 2. Nothing else knows the old format, and no stored line is rewritten."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from skillgen.engine import events, facts
from skillgen.engine.debt import named_in
from skillgen.repo.codec import FORMAT, decode, encode

type _Old = dict[str, Any]

_UNCHANGED = (
    *("named", "resolved", "reopened", "advisory", "accepted", "granted", "followed", "based"),
    *("owed", "paid", "carried", "shown", "created", "confirmed"),
)


def upgraded(old: _Old) -> list[facts.Event]:
    """Going through the codec checks what was read, as for a line of today's format."""
    return [decode(encode(replace(event, id=old["id"], at=old["at"]))) for event in _events(old)]


def _events(old: _Old) -> Iterator[facts.Event]:
    match old["type"]:
        case kind if kind in _UNCHANGED:
            yield decode(old | {"v": FORMAT})
        case "noted":
            yield events.Noted(old["text"], old["tasks"], taken_in=True)
        case "claimed":
            yield events.Inherited(old["tasks"][0], old["paths"])
        case "reported":
            yield from _reported(old)
        case "failed":
            yield events.Failed("", old["marks"], old["outcome"], old["reason"], old["charged"])
        case "committed":
            yield from _committed(old)
        case "dispatched":
            yield from _dispatched(old)
        case "closed":
            yield events.Resumed({}, 0)
        case "upgrading":
            boxes = old["boxes"]
            yield events.Upgrading({id: box[0] for id, box in boxes.items()}, [id for id in boxes if boxes[id][1]])


def _reported(old: _Old) -> Iterator[facts.Event]:
    yield events.Reported(
        **{key: old[key] for key in ("job", "role", "tasks", "gate", "outcome", "summary", "undone")},
        ran=[f"{each['command']} (exit {each['exit']})" for each in old["ran"]],
        findings=[events.Finding(each["priority"], each["text"]) for each in old["findings"]],
        departures=old["departures"],
        parked=old["parked"],
    )
    if old["gate"]:
        yield facts.Judged(old["gate"], old["subject"], old["outcome"])


def _committed(old: _Old) -> Iterator[facts.Event]:
    if old["what"] == "wave":
        ticks = []
        for task in old["tasks"]:
            commands = [*old["verify"][task], *old["checks"]]
            debts = sorted(named_in(old["covers"]))
            ticks.append(facts.Tick(task, commands, bool(commands), "checkout", False, 0, "", {}, debts))
        yield facts.Landed("wave", old["wave"], old["started"], ticks, old["files"])
    elif old["what"] == "rollback":
        yield facts.Landed("rollback", old["wave"])
        yield facts.Reopened(old["tasks"])
    else:
        kept = {key: old[key] for key in ("folder", "override", "overridden") if key in old}
        yield facts.Landed(old["what"], **kept)


def _dispatched(old: _Old) -> Iterator[facts.Event]:
    """An open wave is dispatched again. What its workers left in their files is theirs, not the user's."""
    last_job = max(int(job["id"][1:]) for job in old["jobs"])
    if "wave" in old:
        yield events.Resumed({unit["id"]: unit["files"] for unit in old["units"]}, last_job)
    else:
        yield events.Resumed(None, last_job)
