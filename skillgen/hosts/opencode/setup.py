"""OpenCode's skills, agents and settings."""

import json
import re
from pathlib import Path

from skillgen.config import Config
from skillgen.errors import SkillgenError
from skillgen.hosts.host import arguments, judges
from skillgen.hosts.jsonc import within
from skillgen.hosts.opencode.settings import FILES, all_settings, config_folders, loads_omo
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

_EXPANDED = re.compile(r"\$(?:\d|ARGUMENTS|SESSION_ID|TIMESTAMP|\{user_message\})|(?<![\w`])@[^\s`,.]|!`")
_KEYWORDS = re.compile(r"\b(?:ultrawork|ulw|hyperplan|hpp|team[\s_-]?mode)\b", re.IGNORECASE)


class OpenCodeSetup(Setup):
    # OMO's too, since a teammate may load it.
    hazards = (
        Hazard(_EXPANDED, "a slash command would expand or run {}; reword it"),
        Hazard(_KEYWORDS, 'the bare word "{}" switches OMO into a mode of its own; put it in backticks', True),
    )
    signs = (*FILES, *(f".opencode/{name}" for name in (*FILES, "package.json")))
    with_omo = False

    def wording(self, config: Config) -> Wording:
        call = self.host.call(config, "worker", None, "<id>", "")
        del call["prompt"]
        return Wording(
            invoke="/",
            long_command=f"with the bash tool's `timeout` set to {config.caps.command_seconds * 4000}",
            ask="with the `question` tool; without that tool, ask in plain text and end your turn",
            tool="task",
            call=arguments(call, ", "),
            prompt="prompt",
            wait="wait for them all",
            consult="with the `task` tool, by `subagent_type`",
            consultants={
                "explore": "where and how this codebase does something",
                "general": "outside documentation, or a second opinion on an architectural trade-off",
            },
            side_by_side="",
        )

    def agent_definition(self, name: str, role: str, model: str) -> str:
        denied = ["task", "skill", "edit"] if judges(role) else ["task", "skill"]
        lines = [f"description: {agent_description(role)}", "mode: subagent", f"model: {json.dumps(model)}"]
        lines += ["permission:", *(f"  {tool}: deny" for tool in denied)]
        return "\n".join(["---", *lines, "---", "", AGENT_PROMPT, ""])

    def is_installed(self, home: Path) -> bool:
        return super().is_installed(home) and loads_omo(all_settings(home)) == self.with_omo

    def skill_folders(self, home: Path) -> list[Path]:
        shared = [base / name for base in (*folders_up(home), Path.home()) for name in (".claude", ".agents")]
        return [folder / "skills" for folder in (*config_folders(home), *shared)]

    def model(self, config: Config, role: str) -> str | None:
        choice = config.roles.get(role, {})
        settings = all_settings(config.home)
        agent = within(settings, "agent", choice.get("agent", "general"))
        return str(choice.get("model") or agent.get("model") or settings.get("model") or "the session's")

    def checks(self) -> list[Check]:
        # Without OpenCode, its settings on this machine say little.
        level = "fail" if super().is_installed(Path()) else "warn"
        return [Check("host", level, self._plugin), Check("rules", "warn", _rules)]

    def _plugin(self, config: Config) -> str:
        loaded = loads_omo(all_settings(config.home))
        if loaded == self.with_omo:
            return config.host
        having, host = ("loads", "omo") if loaded else ("does not load", "opencode")
        raise SkillgenError(f"OpenCode {having} oh-my-openagent; set `host: {host}` in skillgen.yaml, and rebuild")


def _rules(config: Config) -> str:
    rules = within(all_settings(config.home), "permission", "bash")

    def is_allowed(command: str) -> bool:
        matching = [pattern for pattern in rules if wildcard_matches(pattern, command)]  # The last of them counts.
        return bool(matching) and "skillgen" in matching[-1] and rules[matching[-1]] == "allow"

    return refuse_unasked(is_allowed, "OpenCode's `permission`")
