"""The run itself: take every step that can be taken, then wait for an agent or the queue."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue

from skillgen.drivers import effects
from skillgen.drivers.session import Session
from skillgen.engine import apply, steps
from skillgen.engine.events import Answered
from skillgen.engine.situation import Situation
from skillgen.errors import SkillgenError
from skillgen.repo.git import Occupied
from skillgen.runner.agent import Setting
from skillgen.runner.branching import reopening
from skillgen.runner.crew import Crew
from skillgen.runner.narrator import Narrator
from skillgen.runner.pace import Pace
from skillgen.runner.progress import Progress
from skillgen.runner.queue import QueueThread

_TICK_SECONDS = 1


def require_isolation(now: Situation) -> None:
    if not now.is_isolated:
        raise SkillgenError("this project's checks run in the checkout (`isolate: false`), so only chat can apply it")


class Loop:
    def __init__(
        self, session: Session, setting: Setting, budget: float | None, yes: bool, tell: Callable[[Progress], None]
    ) -> None:
        self._session = session
        self._yes = yes
        self._wakings: SimpleQueue[None] = SimpleQueue()  # Unlike a lock, it can be used in a signal's handler.
        self._pace = Pace(session.change.config, budget)
        self._queue = QueueThread(session, self._wake)
        self._crew = Crew(session, setting, self._pace, self._wake)
        self._now = session.situation()
        self._narrator = Narrator(session, self._crew, tell)
        self._is_stale = False  # Whether the session's view is to be read afresh.
        self._retry_at = math.inf  # When to decide again, even if nothing has ended.
        self._trouble, self._troubled_since = ("", ""), 0.0  # An error that is being waited out, and the tip then.
        self._queue.lock.acquire()

    def _wake(self) -> None:
        self._wakings.put(None)

    def stop(self, why: str) -> None:
        self._pace.stop(why)
        self._wake()

    @property
    def _is_busy(self) -> bool:
        return bool(self._crew.out) or self._queue.is_busy

    def run(self) -> steps.Action:
        """Until nothing can run without the user."""
        try:
            while not self._pace.halt:
                if action := self._turn():
                    return action
                self._wait()
            return steps.Halted(self._pace.halt)
        finally:
            self._wind_up()
            self._is_stale = True

    def _turn(self) -> steps.Action | None:
        self._retry_at = math.inf
        if self._crew.has_news:
            self._is_stale = True
            self._say(*self._crew.take_in(self._now))
        try:
            action = self._take_steps()
        except SkillgenError as error:
            self._wait_out(error)
            return None
        if not self._queue.is_busy:
            self._trouble = "", ""
        return action

    def _wait_out(self, error: SkillgenError) -> None:
        """An error, like a question, waits until no agent is at work: the user may have put it right by then."""
        if self._pace.halt:
            return
        will_pass = isinstance(error, Occupied)
        if not will_pass and not self._is_busy:
            raise error
        trouble = str(error), self._now.repository.tip
        if trouble != self._trouble:
            self._trouble, self._troubled_since = trouble, time.monotonic()
            self._say(f"Waiting: {error}")
        elif not self._is_busy and time.monotonic() - self._troubled_since > self._now.config.caps.job_seconds:
            raise error
        self._is_stale = True
        if will_pass or error is not self._queue.last_error:  # Hooks that have failed are not run every second.
            self._retry_at = time.monotonic() + _TICK_SECONDS

    def _take_steps(self) -> steps.Action | None:
        """None if there is something to wait for."""
        while not self._pace.halt and not self._crew.is_editing:
            now = self._look()
            self._say(*self._crew.follow(now))
            waiting: list[steps.Action] = []
            if any(self._take(now, step, waiting) for step in self._steps(now)):
                continue
            if self._is_busy or self._retry_at < math.inf:
                return None
            status = self._session.change.command("status")
            return waiting[0] if waiting else steps.Halted(f"Nothing can run; see {status}")
        return None

    def _look(self) -> Situation:
        session = self._session
        self._queue.take_in()
        if self._is_stale:
            session.forget()
            self._is_stale = False
        if session.change.state.moving or session.change.state.stashing:  # An error has cut that short.
            effects.recover(session)
        self._now = session.situation()._replace(slots=self._pace.slots, queue_is_busy=self._queue.is_busy)
        require_isolation(self._now)
        return self._now

    def _steps(self, now: Situation) -> Iterable[steps.Step]:
        reopen = reopening(now) if self._session.change.branch else None
        return [reopen] if reopen else apply.steps(now)

    def _take(self, now: Situation, step: steps.Step, waiting: list[steps.Action]) -> bool:
        """Whether the step was taken. An action that has to wait for the user is added to `waiting`."""
        match step:
            case steps.Ask(kind="start" | "commands") if self._yes:
                self._narrator.introduce(now)
                self._session.append(Answered(step.id, "go"), *step.options[0].events)
            case steps.Ask() if self._crew.out:
                self._narrator.mention(now, step)
                return False
            case steps.Ask() | steps.Done() | steps.Halted():
                waiting.append(step)
                return False
            case steps.Run() | steps.Land():
                if self._queue.is_busy:
                    return False
                self._narrator.introduce(now)
                if isinstance(step, steps.Run) and not now.state.units:  # No job's row shows that this is going on.
                    self._say(f"Checking the branch: {steps.some([check.command for check in step.checks], 3)}")
                self._queue.start(now, step)
            case steps.Dispatch() | steps.Chore():
                return self._start(now, step, waiting)
            case _:
                effects.perform(self._session, now, step)
        return True

    def _start(self, now: Situation, step: steps.Dispatch | steps.Chore, waiting: list[steps.Action]) -> bool:
        if self._pace.is_spent(self._crew.usd):
            waiting.append(steps.Halted(f"The budget is spent (${self._crew.usd or 0:.2f}), and jobs are left to do."))
            return False
        if time.monotonic() < self._pace.resumes_at:
            self._retry_at = self._pace.resumes_at
            return False
        if isinstance(step, steps.Chore) and self._is_busy:
            return False
        self._narrator.introduce(now)
        self._yes = False  # It answered for the commands that were shown at the start, and for no later one.
        if isinstance(step, steps.Dispatch):
            effects.perform(self._session, now, step)
        elif self._session.change.branch and now.layout.config in step.paths:
            self._session.append(*step.events)  # The config is the checkout's, which is left alone. The user is asked.
        else:
            self._say(self._crew.start_chore(now, step))
        return True

    def _wait(self) -> None:
        """A waking is only a hint to look, so one that is left over or missed does no harm."""
        while not (self._pace.halt or self._crew.has_news or self._queue.has_news):
            left = self._retry_at - time.monotonic()
            if left <= 0 or self._has_user_spoken():
                self._is_stale = True
                return
            self._say()
            with self._queue.unlocked(), suppress(Empty):
                self._wakings.get(timeout=min(left, _TICK_SECONDS))

    def _has_user_spoken(self) -> bool:
        """By `note` or `answer`, which append to the journal."""
        journal = self._session.change.journal
        known = len(journal.events)
        journal.read_more()
        return len(journal.events) > known

    def _wind_up(self) -> None:
        """End every agent and its commands, and keep their work."""
        self._crew.stop()
        if self._queue.is_busy:
            self._queue.stop()
        self._say(*self._crew.dismiss(self._now))

    def _say(self, *messages: str) -> None:
        self._narrator.say(self._now, *messages)
