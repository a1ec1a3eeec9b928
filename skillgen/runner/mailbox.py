"""How an agent in a room reports: by a file inside that room, so that it works in a sandbox."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillgen.drivers.inbox import Report, reported
from skillgen.engine.events import Job
from skillgen.errors import SkillgenError
from skillgen.files import write_atomic

_FILE = "report.json"
_LARGEST_REPORT = 1024 * 1024


class Mailbox(NamedTuple):
    folder: Path
    change: str
    job: Job

    @classmethod
    def of_this_process(cls, change: str) -> Mailbox | None:
        """That of the agent which is calling about `change`, if `run` started it."""
        get = os.environ.get
        if not get("SKILLGEN_MAILBOX") or change != get("SKILLGEN_CHANGE"):
            return None
        job = Job(get("SKILLGEN_JOB", ""), get("SKILLGEN_ROLE", ""), get("SKILLGEN_TASKS", "").split())
        return cls(Path(os.environ["SKILLGEN_MAILBOX"]), change, job)

    @property
    def variables(self) -> dict[str, str]:
        return {
            "SKILLGEN_MAILBOX": str(self.folder),
            "SKILLGEN_CHANGE": self.change,
            "SKILLGEN_JOB": self.job.id,
            "SKILLGEN_ROLE": self.job.role,
            "SKILLGEN_TASKS": " ".join(self.job.tasks),
        }

    def open(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n")
        (self.folder / _FILE).unlink(missing_ok=True)

    def post(self, id: str, report: Report) -> str:
        if id.lower() != self.job.id:
            raise SkillgenError(f"this is the room of {self.job.id}, not of {id}; report as {self.job.id}")
        reported(self.job, report)
        earlier = self.read()
        if earlier and earlier.outcome != report.outcome:
            raise SkillgenError(f"{id} is over, and its outcome stands; stop work on it")
        if not earlier:
            write_atomic(self.folder / _FILE, json.dumps(report._asdict()))
        return f"Recorded {self.job.id} as {report.outcome}. Your job is over: change nothing more."

    @property
    def has_mail(self) -> bool:
        return os.path.isfile(self.folder / _FILE)

    def take(self) -> Report | None:
        """The file is not left behind, since it may hold a key."""
        report = self.read()
        with suppress(OSError):  # The agent may have left anything there.
            (self.folder / _FILE).unlink()
        return report

    def read(self) -> Report | None:
        """None if there is no report, or if what is there is not one that `post` would have taken."""
        path = self.folder / _FILE
        if not path.is_file() or path.stat().st_size > _LARGEST_REPORT:
            return None
        try:
            given = json.loads(path.read_bytes())
            texts = {key: [str(each) for each in given[key]] for key in Report._fields[2:] if key != "ran"}
            ran = [(str(command), int(code)) for command, code in given["ran"]]
            report = Report(str(given["outcome"]), str(given["summary"]), ran=ran, **texts)
            reported(self.job, report)
        except SkillgenError, OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError:
            return None
        return report
