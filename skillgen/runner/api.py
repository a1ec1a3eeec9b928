"""`run_change`: what must hold before a run, and how it ends."""

import math
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from skillgen.drivers import answers, effects
from skillgen.drivers.actions import Outcome, conclude
from skillgen.drivers.notices import notices
from skillgen.drivers.session import Session
from skillgen.engine import steps
from skillgen.engine.events import Confirmed
from skillgen.errors import SkillgenError
from skillgen.files import quoted, write_atomic
from skillgen.hosts import host_named
from skillgen.hosts.command import Command
from skillgen.hosts.host import Agent
from skillgen.repo.change import Change
from skillgen.repo.lock import locked
from skillgen.runner.agent import Setting
from skillgen.runner.branching import prepare_branch
from skillgen.runner.jobs import interrupt_all
from skillgen.runner.loop import Loop, require_isolation
from skillgen.runner.progress import Progress

type OnQuestion = Callable[[Mapping[str, Any]], str | None]

STOPPED = "The run was stopped, and the agents' work is kept."

# Started with this, `skillgen` is this very copy, whatever the room's Python and PATH are.
_LAUNCHER = "import sys; sys.path.insert(0, sys.argv.pop(1)); from skillgen.__main__ import main; main()"


def run_change(
    change: str | Path,
    *,
    host: str | None = None,
    command: str | None = None,
    yes: bool = False,
    only: Sequence[str] = (),
    budget: float | None = None,
    branch: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    on_question: OnQuestion | None = None,
) -> Outcome:
    """Apply a change with no main agent, and return the last action, as `next --json` would print it.

    `on_question` is given each question once nothing else can run. It returns a choice, the last word of an option's
    command, or None to end the run there.
    """
    found = Change(str(change))
    agent = _agent(found, host, command, budget)
    agent.prepare(found.root)
    if branch:
        found = prepare_branch(found, branch)
    found.verb, found.flags = "run", _flags(host, command, only, budget, branch)
    found.git.is_shielded = True
    confinement = "confined" if agent.confined() else "NOT confined"
    with (
        locked(found.run_lock, patience=0.2, busy=f"another run is at work on {found.name}"),
        found.driving(is_run=True),
        closing(Session(found, only, f"{agent.label}; its shell is {confinement} to its room")) as session,
    ):
        _take_over(session)
        loop = Loop(session, Setting(found, session.store, agent, _tools(found)), budget, yes, on_progress or _ignore)
        outcome = _drive(found, loop, on_question)
        return {"change": found.name, "phase": "apply", **outcome, "notices": list(notices(found, session.events))}


def _drive(change: Change, loop: Loop, on_question: OnQuestion | None) -> Outcome:
    while True:
        with _stopping_on_signals(loop):
            action = loop.run()
        outcome = conclude(change, "apply", _as_offered(change, action))
        question = outcome.get("question")
        choice = on_question(question) if question and on_question else None
        if not question or not choice:
            return outcome
        answers.answer(change, question["id"], choice)


def _ignore(progress: Progress) -> None:
    """For a caller who does not watch."""


def _agent(change: Change, host: str | None, command: str | None, budget: float | None) -> Agent:
    if host and command is not None:
        raise SkillgenError("give --host or --command, not both")
    if command is not None and not command.strip():
        raise SkillgenError("--command is empty; give the shell command that starts an agent")
    if budget is not None and not 0 < budget < math.inf:
        raise SkillgenError("--budget must be an amount of dollars above 0")
    command = None if host else command or change.config.command
    agent = Command(command) if command else host_named(host or change.config.host).agent()
    if budget is not None and not agent.reports_cost:
        raise SkillgenError(f"{agent.label} reports no cost, so --budget cannot be kept; leave that out")
    return agent


def _flags(
    host: str | None, command: str | None, only: Sequence[str], budget: float | None, branch: str | None
) -> list[str]:
    given = [
        ("host", host),
        ("command", command),
        *(("only", id) for id in only),
        ("budget", budget),
        ("branch", branch),
    ]
    return [f"--{name} {quoted(str(value))}" for name, value in given if value]


def _take_over(session: Session) -> None:
    """Jobs that chat or an earlier run left out start again, on the work that they have so far."""
    change = session.change
    effects.recover(session)
    now = session.situation()
    require_isolation(now)
    if change.branch and any(unit.on_disk for unit in now.state.units.values()):
        raise SkillgenError(f"{change.name} has work in this checkout; run it without --branch, or roll that back")
    if change.branch and now.state.branch not in ("", change.branch):
        session.append(Confirmed([], change.branch, now.repository.tip))
    interrupt_all(session, "its agent was cut short")


def _tools(change: Change) -> Path:
    folder = change.home / "tools"
    start = [sys.executable, "-E", "-P", "-c", _LAUNCHER, str(Path(__file__).parents[2])]
    if sys.platform == "win32":
        write_atomic(folder / "skillgen.cmd", "@" + " ".join(f'"{word}"' for word in start) + " %*\r\n")
    write_atomic(folder / "skillgen", f'#!/bin/sh\nexec {" ".join(map(quoted, start))} "$@"\n')
    (folder / "skillgen").chmod(0o755)
    return folder


def _as_offered(change: Change, action: steps.Action) -> steps.Action:
    """A run that has a branch of its own does not offer to switch the checkout to a new one."""
    if isinstance(action, steps.Ask) and change.branch:
        return action._replace(options=[option for option in action.options if option.choice != "branch"])
    return action


@contextmanager
def _stopping_on_signals(loop: Loop) -> Iterator[None]:
    numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    # One that is ignored, as under nohup, stays so.
    heeded = [number for number in numbers if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda *_: loop.stop(STOPPED)) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
