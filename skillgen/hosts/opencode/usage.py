"""Usage in OpenCode's database."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from skillgen.hosts.events import Usage
from skillgen.hosts.usage import ChatLog, Reply, SubAgent, require_history, same_project

_SUB_AGENTS = """
    select id, parent_id, time_created, directory, (
        select group_concat(part.data ->> 'text', ' ') from part where part.message_id = (
            select id from message where session_id = session.id order by time_created, id limit 1
        )
    )
    from session where parent_id is not null and time_created >= ?
"""


class Database(ChatLog):
    def sub_agents(self, root: Path, since: float) -> Iterator[SubAgent]:
        for session, parent, created, folder, prompt in self._query(_SUB_AGENTS, since * 1000):
            if same_project(root, folder):
                yield SubAgent(session, parent, created / 1000, prompt or "")

    def replies(self, agent: str) -> Iterator[Reply]:
        for (data,) in self._query("select data from message where session_id = ?", agent):
            message = json.loads(data)
            if message["role"] == "assistant":
                started = message["time"]["created"]
                yield Reply(started / 1000, message["time"].get("completed", started) / 1000, usage_of(message))

    @cached_property
    def _path(self) -> Path:
        # `opencode db path` would say the same, but it makes or migrates the database.
        folder = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "opencode"
        return require_history(folder / (os.environ.get("OPENCODE_DB") or "opencode.db"), "OpenCode")

    def _query(self, sql: str, value: object) -> list[Any]:
        with closing(sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(sql, [value]).fetchall()


def usage_of(record: dict[str, Any]) -> Usage:
    """From a message in the database, or a step in the event stream."""
    tokens = record["tokens"]
    output = int(tokens["output"]) + int(tokens["reasoning"])
    # OpenCode gives 0 for a model whose prices it does not know.
    usd = float(record["cost"]) or None
    return Usage(int(tokens["input"]), output, int(tokens["cache"]["read"]), int(tokens["cache"]["write"]), usd)
