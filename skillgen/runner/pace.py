"""When jobs may start: not beyond the budget, and more slowly while the host is in trouble."""

import time

from skillgen.config import Config
from skillgen.hosts.events import Cause, Failure

# Pauses as parts of `caps.job_seconds`: by default 5 s, 15 s, 45 s, 2 min and 5 min.
_PAUSES = (1 / 360, 1 / 120, 1 / 40, 1 / 15, 1 / 6)


class Pace:
    def __init__(self, config: Config, budget: float | None) -> None:
        self.slots = self._most = config.max_parallel
        self.halt = ""  # Why the run must stop at once.
        self._budget, self._seconds = budget, config.caps.job_seconds
        self._strikes = 0
        self._paused_at = self.resumes_at = 0.0

    def stop(self, why: str) -> None:
        """The first reason stands."""
        self.halt = self.halt or why

    def is_spent(self, usd: float | None) -> bool:
        return self._budget is not None and (usd or 0) >= self._budget

    def succeeded(self, usd: float | None) -> None:
        self._strikes = 0
        self.slots = min(self._most, self.slots + 1)
        if self._budget is not None and usd is None:
            self.stop("The host gave no cost for a job, so --budget cannot be kept. Run again without it.")

    def failed(self, failure: Failure, started: float) -> str:
        """Note a failure of the host, for a job that was started then. It gives what to tell the user, if anything."""
        if failure.cause is not Cause.BUSY:
            self.stop(f"The run stopped because {failure}\nThat cost no attempt. Put it right, and run this again.")
            return ""
        if started <= self._paused_at:  # It met the trouble that we are already waiting out.
            return ""
        if self._strikes == len(_PAUSES):
            self.stop(f"The host still has {failure}\nThat cost no attempt. Run this again later.")
            return ""
        seconds = _PAUSES[self._strikes] * self._seconds
        self._strikes += 1
        self._paused_at = time.monotonic()
        self.resumes_at = self._paused_at + seconds
        self.slots = max(1, self.slots // 2)
        return f"The host has {failure}; waiting {seconds:.0f} s, then going on with {self.slots} at a time."
