"""Which of OMO's agents or categories does each role."""

from skillgen.hosts.host import role_agent
from skillgen.rules import CATEGORIES
lazy from skillgen.config import Config

_OF_OTHER_JUDGES = ("subagent_type", "oracle")
_ROUTES = {
    "worker": ("category", "unspecified-high"),
    "analyst": ("subagent_type", "metis"),
    "plan-reviewer": ("subagent_type", "momus"),
    "tester": ("category", "unspecified-high"),
}


def route(config: Config, role: str, category: str | None = None) -> tuple[str, str]:
    """The argument of the `task` tool that reaches a role, and its value."""
    if category is not None and category in CATEGORIES:
        return "category", category
    agent = role_agent(config, role)
    if agent:
        return "subagent_type", agent
    chosen = config.roles.get(role, {})
    if "category" in chosen:
        return "category", chosen["category"]
    return _ROUTES.get(role, _OF_OTHER_JUDGES)
