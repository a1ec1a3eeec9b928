"""Any other agent: a shell command that is run in the room, with the brief on standard input."""

import os
import shutil
import sys
from pathlib import Path

from skillgen.hosts.events import Action, Cause, Event, Failure, Reader, printable
from skillgen.hosts.host import Agent, Assignment, Launch

_NOT_FOUND = (126, 127, 9009)  # What sh and cmd.exe exit with when they cannot start a program.


class Command(Agent):
    reports_cost = False

    def __init__(self, command: str) -> None:
        self.label = command

    def prepare(self, checkout: Path) -> None:
        """Only the shell can tell whether the command exists, so its exit code says so later."""

    def confined(self) -> bool:
        return False

    def launch(self, assignment: Assignment, prompt: str, session: str | None = None) -> Launch:
        if sys.platform == "win32":
            shell = [os.environ.get("COMSPEC", "cmd.exe"), "/c"]
        else:
            shell = [shutil.which("bash") or "sh", "-c"]
        return Launch([*shell, self.label], dict(assignment.environment), prompt)

    def reader(self) -> Reader:
        return _Lines()


class _Lines(Reader):
    """Nothing is known of the output, so there is no session to resume, and each line counts as an action."""

    last = ""

    def feed(self, line: str) -> list[Event]:
        text = printable(line)
        if not text:
            return []
        self.last = text
        return [Action(text)]

    def close(self, code: int | None) -> Failure | None:
        if code in _NOT_FOUND:
            return Failure(Cause.MISSING, self.last or f"exit code {code}")
        return None
