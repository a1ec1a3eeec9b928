"""What skillgen needs from a host."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence

lazy from skillgen.config import Config

type Call = Mapping[str, object]


class Host(ABC):
    """One agent program. `next` and `report` import a host's module, so it loads all but its chat half lazily."""

    allow_rule: str  # What to tell the user when the host's sandbox stops `next` from writing to git or the cache.

    @abstractmethod
    def call(self, config: Config, role: str, category: str | None, description: str, prompt: str) -> dict[str, object]:
        """The arguments of the tool call that starts a job in chat."""

    @abstractmethod
    def dispatch_lines(self, calls: Sequence[Call]) -> Iterable[str]:
        """What tells the main agent to make these calls and to wait for them."""

    def brief_folder(self, config: Config, role: str) -> str | None:
        """The folder of the project in which this role's brief must be, if its agent reads no other."""
        return None


def role_agent(config: Config, role: str) -> str | None:
    """The agent that the user's `roles` give a role: the one that `build` writes for a model, or one of their own."""
    chosen = config.roles.get(role, {})
    if "model" in chosen:
        return f"{config.prefix}-{role}"
    return chosen.get("agent")


def list_calls(tool: str, calls: Sequence[Call]) -> Iterator[str]:
    """One line for each call. Arguments that all of them share are given once."""
    if len(calls) == 1:
        yield f"Make this {tool} call:"
        yield f"- {arguments(calls[0])}"
        return
    shared = {key: value for key, value in calls[0].items() if all(call.get(key) == value for call in calls)}
    each = f", each with {arguments(shared)}" if shared else ""
    yield f"Make these {len(calls)} {tool} calls in one message{each}:"
    for call in calls:
        own = {key: value for key, value in call.items() if key not in shared}
        yield f"- {arguments(own)}"


def arguments(call: Call, separator: str = " ") -> str:
    return separator.join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in call.items())
