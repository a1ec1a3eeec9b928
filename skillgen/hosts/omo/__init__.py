"""OpenCode with oh-my-openagent (OMO), which brings agents and categories of its own."""

from skillgen.hosts.omo.routes import route
from skillgen.hosts.opencode import OpenCode
from skillgen.rules import CATEGORIES
lazy from skillgen.config import Config
lazy from skillgen.hosts.omo.agent import OmoAgent
lazy from skillgen.hosts.omo.setup import OmoSetup


class Omo(OpenCode):
    label = "OpenCode with oh-my-openagent"
    categories = CATEGORIES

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

    def setup(self) -> OmoSetup:
        return OmoSetup(self)

    def agent(self) -> OmoAgent:
        return OmoAgent(self)


HOST = Omo()
