"""The run itself: take every step that can be taken, then wait for an agent or the queue."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue

from skillgen.drivers import effects
from skillgen.drivers.notices import notices
from skillgen.drivers.session import Session
from skillgen.engine import apply, steps
from skillgen.engine.situation import Situation
from skillgen.errors import SkillgenError
from skillgen.repo.git import Occupied
from skillgen.repo.processes import end_trees_of
from skillgen.runner.agent import Setting
from skillgen.runner.crew import Crew
from skillgen.runner.pace import Pace
from skillgen.runner.progress import Progress
from skillgen.runner.queue import QueueThread

_TICK_SECONDS = 1


class Loop:
    def __init__(
        self, session: Session, setting: Setting, budget: float | None, yes: bool, tell: Callable[[Progress], None]
    ) -> None:
        self._session, self._tell = session, tell
        self._yes = yes
        self._wakings: SimpleQueue[None] = SimpleQueue()  # Unlike a lock, it can be used in a signal's handler.
        self._pace = Pace(session.change.config, budget)
        self._queue = QueueThread(session, self._wake)
        self._crew = Crew(session, setting, self._pace, self._wake)
        self._now = session.situation()
        self._started = time.monotonic()
        self._told = len(session.events)
        self._occupied_since = 0.0
        self._queue.lock.acquire()

    def _wake(self) -> None:
        self._wakings.put(None)

    def stop(self, why: str) -> None:
        self._pace.halt = why
        self._wake()

    @property
    def _is_busy(self) -> bool:
        return bool(self._crew.out) or self._queue.is_busy

    def run(self) -> steps.Action:
        """Until nothing can run without the user."""
        try:
            while not self._pace.halt:
                action = self._turn()
                if action and not self._is_busy:
                    return action
                self._wait()
            return steps.Halted(self._pace.halt)
        finally:
            self._wind_up()

    def _turn(self) -> steps.Action | None:
        """An error, like a question, waits until no agent is at work: it may be put right by then."""
        try:
            self._take_in()
            if self._queue.error:
                raise self._queue.error
            action = self._take_steps()
        except Occupied as error:
            self._wait_for_git(error)
            return None
        except SkillgenError:
            if self._is_busy or self._pace.halt:
                return None
            raise
        self._occupied_since = 0
        return action

    def _wait_for_git(self, error: Occupied) -> None:
        self._queue.error = None
        if not self._occupied_since:
            self._occupied_since = time.monotonic()
            self._say([f"Waiting: {error}"])
        elif time.monotonic() - self._occupied_since > self._now.config.caps.job_seconds:
            raise error

    def _take_in(self) -> None:
        if not any(agent.ended for agent in self._crew.out.values()):
            return
        try:
            self._say(self._crew.take_in(self._now))
        except SkillgenError as error:  # Such as a full disk, which the next agent would meet too.
            self._pace.halt = str(error)
        self._session.forget()

    def _take_steps(self) -> steps.Action | None:
        while not self._pace.halt and not self._crew.is_editing:
            now = self._session.situation()._replace(slots=self._pace.slots, queue_is_busy=self._queue.is_busy)
            self._now = now
            self._say(self._crew.follow(now))
            waiting: list[steps.Action] = []
            if not any(self._take(now, step, waiting) for step in apply.steps(now)):
                if self._pace.pause or self._is_busy:
                    return None
                return (
                    waiting[0]
                    if waiting
                    else steps.Halted(f"Nothing can run; see {self._session.change.command('status')}")
                )
        return None

    def _take(self, now: Situation, step: steps.Step, waiting: list[steps.Action]) -> bool:
        """Whether the step was taken. An action that has to wait for the user is added to `waiting`."""
        match step:
            case steps.Ask(kind="start" | "commands") if self._yes:
                self._say([step.text])
                self._session.append(*step.options[0].events)
            case steps.Ask() | steps.Done() | steps.Halted():
                waiting.append(step)
                return False
            case steps.Run() | steps.Land():
                if self._queue.is_busy or self._queue.error:
                    return False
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
        if self._pace.pause or self._queue.error or (isinstance(step, steps.Chore) and self._is_busy):
            return False
        self._yes = False  # It answered for the commands that were shown at the start, and for no later one.
        if isinstance(step, steps.Dispatch):
            effects.perform(self._session, now, step)
        elif self._session.change.branch and now.layout.config in step.paths:
            self._session.append(*step.events)  # The config is the checkout's, which is left alone. The user is asked.
        else:
            self._say([self._crew.start_chore(now, step)])
        return True

    def _wait(self) -> None:
        """Until an agent or the queue ends, or it is time to try again."""
        while not self._pace.halt:
            self._say([])
            pause = self._pace.pause
            with self._queue.unlocked(), suppress(Empty):
                self._wakings.get(timeout=min(pause or _TICK_SECONDS, _TICK_SECONDS))
                return
            if self._occupied_since or not self._is_busy or (pause and not self._pace.pause):
                self._session.forget()
                return

    def _wind_up(self) -> None:
        """End every agent and its commands, and keep their work."""
        self._crew.stop()
        if self._queue.is_busy:
            self._queue.stop()
        for agent in list(self._crew.out.values()):
            while agent.thread and not agent.ended:
                agent.thread.join(0.1)
                if agent.is_preparing:
                    end_trees_of(agent.thread)
        while self._crew.out:
            with suppress(SkillgenError):
                self._say(self._crew.take_in(self._now))
        self._say([])

    def _say(self, messages: Iterable[str]) -> None:
        session = self._session
        lines = [message for message in messages if message]
        lines = [*notices(session.change, session.events[self._told :]), *lines]
        self._told = len(session.events)
        now = self._now._replace(state=session.change.state)
        tasks = [task for task in now.plan.tasks.values() if now.only is None or task.id in now.only]
        done, seconds = sum(task.done for task in tasks), time.monotonic() - self._started
        progress = Progress("", self._crew.progress(now), done, len(tasks), seconds, self._crew.usd)
        for line in lines or [""]:
            self._tell(progress._replace(message=line))
