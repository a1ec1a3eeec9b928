"""What an agent's output tells the runner, and what is common to reading any host's."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from enum import StrEnum
from typing import Any

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_TOO_LONG = re.compile(r"too long|too large|context[ _](?:length|window)", re.IGNORECASE)


@dataclass(frozen=True)
class Action:
    """What the agent did last, as one printable line. The words are the agent's, so they may hold a secret."""

    text: str


@dataclass(frozen=True)
class Session:
    """The id by which the agent can be resumed."""

    id: str


@dataclass(frozen=True)
class Usage:
    """Tokens and dollars. A figure that the host did not give is None. `input` excludes what a cache served."""

    input: int | None = None
    output: int | None = None  # Reasoning included.
    cache_read: int | None = None
    cache_write: int | None = None
    usd: float | None = None

    def __add__(self, other: Usage) -> Usage:
        sums: list[Any] = []
        for figures in zip(astuple(self), astuple(other), strict=True):
            given = [figure for figure in figures if figure is not None]
            sums.append(sum(given) if given else None)
        return Usage(*sums)


class Cause(StrEnum):
    KEY = "the key was refused"
    BUSY = "a rate limit or an outage"
    MODEL = "the model is unknown"
    REQUEST = "the request was refused"
    MISSING = "the agent's program is missing"
    STREAM = "the host's output cannot be read"


@dataclass(frozen=True)
class Failure:
    """The host failed, and not the task. Only `Cause.BUSY` can pass by itself."""

    cause: Cause
    detail: str  # The host's words, as one printable line. A provider may quote a part of the key.

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


type Event = Action | Session | Usage | Failure


class Reader:
    """Reads the output of one job, and of its resumption too. No input makes it raise."""

    def __init__(self) -> None:
        self.session: str | None = None
        self.usage = Usage()  # Of the whole job so far.
        self.retrying: Failure | None = None  # What the host is trying to get past, if anything.
        self._understood = False
        self._last_words = ""

    def feed(self, line: str) -> list[Event]:
        """The events in one line of standard output or error. A Usage is the job's total, and replaces the last."""
        try:
            record = json.loads(line)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            self._last_words = printable(line) or self._last_words
            return list(self.read_text(line))
        try:
            events = list(self.read_record(record))
        except LookupError, TypeError, AttributeError, ValueError:
            self._last_words = printable(line)
            return []
        self._understood = self._understood or bool(events)
        return events

    def close(self, code: int | None) -> Failure | None:
        """The failure that shows only at the end. `code` is the exit code, or None if the runner ended the agent."""
        if self.retrying:
            return self.retrying
        if code is None or self._understood:
            return None
        return Failure(Cause.STREAM, f"exit code {code}, after {self._last_words or 'no output'}")

    def read_record(self, record: dict[str, Any]) -> Iterable[Event]:
        """A host's own part: the events in a JSON line. It may raise for one of a shape that it does not expect."""
        return ()

    def read_text(self, line: str) -> Iterable[Event]:
        """Likewise for any other line."""
        return ()

    def begin(self, session: str) -> Iterator[Session]:
        if not re.fullmatch(r"\w[\w-]{0,127}", session):  # It becomes an argument of the command that resumes.
            raise ValueError(session)
        if session != self.session:
            self.session = session
            yield Session(session)

    def retry(self, failure: Failure | None, attempt: int) -> Iterator[Event]:
        """Note that the host is trying again. One refusal can be a login that is being renewed; a second is final."""
        self.retrying = failure
        if failure and failure.cause is not Cause.BUSY and attempt > 1:
            yield failure
        elif failure:
            yield Action(f"retrying after {failure.detail}")


def failure_of(status: int | None, message: str) -> Failure | None:
    """What a provider's answer means. A conversation that grew too long is the job's doing, so it is no failure."""
    detail = printable(message)
    if status in (401, 402, 403):
        return Failure(Cause.KEY, detail)
    if status == 404:
        return Failure(Cause.MODEL, detail)
    if status in (408, 409, 429) or (status or 0) >= 500:
        return Failure(Cause.BUSY, detail)
    if _TOO_LONG.search(detail):
        return None
    return Failure(Cause.REQUEST if status else Cause.BUSY, detail)


def tool_action(tool: str, subject: object) -> Action:
    return Action(printable(f"{tool} {subject or ''}"))


def printable(text: str, width: int = 300) -> str:
    plain = _ESCAPES.sub("", text[: width * 4])
    letters = [letter if letter.isprintable() else " " for letter in plain]
    return " ".join("".join(letters).split())[:width]
