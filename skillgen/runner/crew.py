"""The agents that are out: starting them, taking in what they did, and showing how they are doing."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from skillgen.briefs.briefing import Briefing
from skillgen.drivers import answers
from skillgen.drivers.session import Session
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Chore, some
from skillgen.engine.units import Unit
from skillgen.errors import SkillgenError
from skillgen.runner import chores, jobs
from skillgen.runner.agent import Ending, Order, RunningAgent, Setting
from skillgen.runner.pace import Pace
from skillgen.runner.progress import JobProgress

_REFS_LAST_SECONDS = 10  # After that, rooms are given the user's branches, tags and settings afresh.


class Crew:
    def __init__(self, session: Session, setting: Setting, pace: Pace, wake: Callable[[], None]) -> None:
        self.out: dict[str, RunningAgent] = {}
        self._session, self._setting, self._pace, self._wake = session, setting, pace, wake
        self._finished: dict[str, JobProgress] = {}
        self._chore: Chore | None = None
        self._chores = 0
        self._refs_read = time.monotonic()

    @property
    def usd(self) -> float | None:
        costs = [job.usd for job in self._finished.values()] + [each.reader.usage.usd for each in self.out.values()]
        known = [cost for cost in costs if cost is not None]
        return sum(known) if known else None

    @property
    def is_editing(self) -> bool:
        """Whether an agent is at work on the documents or the config, from which all else is decided."""
        return any(agent.order.job.role == chores.ROLE for agent in self.out.values())

    @property
    def has_news(self) -> bool:
        return any(agent.ended for agent in self.out.values())

    def follow(self, now: Situation) -> list[str]:
        """Start an agent for each job that is out, and stop those whose job is over. It gives news for the user."""
        for id, agent in self.out.items():
            if id not in now.state.out:
                agent.stop()
        due = [job for job in now.state.pending("apply") if job.id not in self.out]
        if not due:
            return []
        if time.monotonic() - self._refs_read > _REFS_LAST_SECONDS:
            self._session.rooms.forget()
            self._refs_read = time.monotonic()
        briefing = Briefing(self._session.change)
        for job in due:
            order = jobs.order_for(self._session, now, job)
            self._start(order, partial(briefing.text, job))
        return [f"{job.id} started: {job.role} {some(job.tasks)}".rstrip() for job in due]

    def start_chore(self, now: Situation, chore: Chore) -> str:
        self._chore, self._chores = chore, self._chores + 1
        id = f"e{self._chores}"
        self._start(chores.order_for(self._session, now, chore, id), partial(chores.brief, now, chore, id))
        return f"{id} started: editor of {some(chore.paths)}"

    def _start(self, order: Order, brief: Callable[[Path], str]) -> None:
        self.out[order.job.id] = RunningAgent(self._setting, self._session.rooms, order, brief, self._wake)

    def take_in(self, now: Situation) -> list[str]:
        """Journal what each agent that has ended did. It gives what to tell the user."""
        news = []
        for id in [id for id, agent in self.out.items() if agent.ended]:
            agent = self.out.pop(id)
            self._finished[id] = _progress(now, agent)
            try:
                news.append(self._take_from(agent, now._replace(state=self._session.change.state)))
            except (SkillgenError, OSError) as error:  # Such as a full disk, which the next agent would meet too.
                self._pace.stop(str(error))
        return news

    def _take_from(self, agent: RunningAgent, now: Situation) -> str:
        job, ending = agent.order.job, agent.ending
        if job.role != chores.ROLE:
            self._session.append(*jobs.events_for(self._session, now, agent))
        elif self._chore and (ending.report or ending.lost):
            self._session.append(jobs.spent(agent), *self._chore.events)
            self._end_chore(self._chore, ending)
        if ending.error:
            raise ending.error
        if ending.failure:
            return self._pace.failed(ending.failure, agent.started)
        if ending.report:
            self._pace.succeeded(agent.reader.usage.usd)
            return f"{job.id} reported {ending.report.outcome} after {agent.seconds:.0f} s"
        return f"{job.id} is lost: {ending.lost}" if ending.lost and job.role != "worker" else ""

    def _end_chore(self, chore: Chore, ending: Ending) -> None:
        """After any other chore the engine asks the user if it must. A note would only be given to an agent again."""
        refusal = chores.take(self._session, ending)
        if chore.note and refusal:
            notes = "".join(f"\n> {note.text}" for note in self._session.change.state.open_notes)
            self._pace.stop(
                f"An agent could not put your words into the documents ({some(chore.paths)}):{notes}\n"
                f"{refusal}\nDo it yourself, then: {chore.command}"
            )
        elif chore.note:
            answers.take_in(self._session.change, chore.note)

    def stop(self) -> None:
        for agent in self.out.values():
            agent.stop()

    def dismiss(self, now: Situation) -> list[str]:
        """After `stop`: wait for every agent, keep its work, and leave no job out."""
        for agent in self.out.values():
            agent.join()
        news = self.take_in(now)
        jobs.interrupt_all(self._session, "the run was stopped")
        return news

    def progress(self, now: Situation) -> list[JobProgress]:
        rows = [_progress(now, agent) for agent in self.out.values()]
        for unit in now.state.units.values():
            if unit.stage == "queued" and unit.job in self._finished:
                rows.append(self._finished[unit.job]._replace(state=_state_of(now, unit)))
        return sorted(rows, key=lambda row: int(row.id[1:]))


def _state_of(now: Situation, unit: Unit) -> str:
    if unit.held:
        return "held"
    if any(job.unit == unit.id for job in now.state.pending()):
        return "in review"
    return "checking" if unit.id in now.state.batch else "queued"


def _progress(now: Situation, agent: RunningAgent) -> JobProgress:
    job = agent.order.job
    title = next((now.plan.tasks[id].title for id in job.tasks if id in now.plan.tasks), "")
    return JobProgress(
        job.id, job.role, job.tasks, title, "working", agent.seconds, agent.action, agent.reader.usage.usd
    )
