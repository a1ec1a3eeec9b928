"""Usage in Claude Code's transcripts, which give tokens but no price."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from skillgen.hosts.claude.settings import user_folder
from skillgen.hosts.events import Usage
from skillgen.hosts.usage import ChatLog, Reply, SubAgent, records_in, require_history, same_project


class Transcripts(ChatLog):
    """An agent's id is the path of its transcript."""

    def sub_agents(self, root: Path, since: float) -> Iterator[SubAgent]:
        projects = require_history(user_folder() / "projects", "Claude Code")
        for path in projects.glob("*/*/subagents/agent-*.jsonl"):
            if path.stat().st_mtime < since:
                continue
            first = next((record for record in records_in(path) if record["type"] == "user"), None)
            if first and same_project(root, first["cwd"]):
                content = first["message"]["content"]
                prompt = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
                yield SubAgent(str(path), f"{path.parents[1]}.jsonl", _seconds(first["timestamp"]), prompt)

    def replies(self, agent: str) -> Iterable[Reply]:
        replies = {}  # A reply has a line for each of its blocks, and the last has its final count.
        for record in records_in(Path(agent)):
            if record["type"] == "assistant":
                counts = record["message"]["usage"]
                cached = (counts.get("cache_read_input_tokens"), counts.get("cache_creation_input_tokens"))
                time = _seconds(record["timestamp"])
                usage = Usage(counts["input_tokens"], counts["output_tokens"], *cached)
                replies[record["message"]["id"]] = Reply(time, time, usage)
        return replies.values()


def _seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()
