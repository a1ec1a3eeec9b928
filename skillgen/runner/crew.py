"""The agents that are out: starting them, taking in what they did, and showing how they are doing."""

import time
from collections.abc import Callable, Iterator

from skillgen.briefs.briefing import Briefing
from skillgen.drivers import answers
from skillgen.drivers.session import Session
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Chore, some
from skillgen.runner import chores, jobs
from skillgen.runner.agent import RunningAgent, Setting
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

    def follow(self, now: Situation) -> Iterator[str]:
        """Start an agent for each job that is out, and stop those whose job is over. It yields news for the user."""
        for id, agent in self.out.items():
            if id not in now.state.out:
                agent.stop()
        due = [job for job in now.state.pending("apply") if job.id not in self.out]
        if not due:
            return
        if time.monotonic() - self._refs_read > _REFS_LAST_SECONDS:
            self._session.rooms.forget()
            self._refs_read = time.monotonic()
        briefing = Briefing(self._session.change)
        for job in due:
            agent = RunningAgent(self._setting, self._session.rooms, jobs.order_for(self._session, now, job))
            agent.start(briefing.text(job, agent.room.root), self._wake)
            self.out[job.id] = agent
            yield f"{job.id} started: {job.role} {some(job.tasks)}".rstrip()

    def start_chore(self, now: Situation, chore: Chore) -> str:
        self._chores += 1
        id = f"e{self._chores}"
        self._session.append(*chore.events)
        agent = RunningAgent(self._setting, self._session.rooms, chores.order_for(self._session, now, chore, id))
        agent.start(chores.brief(now, chore, id, agent.room.root.as_posix()), self._wake)
        self.out[id], self._chore = agent, chore
        return f"{id} started: editor of {some(chore.paths)}"

    def take_in(self, now: Situation) -> Iterator[str]:
        """Journal what each agent that has ended did. It yields what to tell the user."""
        for id, agent in [(id, agent) for id, agent in self.out.items() if agent.ended]:
            del self.out[id]
            self._finished[id] = _progress(now, agent)
            ending = agent.ending
            if agent.order.job.role == chores.ROLE:
                self._end_chore(agent)
            else:
                now = now._replace(state=self._session.change.state)
                self._session.append(*jobs.events_for(self._session, now, agent))
            if ending.error:
                raise ending.error
            if ending.failure:
                yield self._pace.failed(ending.failure, agent.started)
            elif ending.report:
                self._pace.succeeded(agent.reader.usage.usd)
                yield f"{id} reported {ending.report.outcome} after {agent.seconds:.0f} s"

    def _end_chore(self, agent: RunningAgent) -> None:
        ending, chore = agent.ending, self._chore
        if not chore or not (ending.report or ending.lost):
            return
        self._session.append(jobs.spent(agent))
        is_done = ending.report and ending.report.outcome in ("done", "pass")
        is_taken = is_done and ending.collected and chores.take(self._session, ending.collected.edits)
        if chore.note and is_taken:
            answers.take_in(self._session.change, chore.note)
        elif chore.note:  # It would only be asked for again.
            why = ending.report.summary if ending.report else ending.lost
            self._pace.halt = f"An agent could not do this: {chore.text}\n{why}\nDo it yourself, then: {chore.command}"

    def stop(self) -> None:
        for agent in self.out.values():
            agent.stop()

    def progress(self, now: Situation) -> list[JobProgress]:
        rows = [_progress(now, agent) for agent in self.out.values()]
        for unit in now.state.units.values():
            if unit.stage == "queued" and unit.job in self._finished:
                state = "checking" if unit.id in now.state.batch else "queued"
                if any(job.unit == unit.id for job in now.state.pending()):
                    state = "in review"
                rows.append(self._finished[unit.job]._replace(state="held" if unit.held else state))
        return sorted(rows, key=lambda row: int(row.id[1:]))


def _progress(now: Situation, agent: RunningAgent) -> JobProgress:
    job = agent.order.job
    title = next((now.plan.tasks[id].title for id in job.tasks if id in now.plan.tasks), "")
    return JobProgress(
        job.id, job.role, job.tasks, title, "working", agent.seconds, agent.action, agent.reader.usage.usd
    )
