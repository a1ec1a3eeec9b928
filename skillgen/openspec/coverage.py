"""Which of a change's requirements each task answers for."""

from collections.abc import Sequence

from skillgen.files import fingerprint
from skillgen.plan.edit import bare_words
from skillgen.plan.model import Box, Plan
from skillgen.plan.specs import Requirement, covered


class Coverage:
    """A requirement that no task covers, as in a plain list, is every task's."""

    def __init__(self, plan: Plan, requirements: Sequence[Requirement]) -> None:
        self._plan, self._requirements = plan, requirements
        self._names = {each.name for each in requirements}
        self._uncovered = self._names - covered(plan.boxes, self._names)
        self.uncovered = [each for each in requirements if each.name in self._uncovered]
        said: dict[str, list[list[str]]] = {}
        for each in requirements:  # One that is both renamed and modified comes twice.
            said.setdefault(_label(each), []).append([each.operation, *bare_words(each.text)])
        self.digests = {label: fingerprint(sorted(words)) for label, words in said.items()}

    def requirements(self, task: Box) -> list[Requirement]:
        names = self._uncovered | covered(self._plan.lineage(task), self._names)
        return [each for each in self._requirements if each.name in names]

    def of(self, task: Box) -> dict[str, str]:
        """The digests of a task's requirements, by "capability: name"."""
        return {label: self.digests[label] for label in map(_label, self.requirements(task))}


def _label(requirement: Requirement) -> str:
    return f"{requirement.capability}: {requirement.name}"
