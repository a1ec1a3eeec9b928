"""The events of format 1, as those of format 2."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from skillgen.engine import events, facts
from skillgen.engine.debt import named_in
from skillgen.repo.codec import FORMAT, OLD_DIGEST, decode, encode

type Old = dict[str, Any]

_UNCHANGED = (
    *("named", "resolved", "reopened", "advisory", "granted", "followed"),
    *("owed", "paid", "carried", "shown", "created", "confirmed"),
)


def upgraded(old: Old) -> list[facts.Event]:
    """Going through the codec checks what was read, as for a line of today's format."""
    return [decode(encode(replace(event, id=event.id or old["id"], at=old["at"]))) for event in _events(old)]


def _events(old: Old) -> Iterator[facts.Event]:
    """What only 0.1 had use for gives nothing. A question that was open is asked afresh."""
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
            yield events.Failed("", _marked(old["marks"]), old["outcome"], old["reason"], old["charged"])
        case "accepted":
            yield facts.Accepted(old["gate"], _subject(old))
        case "based":
            yield facts.Based(_marked(old["requirements"]))
        case "committed":
            yield from _committed(old)
        case "began" if old["what"] == "commit" and old["event"]["what"] == "archive":
            yield events.Archiving(old["event"]["folder"], id=old["event"]["id"])
        case "upgrading":
            boxes = old["boxes"]
            yield events.Upgrading({id: box[0] for id, box in boxes.items()}, [id for id in boxes if boxes[id][1]])


def _marked(digests: dict[str, str]) -> dict[str, str]:
    return {key: OLD_DIGEST + digest for key, digest in digests.items()}


def _subject(old: Old) -> str:
    return f"{OLD_DIGEST}{old['subject']}"


def _reported(old: Old) -> Iterator[facts.Event]:
    yield events.Reported(
        **{key: old[key] for key in ("job", "role", "tasks", "gate", "outcome", "summary", "undone")},
        ran=[f"{each['command']} (exit {each['exit']})" for each in old["ran"]],
        findings=[events.Finding(each["priority"], each["text"]) for each in old["findings"]],
        departures=old["departures"],
        parked=old["parked"],
    )
    if old["gate"]:
        yield facts.Judged(old["gate"], _subject(old), old["outcome"])


def _committed(old: Old) -> Iterator[facts.Event]:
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
        yield facts.Landed("documents" if old["what"] == "withdrawal" else old["what"], **kept)
