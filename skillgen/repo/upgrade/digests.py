"""Translating the digests of format 1. One that matches what is there now stands for today's digest of that.

One that matches nothing is left as it is, and so counts as out of date, as it did in format 1.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillgen.engine.closing import subject_of
from skillgen.engine.planning import section_digest
from skillgen.engine.progress import mark
from skillgen.engine.state import State
from skillgen.openspec.bases import base_digest
from skillgen.openspec.deltas import main_spec_path, main_texts
from skillgen.openspec.documents import design_sections, document_words, documents_digest
from skillgen.plan.model import Plan
from skillgen.plan.specs import sections
from skillgen.project import read_text
from skillgen.repo.codec import OLD_DIGEST
from skillgen.repo.git import Git
from skillgen.repo.upgrade.hashing import marked, old_digests
from skillgen.rules import ROLES

type _Pairs = Iterator[tuple[list[str], str]]  # The old digests of something, and its new one.


class Present(NamedTuple):
    """A change as it is now."""

    git: Git
    tip: str
    root: Path
    folder: Path
    documents: list[str]  # The names of its documents in the folder; none stands for all.


def translate(state: State, now: Present, plan: Plan | None) -> None:
    if plan:
        _translate_marks(state, plan)
    subjects = {old: new for olds, new in _subjects(state, now, plan) for old in olds}
    for gate in state.gates.values():
        gate.passed.update([subjects[old] for old in gate.passed if old in subjects])
        gate.subject = subjects.get(gate.subject, gate.subject)
    for label, base in state.bases.items():
        for olds, new in _bases(now.root, label) if base.startswith(OLD_DIGEST) else ():
            if base in olds:
                state.bases[label] = new


def _translate_marks(state: State, plan: Plan) -> None:
    for id, task in plan.tasks.items():
        for failure in state.tasks[id].failures:
            if failure.marks[id] in marked(old_digests(task.title, task.files, task.verify), length=8):
                failure.marks[id] = mark(task)


def _subjects(state: State, now: Present, plan: Plan | None) -> _Pairs:
    yield [f"{OLD_DIGEST}carried"], "carried"
    for text in (design_sections(now.folder) or {}).values():
        yield marked(old_digests(text.split())), section_digest(text)
    for names in (now.documents, ["proposal.md", "specs"]):
        yield marked(old_digests(*document_words(now.folder, *names))), documents_digest(now.folder, *names)
    closing = [state.gates[ROLES[role].gate] for role in ("tester", "verifier")]
    if plan and any(gate.subject for gate in closing):
        files = _files(state, now, plan)
        subject = subject_of(state, documents_digest(now.folder, *now.documents))
        for words in old_digests(*document_words(now.folder, *now.documents)):
            yield marked(old_digests(words, files)), subject


def _files(state: State, now: Present, plan: Plan) -> dict[str, str]:
    """What a closing verdict was given on: the entry of each file that a task names or a wave changed."""
    named = {file for task in plan.tasks.values() for file in task.files}
    named.update(path for wave in state.waves for path in wave.files)
    entries = {}
    for row in now.git.fields("ls-tree", "-r", "-z", now.tip, check=False):
        meta, name = row.split("\t", 1)
        mode, _, id = meta.split()
        entries[now.git.in_project(name)] = f"{mode} {id}"
    return {path: entries[path] for path in sorted(named) if path in entries}


def _bases(root: Path, label: str) -> _Pairs:
    """Format 1 took a requirement to be all that stands under its heading, in any case and spacing."""
    yield marked(old_digests([])), base_digest(None)
    capability, _, name = label.partition(": ")
    spec = root / main_spec_path(capability)
    if not spec.is_file():
        return
    wanted = name.casefold().split()
    bodies = []
    for _, heading, body in sections(read_text(spec)):
        kind, _, title = heading.casefold().partition(":")
        if kind.strip() == "requirement" and title.split() == wanted:
            bodies.append(body.split())
    yield marked(old_digests(bodies)), base_digest(main_texts(root, [capability]).get((capability, name)))
