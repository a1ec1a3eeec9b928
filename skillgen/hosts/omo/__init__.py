"""OpenCode with oh-my-openagent (OMO), which brings agents and categories of its own."""

from skillgen.hosts.host import role_agent
from skillgen.hosts.opencode import OpenCode
from skillgen.rules import CATEGORIES
lazy from skillgen.config import Config
lazy from skillgen.hosts.omo.agent import OmoAgent

ROUTES = {
    "worker": ("category", "unspecified-high"),
    "analyst": ("subagent_type", "metis"),
    "plan-reviewer": ("subagent_type", "momus"),
    "spec-reviewer": ("subagent_type", "oracle"),
    "quality-reviewer": ("subagent_type", "oracle"),
    "tester": ("category", "unspecified-high"),
    "verifier": ("subagent_type", "oracle"),
}


class Omo(OpenCode):
    label = "OpenCode with oh-my-openagent"

    def call(self, config: Config, role: str, category: str | None, description: str, prompt: str) -> dict[str, object]:
        argument, name = route(config, role, category)
        return {
            argument: name,
            "description": description,
            "prompt": prompt,
            "load_skills": [],
            "run_in_background": False,
        }

    def brief_folder(self, config: Config, role: str) -> str | None:
        # Momus rejects any input that lacks exactly one path in this folder.
        return ".omo/plans" if route(config, role) == ("subagent_type", "momus") else None

    def agent(self) -> OmoAgent:
        return OmoAgent(self, route)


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
    return ROUTES[role]


HOST = Omo()
