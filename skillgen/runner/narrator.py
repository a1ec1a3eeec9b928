"""Telling whoever watches a run what has happened, and how its jobs are doing."""

import time
from collections.abc import Callable

from skillgen.drivers.notices import notices
from skillgen.drivers.session import Session
from skillgen.engine.events import Confirmed
from skillgen.engine.preflight import start_question
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Ask
from skillgen.runner.crew import Crew
from skillgen.runner.progress import Progress


class Narrator:
    def __init__(self, session: Session, crew: Crew, tell: Callable[[Progress], None]) -> None:
        self._session, self._crew, self._tell = session, crew, tell
        self._started = time.monotonic()
        self._told = len(session.events)
        self._journalled = len(session.change.journal.events)  # Before this run.
        self._is_introduced = False
        self._mentioned: set[str] = set()

    def introduce(self, now: Situation) -> None:
        """Before anything runs, what the start question shows, unless the user has just been asked it."""
        if self._is_introduced:
            return
        self._is_introduced = True
        since = self._session.change.journal.events[self._journalled :]
        if not any(isinstance(event, Confirmed) and event.agent for event in since):
            _, _, details = start_question(now).text.partition("\n")
            self.say(now, f"Applying {now.name} on the branch {now.repository.branch}.\n{details}")

    def mention(self, now: Situation, question: Ask) -> None:
        """A question that waits for other work. The user may be able to make it needless."""
        headline = question.text.partition("\n")[0]
        if headline not in self._mentioned and question.kind != "dispatch":
            self._mentioned.add(headline)
            self.say(now, f"A question waits until nothing else can run: {headline}")

    def say(self, now: Situation, *messages: str) -> None:
        """With no message and no notice, it gives the progress alone."""
        session = self._session
        lines = [*notices(session.change, session.events[self._told :]), *filter(None, messages)]
        self._told = len(session.events)
        now = now._replace(state=session.change.state)
        tasks = [task for task in now.plan.tasks.values() if now.only is None or task.id in now.only]
        done = sum(task.done or task.id in now.state.ticks for task in tasks)
        seconds = time.monotonic() - self._started
        progress = Progress("", self._crew.progress(now), done, len(tasks), seconds, self._crew.usd)
        for line in lines or [""]:
            self._tell(progress._replace(message=line))
