"""Codex."""

import re
import zlib
from collections.abc import Iterator, Sequence

from skillgen.hosts.host import Call, Host, list_calls
lazy from skillgen.config import Config
lazy from skillgen.hosts.codex.agent import CodexAgent
lazy from skillgen.hosts.codex.setup import CodexSetup
lazy from skillgen.hosts.codex.usage import Rollouts


class Codex(Host):
    label = "Codex"
    program = "codex"
    package = "@openai/codex"
    pack = ".agents/skills"
    sandbox_advice = (
        "to run the helper outside Codex's sandbox, put "
        'prefix_rule(pattern=["skillgen", ["next", "report", "claim", "note", "lint", "status"]], decision="allow") '
        "in .codex/rules/skillgen.rules, and restart Codex"
    )

    def call(self, config: Config, role: str, category: str | None, description: str, prompt: str) -> dict[str, object]:
        # Codex refuses a name that the session has used, and job ids repeat across changes. Their prompts do not.
        words = re.findall(r"[a-z0-9]+", description.lower())
        name = "_".join([*words, _checksum(prompt)])
        call: dict[str, object] = {"task_name": name, "message": prompt, "fork_turns": "none"}
        chosen = config.roles.get(role, {})
        if "model" in chosen:
            call["model"] = chosen["model"]
        if "agent" in chosen:
            call["agent_type"] = chosen["agent"]
        return call

    def dispatch_lines(self, calls: Sequence[Call]) -> Iterator[str]:
        yield from list_calls("spawn_agent", calls)
        yield "Then call wait_agent until every one has finished: it returns at the first."
        if len(calls) > 1:
            yield "If a spawn fails because too many agents are running, make it again when one has finished."

    def setup(self) -> CodexSetup:
        return CodexSetup(self)

    def agent(self) -> CodexAgent:
        return CodexAgent(self)

    def chat_log(self) -> Rollouts:
        return Rollouts(_checksum)


def _checksum(prompt: str) -> str:
    return f"{zlib.crc32(prompt.encode(errors='replace')):08x}"


HOST = Codex()
