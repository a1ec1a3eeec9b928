"""Usage in Codex's rollout files, which give tokens but no price."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from skillgen.hosts.codex.settings import user_folder
from skillgen.hosts.events import Usage
from skillgen.hosts.usage import ChatLog, Reply, SubAgent, records_in, require_history, same_project


class Rollouts(ChatLog):
    """A rollout need not hold the prompt, so an agent is known by its name, which ends in the prompt's checksum."""

    def __init__(self, checksum: Callable[[str], str]) -> None:
        self._checksum = checksum

    def mark(self, prompt: str) -> str:
        return self._checksum(prompt)

    def sub_agents(self, root: Path, since: float) -> Iterator[SubAgent]:
        for path in self._paths:
            first = next(records_in(path), None) if path.stat().st_mtime >= since else None
            if first is None:
                continue
            about = first["payload"]
            if about.get("parent_thread_id") and same_project(root, about["cwd"]):
                yield SubAgent(about["id"], about["parent_thread_id"], _seconds(first), about.get("agent_path") or "")

    def replies(self, agent: str) -> Iterator[Reply]:
        last_total = None
        paths = [path for path in self._paths if agent in path.name]
        for record in chain.from_iterable(map(records_in, paths)):
            counts = record["payload"].get("info") if record["payload"].get("type") == "token_count" else None
            if counts and counts["total_token_usage"] != last_total:  # It is repeated when only a rate limit changes.
                last_total = counts["total_token_usage"]
                yield Reply(_seconds(record), _seconds(record), usage_of(counts["last_token_usage"]))

    @cached_property
    def _paths(self) -> list[Path]:
        return list(require_history(user_folder() / "sessions", "Codex").glob("*/*/*/rollout-*.jsonl"))


def usage_of(counts: dict[str, Any]) -> Usage:
    """Codex counts what a cache served, or took in, as input too."""
    read = int(counts["cached_input_tokens"])
    written = int(counts.get("cache_write_input_tokens", 0))
    return Usage(int(counts["input_tokens"]) - read - written, int(counts["output_tokens"]), read, written)


def _seconds(record: dict[str, Any]) -> float:
    return datetime.fromisoformat(record["timestamp"]).timestamp()
