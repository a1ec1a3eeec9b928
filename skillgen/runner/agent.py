"""One job's agent, in a thread and a room of its own. It touches nothing of the run's state."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from skillgen.drivers.inbox import Report
from skillgen.engine.events import Job
from skillgen.engine.secrets import keys_in
from skillgen.errors import SkillgenError
from skillgen.hosts import events
from skillgen.hosts.host import Agent, Assignment, Launch
from skillgen.repo.change import Change
from skillgen.repo.processes import ProcessTree, end_trees_of
from skillgen.repo.store import Store
from skillgen.rooms.pool import Rooms
from skillgen.rooms.room import SetupFailed
from skillgen.runner.collecting import Collected, collector
from skillgen.runner.mailbox import Mailbox
from skillgen.runner.transcript import Scrubber, Transcript, transcript

_POLL_SECONDS = 0.2
_QUIET_POLL_SECONDS = 0.6  # While the agent prints nothing.
_GRACE_SECONDS = 1
_FAREWELL_SECONDS = 120  # How long an agent may go on after its report.
_REMINDER = (
    "You ended without a report, so nothing that you did counts yet. What you changed is still in place. "
    "Finish if you have not, then run the `skillgen report` command of your brief, with the true outcome."
)


class Setting(NamedTuple):
    """What all the agents of a run share."""

    change: Change
    store: Store
    agent: Agent
    tools: Path  # A folder that has `skillgen`, for the agents' PATH.


class Order(NamedTuple):
    job: Job
    branch: str
    head: str  # The commit that the agent starts from.
    start: str  # That commit with any earlier work, which is in the room uncommitted.
    is_taken: Callable[[str], bool] | None  # Which changed paths are its work. None for a judge, who has none.


class Ending(NamedTuple):
    report: Report | None = None
    collected: Collected | None = None
    failure: events.Failure | None = None  # The host's, which is not the task's.
    lost: str = ""  # Why there is no report, if that is the agent's doing.
    error: Exception | None = None  # Ours, such as a full disk.


class RunningAgent:
    """It starts at once. `brief` is given the project's folder in the room."""

    def __init__(
        self, setting: Setting, rooms: Rooms, order: Order, brief: Callable[[Path], str], on_end: Callable[[], None]
    ) -> None:
        self.order = order
        self.reader = setting.agent.reader()
        self.action = "preparing its room"
        self._is_preparing = True
        self.started = time.monotonic()
        self.ended: float | None = None
        self.ending = Ending()
        self._setting, self._config = setting, setting.change.config
        self._log = setting.change.desk_file(f"{order.job.id}.log")
        self._stop = threading.Event()
        with ExitStack() as held:
            self.room = held.enter_context(rooms.take("agent"))
            text = brief(self.room.root)
            self._held = held.pop_all()
        self._thread = threading.Thread(target=self._live, args=(text, on_end), daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        return (self.ended or time.monotonic()) - self.started

    def stop(self) -> None:
        self._stop.set()

    def join(self) -> None:
        """After `stop`."""
        while self._thread.is_alive():
            self._thread.join(_POLL_SECONDS)
            if self._is_preparing:
                end_trees_of(self._thread)

    def _live(self, brief: str, on_end: Callable[[], None]) -> None:
        try:
            with self._held:
                self.ending = self._work(brief)
        except Exception as error:
            self.ending = Ending(error=error)
        self.ended = time.monotonic()
        on_end()

    def _work(self, brief: str) -> Ending:
        order, room, store = self.order, self.room, self._setting.store
        self._log.unlink(missing_ok=True)
        with suppress(SetupFailed):  # The agent may be there to mend just that.
            room.enter(order.start, order.branch, self._log, head=order.head)
        self._is_preparing = False
        mailbox = Mailbox(room.top / ".skillgen" / "mailbox", self._setting.change.name, order.job)
        mailbox.open()
        variables = room.environment() | mailbox.variables
        variables["PATH"] = os.pathsep.join([str(self._setting.tools), variables.get("PATH", os.defpath)])
        scrub = Scrubber(variables)
        with collector(store, room) as watching, store.scratch_file() as raw, transcript(raw, self._log, scrub) as said:
            if self._config.setup:
                watching.note_furnishings()
            ending = self._converse(self._assignment(mailbox, variables), brief, mailbox, said, scrub)
            if not order.is_taken:
                return ending
            try:
                collected = watching.collect(order.head, order.start, order.is_taken, keys_in(variables))
            except (SkillgenError, OSError) as error:
                return Ending(lost=f"what it left in its room cannot be read: {str(error).splitlines()[0]}")
        return ending._replace(collected=collected) if collected else Ending(lost="its room was deleted")

    def _assignment(self, mailbox: Mailbox, variables: dict[str, str]) -> Assignment:
        job, change, room = self.order.job, self._setting.change, self.room
        title = " ".join([change.name, job.id, job.role, *job.tasks[:3]])
        places = room.top, room.root, mailbox.folder, change.root
        return Assignment(self._config, job.role, title, *places, variables, job.category)

    def _converse(
        self, assignment: Assignment, brief: str, mailbox: Mailbox, said: Transcript, scrub: Scrubber
    ) -> Ending:
        """An agent that ends without a report is resumed once. One that keeps no session is given its brief again."""
        seconds = self._config.caps.job_seconds
        deadline = time.monotonic() + seconds
        prompt = brief
        for _ in range(2):
            if self._stop.is_set():
                return Ending()
            launch = self._setting.agent.launch(assignment, prompt, self.reader.session)
            code, failure = self._follow(launch, mailbox, said, scrub, deadline)
            self._setting.agent.tidy(assignment)
            if report := mailbox.take():
                report = _scrubbed(report, scrub)
                self.action = events.printable(report.summary)
                return Ending(report)
            if self._stop.is_set():
                return Ending()
            if failure := failure or self.reader.close(code):
                return Ending(failure=events.Failure(failure.cause, scrub(failure.detail)))
            if code is None:
                return Ending(lost=f"it ran out of time, after {seconds} s (`caps.job_seconds`)")
            if not self.room.root.is_dir():
                break
            prompt = _REMINDER if self.reader.session else f"{brief}\n## This is a second start\n\n{_REMINDER}\n"
        return Ending(lost="it ended without a report")

    def _follow(
        self, launch: Launch, mailbox: Mailbox, said: Transcript, scrub: Scrubber, deadline: float
    ) -> tuple[int | None, events.Failure | None]:
        """The exit code, or None if we ended the agent, and any failure of the host that showed on the way."""
        try:
            tree = ProcessTree(launch.argv, self.room.root, launch.environment, input=launch.stdin, stdout=said.output)
        except OSError as error:
            return None, events.Failure(events.Cause.MISSING, f"{launch.argv[0]}: {error.strerror}")
        self.action = "starting"
        code = failure = None
        pause = _POLL_SECONDS
        with tree:
            while code is None and not failure and not self._stop.is_set() and time.monotonic() < deadline:
                code = _wait(tree, pause)
                pause = _POLL_SECONDS if said.has_more else _QUIET_POLL_SECONDS
                failure = self._read(said.new_lines(), scrub)
                if mailbox.has_mail:
                    deadline = min(deadline, time.monotonic() + _FAREWELL_SECONDS)
            if code is None and sys.platform != "win32":
                tree.process.send_signal(signal.SIGINT)  # At this some hosts print what they have used.
                _wait(tree, _GRACE_SECONDS)
        late = self._read(said.new_lines(is_last=True), scrub)
        return code, failure or late

    def _read(self, lines: list[str], scrub: Scrubber) -> events.Failure | None:
        failure = action = None
        for event in (event for line in lines for event in self.reader.feed(line)):
            if isinstance(event, events.Failure):
                failure = failure or event
            elif isinstance(event, events.Action):
                action = event.text
        if action:
            self.action = scrub(action)
        return failure


def _wait(tree: ProcessTree, seconds: float) -> int | None:
    try:
        return tree.process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None


def _scrubbed(report: Report, scrub: Scrubber) -> Report:
    return report._replace(
        summary=scrub(report.summary),
        undone=[scrub(text) for text in report.undone],
        ran=[(scrub(command), code) for command, code in report.ran],
        findings=[scrub(text) for text in report.findings],
        departures=[scrub(text) for text in report.departures],
    )
