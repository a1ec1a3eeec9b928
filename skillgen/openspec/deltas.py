"""How a change's deltas stand to the main specs, and to the deltas of other active changes."""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.plan.specs import Requirement, delta_files, delta_requirements, has_purpose, parse_requirements
from skillgen.project import read_text

type Key = tuple[str, str]  # A capability, and a requirement's name in it.


def main_spec_path(capability: str) -> str:
    return f"openspec/specs/{capability}/spec.md"


def main_texts(root: Path, capabilities: Iterable[str]) -> dict[Key, str]:
    """The text of each requirement in those main specs."""
    texts = {}
    for capability in set(capabilities):
        path = root / main_spec_path(capability)
        if path.is_file():
            for each in parse_requirements(read_text(path), capability):
                texts[capability, each.name] = each.text
    return texts


def merged(texts: dict[Key, str], delta: Iterable[Requirement]) -> dict[Key, str]:
    """What requirements would say once a delta is archived. It serves comparison; only OpenSpec writes specs."""
    texts = dict(texts)
    for each in sorted(delta, key=lambda each: each.operation != "RENAMED"):
        key = (each.capability, each.name)
        if each.operation == "RENAMED":
            if (each.capability, each.was) in texts:
                texts[key] = texts.pop((each.capability, each.was))
        elif each.operation == "REMOVED":
            texts.pop(key, None)
        else:
            texts[key] = each.text
    return texts


@dataclass(frozen=True)
class _Ends:
    """What a change brings into being, and what must be there first. A key with no name is the capability itself."""

    gives: set[Key]
    needs: set[Key]


def _ends(root: Path, folder: Path) -> _Ends:
    delta = delta_requirements(folder)
    main = main_texts(root, [each.capability for each in delta])
    gives: set[Key] = set()
    needs: set[Key] = set()
    for each in delta:
        key = (each.capability, each.name)
        if each.operation == "RENAMED":
            gives.add(key)
            needs.add((each.capability, each.was))
        elif each.operation != "ADDED":
            needs.add(key)
        elif main.get(key, each.text).split() == each.text.split():  # It is new, or was synced early.
            gives.add(key)
    for capability, path in delta_files(folder).items():
        if not (root / main_spec_path(capability)).exists():
            side = gives if has_purpose(read_text(path)) else needs
            side.add((capability, ""))
    return _Ends(gives, needs - gives)


def stacked_on(root: Path, name: str) -> list[str]:
    """The active changes that must be archived before this one, in their order."""
    changes = root / "openspec/changes"
    ends = {name: _ends(root, changes / name)}
    if not ends[name].needs:
        return []
    for folder in sorted(changes.iterdir()):
        if folder.name not in (name, "archive"):
            ends[folder.name] = _ends(root, folder)
    bases: dict[str, list[str]] = {}
    waiting = [name]
    while waiting:
        change = waiting.pop()
        if change not in bases:
            bases[change] = [other for other in ends if ends[other].gives & ends[change].needs]
            waiting += bases[change]
    try:
        return list(TopologicalSorter(bases).static_order())[:-1]
    except CycleError as error:
        circle = " and ".join(sorted(set(error.args[1])))
        raise SkillgenError(
            f"{circle} each alter what another of them adds, so none can be archived first; "
            "move those requirements into one change"
        ) from None


def texts_before(root: Path, name: str) -> dict[Key, str]:
    """The requirements that a change will meet: the main specs, with the changes that it is stacked on."""
    changes = root / "openspec/changes"
    texts = main_texts(root, delta_files(changes / name))
    for base in stacked_on(root, name):
        texts = merged(texts, delta_requirements(changes / base))
    return texts


def without_purpose(root: Path, name: str) -> list[str]:
    """The capabilities that a change creates, and gives no Purpose."""
    folder = root / "openspec/changes" / name
    known = {capability for capability, _ in texts_before(root, name)}
    lacking = {capability for capability, requirement in _ends(root, folder).needs if not requirement}
    return sorted(lacking - known)
