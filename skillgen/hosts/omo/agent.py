"""`opencode run` cannot start OMO's agents or categories, so a job gets our own agent with their model."""

from dataclasses import replace

from skillgen.hosts.host import Assignment
from skillgen.hosts.omo.routes import route
from skillgen.hosts.omo.settings import routed_model
from skillgen.hosts.opencode.agent import OpenCodeAgent
from skillgen.hosts.program import known_role


class OmoAgent(OpenCodeAgent):
    def model(self, assignment: Assignment) -> str | None:
        role = known_role(assignment)
        config = replace(assignment.config, roles={role: self.choice(assignment)})
        routed = route(config, role, assignment.category)
        return routed_model(assignment.checkout, routed) or super().model(assignment)
