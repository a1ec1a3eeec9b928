"""What a run tells whoever is watching it."""

from typing import NamedTuple


class JobProgress(NamedTuple):
    id: str
    role: str
    tasks: list[str]
    title: str
    state: str  # "working" while its agent is; then "queued", "checking", "in review" or "held".
    seconds: float  # How long its agent has worked.
    action: str  # What the agent did last, as one printable line.
    usd: float | None


class Progress(NamedTuple):
    """It is given for each message, and about once a second with none."""

    message: str
    jobs: list[JobProgress]
    done: int  # Of the tasks that this run is to do, those that are ticked.
    total: int
    seconds: float
    usd: float | None  # What this run has spent, if its host says.
