"""Claude Code."""

from collections.abc import Iterator, Sequence

from skillgen.hosts.host import Call, Host, list_calls, role_agent
lazy from skillgen.config import Config
lazy from skillgen.hosts.claude.agent import ClaudeAgent
lazy from skillgen.hosts.claude.setup import ClaudeSetup
lazy from skillgen.hosts.claude.usage import Transcripts

GENERAL = "general-purpose"


class Claude(Host):
    label = "Claude Code"
    program = "claude"
    package = "@anthropic-ai/claude-code"
    pack = ".claude/skills"
    sandbox_advice = (
        "to run the helper outside Claude Code's sandbox, "
        'add "sandbox": {"excludedCommands": ["skillgen *"]} to .claude/settings.json'
    )

    def call(self, config: Config, role: str, category: str | None, description: str, prompt: str) -> dict[str, object]:
        return {
            "subagent_type": role_agent(config, role) or GENERAL,
            "description": description,
            "prompt": prompt,
            "run_in_background": False,
        }

    def dispatch_lines(self, calls: Sequence[Call]) -> Iterator[str]:
        yield from list_calls("Agent", calls)
        if any(call.get("subagent_type") != GENERAL for call in calls):
            yield f'If the host has no such agent, call again with subagent_type="{GENERAL}" instead.'
        yield "An agent that is moved to the background has not returned: wait for its result."

    def setup(self) -> ClaudeSetup:
        return ClaudeSetup(self)

    def agent(self) -> ClaudeAgent:
        return ClaudeAgent(self)

    def chat_log(self) -> Transcripts:
        return Transcripts()


HOST = Claude()
