"""What the rest of the project has to say about a job: its main specs, its context and its known hazards."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from skillgen.drivers.ledger import open_debt
from skillgen.engine.facts import Owed
from skillgen.openspec.deltas import main_spec_path, main_texts
from skillgen.openspec.settings import Settings
from skillgen.plan.model import Box
from skillgen.plan.paths import owns
from skillgen.plan.specs import Requirement
from skillgen.repo.change import Change

_LONGEST_QUOTED = 3000  # A longer main spec is only named.
_MOST_HAZARDS = 10


class Background:
    def __init__(self, change: Change, delta: Sequence[Requirement]) -> None:
        self.change, self.delta = change, delta
        self._settings = Settings(change.view, change.folder)

    @cached_property
    def context(self) -> str:
        return self._settings.context if self.change.in_openspec else ""

    @cached_property
    def guidance(self) -> list[str]:
        return self._settings.guidance if self.change.in_openspec else []

    def main_specs(self, requirements: Sequence[Requirement]) -> list[dict[str, Any]]:
        """The specs that a job's requirements go into, each with the text that this change leaves in force."""
        altered = {(each.capability, each.name) for each in self.delta}
        altered |= {(each.capability, each.was) for each in self.delta}
        specs = []
        for capability in dict.fromkeys(each.capability for each in requirements or self.delta):
            texts = main_texts(self.change.view, [capability])
            text = "\n\n".join(f"### {key[1]}\n{texts[key]}" for key in texts if key not in altered)
            if text:
                specs.append({"path": main_spec_path(capability), "text": text if len(text) <= _LONGEST_QUOTED else ""})
        return specs

    @property
    def has_specs(self) -> bool:
        return any(self.change.view.glob("openspec/specs/**/spec.md"))

    def hazards(self, tasks: Sequence[Box], files: Sequence[str]) -> list[str]:
        """Open findings, of any change, that a task takes up or that name one of its files."""
        taken_up = " ".join(name for task in tasks for name in task.covers).casefold()
        found = []
        for debt in self._debts:
            is_mentioned = debt.change == self.change.name and _mentions(debt.text, tasks)
            if debt.debt.casefold() in taken_up or is_mentioned or _names_file(debt.text, files):
                found.append(f"{debt.debt}: {debt.text[:600]}")
        return found[-_MOST_HAZARDS:]

    @cached_property
    def _debts(self) -> list[Owed]:
        return list(open_debt(self.change.project, self.change).values())


def _mentions(text: str, tasks: Sequence[Box]) -> bool:
    ids = {task.id for task in tasks if not task.id.isdigit()}
    return not ids.isdisjoint(re.findall(r"\w++(?:\.\w++)*", text))


def _names_file(text: str, files: Sequence[str]) -> bool:
    """Reviewers often give a file's name without its folder."""
    names = {posixpath.basename(file) for file in files}
    words = [word.rstrip(".") for word in re.findall(r"[\w./-]+", text)]
    paths = [word for word in words if "." in word or "/" in word]
    return any(path in names or owns(files, path) for path in paths)
