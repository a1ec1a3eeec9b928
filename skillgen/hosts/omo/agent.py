"""`opencode run` cannot start OMO's agents or categories, so a job gets our own agent with their model."""

from collections.abc import Callable
from dataclasses import replace

from skillgen.config import Config
from skillgen.hosts.host import Assignment, Host
from skillgen.hosts.omo.settings import routed_model
from skillgen.hosts.opencode.agent import OpenCodeAgent
from skillgen.hosts.program import known_role

type Router = Callable[[Config, str, str | None], tuple[str, str]]


class OmoAgent(OpenCodeAgent):
    def __init__(self, host: Host, route: Router) -> None:
        super().__init__(host)
        self._route = route

    def model(self, assignment: Assignment) -> str | None:
        role = known_role(assignment)
        config = replace(assignment.config, roles={role: self.choice(assignment)})
        route = self._route(config, role, assignment.category)
        return routed_model(assignment.checkout, route) or super().model(assignment)
