"""`opencode run`, once for each job."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillgen.hosts.events import Action, Cause, Event, Failure, Reader, failure_of, printable, tool_action
from skillgen.hosts.host import Assignment, Launch, judges
from skillgen.hosts.jsonc import Settings, merged, read_settings, within
from skillgen.hosts.opencode.settings import FILES, all_settings, inline_settings, project_files
from skillgen.hosts.opencode.usage import usage_of
from skillgen.hosts.program import HostAgent, executable, folders_up

AGENT = "skillgen-job"

# An agent's rules come after the user's. These are all denials, so none of theirs is loosened.
_DENIED = ("external_directory", "task", "skill", "question", "call_omo_agent", "look_at", "interactive_bash")
_FENCE = {"bash": {"git push*": "deny"}, **dict.fromkeys(_DENIED, "deny")}
_LOGGED_ERROR = re.compile(r'^timestamp=\S+ level=ERROR .*?[ .]error="([^"]*)')


class OpenCodeAgent(HostAgent):
    reports_cost = True

    def prepare(self, checkout: Path) -> None:
        all_settings(checkout)
        argv = [executable(self.host), "db", "path"]  # This makes the database. Jobs that race to make it die.
        subprocess.run(argv, cwd=checkout, stdin=subprocess.DEVNULL, capture_output=True)

    def confined(self) -> bool:
        return False

    def launch(self, assignment: Assignment, prompt: str, session: str | None = None) -> Launch:
        argv = [executable(self.host), "run", "--format", "json", "--dir", str(assignment.folder), "--agent", AGENT]
        argv += ["--print-logs", "--log-level", "ERROR"]  # Only the log tells of a retry, or names an unknown model.
        argv += ["--session", session] if session else [f"--title={assignment.title}"]
        model = self.model(assignment)
        if model:
            argv.append(f"--model={model}")
        environment = {**_untracked_settings(assignment), **assignment.environment, "PWD": str(assignment.folder)}
        environment["OPENCODE_CONFIG_CONTENT"] = json.dumps(self._settings(assignment))
        return Launch(argv, environment, prompt)

    def model(self, assignment: Assignment) -> str | None:
        return self.choice(assignment).get("model") or self._users_agent(assignment).get("model")

    def reader(self) -> Reader:
        return _Reader()

    def _users_agent(self, assignment: Assignment) -> Settings:
        """The settings of the agent that would do this job in chat."""
        name = self.choice(assignment).get("agent", "general")
        return within(all_settings(assignment.checkout), "agent", name)

    def _settings(self, assignment: Assignment) -> Settings:
        agent = merged(_rules(self._users_agent(assignment).get("permission")), _FENCE)
        if judges(assignment.role):
            agent |= {"edit": "deny", "lsp_rename": "deny"}
        ours = {
            "snapshot": False,
            "instructions": _missing_instructions(assignment),
            "experimental": {"continue_loop_on_deny": True},  # Otherwise a question that nobody answers ends the job.
            "agent": {AGENT: {"mode": "primary", "permission": agent}},
        }
        return merged(merged({"permission": _checkouts_rules(assignment)}, inline_settings()), ours)


def _rules(permission: object) -> Settings:
    """Permissions in their longest form, in which patterns can be added to those of bash."""
    rules = {"*": permission} if isinstance(permission, str) else within(permission)
    if isinstance(rules.get("bash"), str):
        return rules | {"bash": {"*": rules["bash"]}}
    return rules


def _checkouts_rules(assignment: Assignment) -> Settings:
    """The project's permissions as the user has them now. The room has only what was committed."""
    paths = project_files(assignment.checkout)
    paths += [folder / ".opencode" / name for folder in folders_up(assignment.checkout) for name in FILES]
    rules: Settings = {}
    for path in paths:
        rules = merged(rules, _rules(read_settings(path).get("permission")))
    return rules


def _untracked_settings(assignment: Assignment) -> dict[str, str]:
    """The variables that bring back settings which the room lacks, such as a provider.

    OpenCode adds a `$schema` line to each file that it reads, so it is never shown a tracked one in the checkout.
    """
    variables = {}
    for users, rooms in zip(folders_up(assignment.checkout), folders_up(assignment.folder), strict=False):
        for name in FILES:
            if (users / name).is_file() and not (rooms / name).exists():
                variables["OPENCODE_CONFIG"] = str(users / name)
            if (users / ".opencode" / name).is_file() and not (rooms / ".opencode" / name).exists():
                variables["OPENCODE_CONFIG_DIR"] = str(users / ".opencode")
    return variables


def _missing_instructions(assignment: Assignment) -> list[str]:
    users = assignment.checkout / "AGENTS.md"
    return [str(users)] if users.is_file() and not (assignment.folder / users.name).exists() else []


class _Reader(Reader):
    def read_record(self, record: dict[str, Any]) -> Iterator[Event]:
        match record["type"]:
            case "step_start":
                self.retrying = None
                yield from self.begin(record["sessionID"])
            case "text":
                yield Action(printable(record["part"]["text"]))
            case "tool_use":
                part = record["part"]
                yield tool_action(part["tool"], part["state"].get("title"))
            case "step_finish":
                self.retrying = None
                self.usage += usage_of(record["part"])
                yield self.usage
            case "error":
                yield from self._error(record["error"])

    def read_text(self, line: str) -> Iterator[Event]:
        logged = _LOGGED_ERROR.match(line)
        if logged and "ModelNotFound" in logged[1]:
            self.retrying = Failure(Cause.MODEL, printable(logged[1]))
            yield self.retrying
        elif logged and 'message="stream error"' in line and "small=false" in line:
            yield from self.retry(failure_of(None, logged[1]), attempt=1)

    def _error(self, error: dict[str, Any]) -> Iterator[Event]:
        message = within(error, "data").get("message") or error["name"]
        match error["name"]:
            case "APIError":
                self.retrying = failure_of(error["data"].get("statusCode"), message)
                yield self.retrying or Action(printable(message))
            case "ProviderAuthError":
                yield Failure(Cause.KEY, printable(message))
            case "UnknownError":  # It says nothing, and the logged cause may still be on its way.
                self.retrying = self.retrying or Failure(Cause.BUSY, printable(message))
            case _:  # Such as a context that overflowed, from which it may recover.
                self.retrying = None
                yield Action(printable(message))
