"""What a requirement said when a change to it was proposed, so that an archive overwrites no later edit."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from skillgen.files import fingerprint
from skillgen.openspec.deltas import main_spec_path, main_texts, texts_before
from skillgen.plan.specs import Requirement, delta_files, delta_requirements, parse_requirements

type Bases = Mapping[str, str]  # A digest for each "capability: name".


def bases_of(root: Path, folder: Path, proposed: Mapping[str, str] | None = None) -> dict[str, str]:
    """The base of each requirement that the change alters.

    `proposed` has, by capability, a main spec as it was when the delta was first committed. For other capabilities
    the base is what the change would meet today.
    """
    texts = texts_before(root, folder.name)
    for capability, source in (proposed or {}).items():
        texts |= {(capability, each.name): each.text for each in parse_requirements(source, capability)}
    bases = {}
    for each in delta_requirements(folder):
        if each.operation != "ADDED":
            name = each.was or each.name
            bases[f"{each.capability}: {name}"] = base_digest(texts.get((each.capability, name)))
    return bases


def overwritten(root: Path, folder: Path, bases: Bases) -> Iterator[str]:
    """An objection for each edit to a main spec that the delta would undo."""
    delta = delta_requirements(folder)
    main = main_texts(root, delta_files(folder))
    old_names = {(each.capability, each.name): each.was for each in delta if each.operation == "RENAMED"}
    for each in delta:
        if each.operation not in ("MODIFIED", "REMOVED"):
            continue
        name = old_names.get((each.capability, each.name), each.name)
        label = f"{each.capability}: {name}"
        present = main.get((each.capability, name), main.get((each.capability, each.name)))
        if present is None or not _existed(bases, label):
            continue
        if base_digest(present) not in (bases[label], base_digest(each.text)):  # The second was synced early.
            spec = main_spec_path(each.capability)
            yield f'"{label}" was edited in {spec} since the proposal, and the delta would overwrite that edit'


def unsettled(warnings: list[str], folder: Path, bases: Bases) -> list[str]:
    """OpenSpec warns of a REMOVED requirement that is gone. If it existed at the proposal, it was synced early."""
    removed: dict[str, list[Requirement]] = {}
    for each in delta_requirements(folder):
        if each.operation == "REMOVED" and _existed(bases, f"{each.capability}: {each.name}"):
            removed.setdefault(each.capability, []).append(each)
    settled = []
    for capability, requirements in removed.items():
        settled.append(f"{capability} - {len(requirements)} REMOVED requirement(s) ignored")
        settled += [f'{capability} - REMOVED requirement "{each.name}" is not in' for each in requirements]
    return [warning for warning in warnings if not warning.startswith(tuple(settled))]


def _existed(bases: Bases, label: str) -> bool:
    return label in bases and bases[label] != base_digest(None)


def base_digest(text: str | None) -> str:
    return fingerprint(None if text is None else text.split())
