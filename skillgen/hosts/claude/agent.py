"""`claude -p`, once for each job."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from skillgen.hosts import is_placeholder
from skillgen.hosts.claude.settings import project_settings
from skillgen.hosts.events import Action, Cause, Event, Failure, Reader, Usage, failure_of, printable, tool_action
from skillgen.hosts.host import Assignment, Launch, judges
from skillgen.hosts.jsonc import Settings, merged, within
from skillgen.hosts.program import HostAgent, executable

_READING_TOOLS = "Bash,Read,Glob,Grep"
_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeAgent(HostAgent):
    reports_cost = True

    def confined(self) -> bool:
        return _sandbox_works()

    def launch(self, assignment: Assignment, prompt: str, session: str | None = None) -> Launch:
        users = project_settings(assignment.checkout)  # The room has only what was committed.
        argv = [executable(self.host), "-p", "--output-format", "stream-json", "--verbose", "--disable-slash-commands"]
        if judges(assignment.role):
            argv += ["--permission-mode", "dontAsk", "--tools", _READING_TOOLS]
        else:
            argv += ["--permission-mode", "acceptEdits", "--tools", f"{_READING_TOOLS},Edit,Write"]
        argv += ["--add-dir", str(assignment.room), "--settings", json.dumps(self._settings(users))]
        argv += [f"--resume={session}"] if session else [f"--name={assignment.title}"]
        choice = self.choice(assignment)
        argv += [f"--{key}={choice[key]}" for key in ("model", "agent") if key in choice]
        variables = {name: str(value) for name, value in within(users, "env").items()}
        environment = {**assignment.environment, **variables}
        environment.pop("CLAUDECODE", None)  # It would refuse to start inside another session.
        return Launch(argv, environment, prompt)

    def reader(self) -> Reader:
        return _Reader()

    def tidy(self, assignment: Assignment) -> None:
        for folder in {assignment.room, assignment.folder}:
            for path in [*folder.glob(".*"), *folder.glob(".claude/*")]:
                if is_placeholder(path) and not path.parent.is_symlink():
                    path.unlink(missing_ok=True)

    def _settings(self, users: Settings) -> Settings:
        """A rule that denies or asks beats one that allows. These are an argument, so `env` stays out of them."""
        rules = within(users, "permissions")
        kept: Settings = {key: users[key] for key in ("model", "sandbox") if key in users}
        kept["permissions"] = {key: rules[key] for key in ("deny", "ask") if key in rules}
        ours: Settings = {"permissions": {"allow": ["Bash"], "deny": ["Bash(git push *)"]}}
        if self.confined():
            ours["sandbox"] = {"enabled": True, "allowUnsandboxedCommands": False}
        return merged(kept, ours)


@cache
def _sandbox_works() -> bool:
    """macOS has one built in. Linux needs two programs, and namespaces, which a container may forbid."""
    if sys.platform == "darwin":
        return True
    if not (shutil.which("bwrap") and shutil.which("socat")):
        return False
    trial = ["bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "true"]
    return subprocess.run(trial, capture_output=True).returncode == 0


class _Reader(Reader):
    def read_record(self, record: dict[str, Any]) -> Iterator[Event]:
        match record["type"], record.get("subtype"):
            case "system", "init":
                yield from self.begin(record["session_id"])
            case "system", "api_retry":
                status = record.get("error_status")
                yield from self.retry(failure_of(status, f"{status or ''} {record['error']}"), record["attempt"])
            case "assistant", _:
                self.retrying = None
                yield from self._message(record)
            case "result", _ if record["modelUsage"]:  # Its figures include the session's earlier runs.
                models = record["modelUsage"].values()
                fresh, output, read, written = (sum(int(model[key]) for model in models) for key in _COUNTS)
                self.usage = Usage(fresh, output, read, written, float(record["total_cost_usd"]))
                yield self.usage

    def _message(self, record: dict[str, Any]) -> Iterator[Event]:
        for block in record["message"]["content"]:
            if block["type"] == "tool_use":
                given = block["input"]
                yield tool_action(block["name"], given.get("command") or given.get("file_path") or given.get("pattern"))
            elif block["type"] == "text":
                yield Action(printable(block["text"]))
                if record.get("error") not in (None, "max_output_tokens"):
                    # The host now prints the usage and exits, so the failure is left for `close` to give.
                    self.retrying = _failure(record, block["text"])


def _failure(record: dict[str, Any], message: str) -> Failure | None:
    if record["error"] in ("authentication_failed", "billing_error"):  # With no login at all, there is no status.
        return Failure(Cause.KEY, printable(message))
    return failure_of(record.get("api_error_status"), message)
