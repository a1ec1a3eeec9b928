"""Claude Code's skills, agents and settings."""

import json
import re
from pathlib import Path

from skillgen.config import Config
from skillgen.hosts.claude.settings import all_settings, user_folder
from skillgen.hosts.host import arguments, judges
from skillgen.hosts.jsonc import within
from skillgen.hosts.program import folders_up
from skillgen.hosts.setup import (
    AGENT_PROMPT,
    Check,
    Hazard,
    Setup,
    Wording,
    agent_description,
    refuse_unasked,
    wildcard_matches,
)

_EXPANDED = re.compile(r"\$(?:\d|ARGUMENTS|\{CLAUDE_\w*)|(?<![\w`])@[^\s`,.]|!`|```!")
_KEYWORD = re.compile(r"\bultrathink\b", re.IGNORECASE)


class ClaudeSetup(Setup):
    hazards = (
        Hazard(_EXPANDED, "a slash command would expand or run {}; reword it"),
        Hazard(_KEYWORD, 'the word "{}" makes Claude Code think at length, even in backticks; reword it'),
    )
    signs = ("CLAUDE.md", *(f".claude/{name}" for name in ("CLAUDE.md", "settings.json", "settings.local.json")))

    def wording(self, config: Config) -> Wording:
        call = self.host.call(config, "worker", None, "<id>", "")
        del call["prompt"]
        return Wording(
            invoke="/",
            long_command="with the Bash tool's `timeout` set to 600000, and wait for it if it moves to the background",
            ask="with the `AskUserQuestion` tool; without that tool, ask in plain text and end your turn",
            tool="Agent",
            call=arguments(call, ", "),
            prompt="prompt",
            wait="wait for them all, those that move to the background too",
            consult="with the `Agent` tool, by `subagent_type`",
            consultants={
                "Explore": "where and how this codebase does something",
                "general-purpose": "outside documentation, or a second opinion on an architectural trade-off",
            },
            side_by_side="",
        )

    def agent_definition(self, name: str, role: str, model: str) -> str:
        denied = "Agent, Skill, Edit, Write, NotebookEdit" if judges(role) else "Agent, Skill"
        lines = [f"name: {name}", f"description: {agent_description(role)}", f"model: {json.dumps(model)}"]
        return "\n".join(["---", *lines, f"disallowedTools: {denied}", "---", "", AGENT_PROMPT, ""])

    def skill_folders(self, home: Path) -> list[Path]:
        return [user_folder() / "skills", *(folder / ".claude/skills" for folder in folders_up(home))]

    def model(self, config: Config, role: str) -> str | None:
        choice = config.roles.get(role, {})
        if "agent" in choice:  # Its definition says.
            return None
        model = str(choice.get("model") or all_settings(config.home).get("model") or "the session's")
        return model.removeprefix("claude-")  # All are Claude, so it is the rest that tells them apart.

    def checks(self) -> list[Check]:
        return [Check("rules", "warn", _rules)]


def _rules(config: Config) -> str:
    rules = within(all_settings(config.home), "permissions")

    def matching(kind: str, command: str) -> list[str]:
        patterns = re.findall(r"(?m)^Bash\((.*)\)$", "\n".join(map(str, rules.get(kind) or ())))
        return [pattern for pattern in patterns if wildcard_matches(re.sub(r":\*$", " *", pattern), command)]

    def is_allowed(command: str) -> bool:
        is_stopped = matching("ask", command) or matching("deny", command)
        return not is_stopped and any("skillgen" in pattern for pattern in matching("allow", command))

    return refuse_unasked(is_allowed, "Claude Code's `permissions`")
