"""The thread in which checks and landings run, so that jobs start and end meanwhile.

One lock guards the session. Each thread holds it, except while it waits for a command or for something to happen.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skillgen.drivers import effects
from skillgen.drivers.session import Session
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Land, Run
from skillgen.repo.processes import end_trees_of


class _Stopped(BaseException):
    """A command that we ended has no result."""


class QueueThread:
    def __init__(self, session: Session, wake: Callable[[], None]) -> None:
        self.lock = threading.Lock()
        self.has_news = False  # A step has ended since the last `take_in`.
        self.last_error: Exception | None = None
        self._session, self._wake = session, wake
        self._thread: threading.Thread | None = None
        self._is_stopping = False
        session.waiting = self._waiting

    @property
    def is_busy(self) -> bool:
        return self._thread is not None

    def take_in(self) -> None:
        """Raises what the last step raised, once."""
        had_news, self.has_news = self.has_news, False
        if had_news and self.last_error:
            raise self.last_error

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        with self.unlocked():
            yield
        if self._is_stopping:
            raise _Stopped

    def start(self, now: Situation, step: Run | Land) -> None:
        """The lock is handed over, so that the step begins on the very view that it was decided from."""
        self.last_error = None
        self._thread = threading.Thread(target=self._perform, args=(now, step), daemon=True)
        self._thread.start()
        self.lock.acquire()

    def _perform(self, now: Situation, step: Run | Land) -> None:
        try:
            effects.perform(self._session, now, step)
        except _Stopped:
            pass
        except Exception as error:
            self.last_error = error
        finally:
            self._thread, self.has_news = None, True
            self.lock.release()
            self._wake()

    def stop(self) -> None:
        self._is_stopping = True
        while thread := self._thread:
            with self.unlocked():
                end_trees_of(thread)
                thread.join(0.1)
