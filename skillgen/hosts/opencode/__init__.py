"""OpenCode without oh-my-openagent."""

from collections.abc import Iterator, Sequence

from skillgen.hosts.host import Call, Host, list_calls, role_agent
lazy from skillgen.config import Config
lazy from skillgen.hosts.opencode.agent import OpenCodeAgent
lazy from skillgen.hosts.opencode.setup import OpenCodeSetup
lazy from skillgen.hosts.opencode.usage import Database

GENERAL = "general"


class OpenCode(Host):
    label = "OpenCode"
    program = "opencode"
    package = "opencode-ai"
    pack = ".opencode/skills"
    sandbox_advice = "OpenCode has no sandbox of its own: let the one around it write to .git and to your cache folder"

    def call(self, config: Config, role: str, category: str | None, description: str, prompt: str) -> dict[str, object]:
        return {"subagent_type": role_agent(config, role) or GENERAL, "description": description, "prompt": prompt}

    def dispatch_lines(self, calls: Sequence[Call]) -> Iterator[str]:
        yield from list_calls("task", calls)
        if any(call.get("subagent_type") != GENERAL for call in calls):
            yield f'If the host has no such agent or category, call again with subagent_type="{GENERAL}" instead.'

    def role_problem(self, key: str, value: str) -> str | None:
        if key == "model" and "/" not in value.strip("/"):
            return "lacks its provider; write it as provider/model"
        return super().role_problem(key, value)

    def setup(self) -> OpenCodeSetup:
        return OpenCodeSetup(self)

    def agent(self) -> OpenCodeAgent:
        return OpenCodeAgent(self)

    def chat_log(self) -> Database:
        return Database()


HOST = OpenCode()
