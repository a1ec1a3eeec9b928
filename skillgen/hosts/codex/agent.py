"""`codex exec`, once for each job."""

import re
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from skillgen.hosts.codex.settings import all_settings, is_trusted, role_model, toml
from skillgen.hosts.codex.usage import usage_of
from skillgen.hosts.events import Action, Cause, Event, Failure, Reader, failure_of, printable, tool_action
from skillgen.hosts.host import Assignment, Launch, judges
from skillgen.hosts.jsonc import Settings
from skillgen.hosts.program import HostAgent, executable

_REPORT_VARIABLES = {f"SKILLGEN_{name}" for name in ("MAILBOX", "CHANGE", "JOB", "ROLE", "TASKS", "SLOT")}
_RETRY = re.compile(r"Reconnecting\W+(\d+)/")
_STATUS = re.compile(r"status:? (\d{3})\b")


class CodexAgent(HostAgent):
    reports_cost = False

    def confined(self) -> bool:
        return sys.platform != "win32"

    def launch(self, assignment: Assignment, prompt: str, session: str | None = None) -> Launch:
        """All is given as settings, because a resumed session forgets its model and sandbox and takes no flags."""
        users = all_settings(assignment.checkout)
        settings = {"approval_policy": "never", "agents.enabled": False, **_sandbox(assignment, users)}
        settings["allow_login_shell"] = False  # It would reset the room's PATH.
        for name in _REPORT_VARIABLES & assignment.environment.keys():  # The user's policy may filter out the rest.
            settings[f"shell_environment_policy.set.{name}"] = assignment.environment[name]
        model = role_model(assignment.checkout, self.choice(assignment)) or users.get("model")
        if model:
            settings["model"] = model
        if is_trusted(assignment.checkout):  # Or the project's own rules, which may forbid commands, would not hold.
            settings["projects"] = {str(assignment.room): {"trust_level": "trusted"}}
        argv = [executable(self.host), "exec", "--json"]
        for key, value in settings.items():
            argv += ["-c", f"{key}={toml(value)}"]
        if session:
            argv += ["resume", session]
        return Launch([*argv, "-"], {"TMPDIR": tempfile.gettempdir(), **assignment.environment}, prompt)

    def reader(self) -> Reader:
        return _Reader()


def _sandbox(assignment: Assignment, users: Settings) -> Settings:
    """A profile of the user's own may deny reads, so it is built on and never replaced."""
    profile = str(users.get("default_permissions", ":read-only"))
    if profile.startswith(":") and not judges(assignment.role):
        return {
            "sandbox_mode": "workspace-write",
            "sandbox_workspace_write.writable_roots": [str(assignment.room)],
            "sandbox_workspace_write.exclude_slash_tmp": True,
        }
    files = {
        ":tmpdir": "write",
        str(assignment.room): "read" if judges(assignment.role) else "write",
        str(assignment.mailbox): "write",
    }
    base = ":read-only" if profile.startswith(":") else profile
    return {"default_permissions": "skillgen", "permissions.skillgen": {"extends": base, "filesystem": files}}


class _Reader(Reader):
    def read_record(self, record: dict[str, Any]) -> Iterator[Event]:
        match record["type"]:
            case "thread.started":
                yield from self.begin(record["thread_id"])
            case "item.started" | "item.completed":
                yield from self._item(record["item"])
            case "turn.completed":  # Its figures include the session's earlier turns.
                self.retrying = None
                self.usage = usage_of(record["usage"])
                yield self.usage
            case "error":
                retry = _RETRY.match(record["message"])
                yield from self.retry(_failure(record["message"]), int(retry[1]) if retry else 1)
            case "turn.failed":
                message = record["error"]["message"]
                self.retrying = _failure(message)
                yield self.retrying or Action(printable(message))

    def _item(self, item: dict[str, Any]) -> Iterator[Event]:
        if item["type"] != "error":
            self.retrying = None
        match item["type"]:
            case "command_execution":
                yield Action(printable(item["command"]))
            case "file_change":
                yield tool_action("edit", " ".join(change["path"] for change in item["changes"]))
            case "agent_message":
                yield Action(printable(item["text"]))


def _failure(message: str) -> Failure | None:
    if message.startswith("Missing environment variable"):
        return Failure(Cause.KEY, printable(message))
    status = _STATUS.search(message)
    return failure_of(int(status[1]) if status else None, message)
