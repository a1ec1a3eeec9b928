"""What archiving a change would do to the project. OpenSpec does it on a copy; nothing here writes to the project."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.openspec import cli as openspec
from skillgen.openspec.bases import Bases, overwritten, unsettled
from skillgen.openspec.deltas import stacked_on
from skillgen.openspec.settings import Settings


@dataclass(frozen=True)
class Archive:
    """Paths are relative to the project's root."""

    destination: str  # Where the change's folder goes, whole and unchanged.
    specs: dict[str, bytes | None]  # Each main spec that changes. None is one that goes.
    objections: list[str]  # What speaks against it, which the user may override.


def prepared(root: Path, folder: Path, *, bases: Bases | None = None, reasons: Sequence[str] = ()) -> Archive:
    """The archive, objections and all. What no override could mend is raised, with every other objection.

    `bases` are from `bases_of`, as stored at the proposal; without them an edit to a main spec goes unnoticed.
    `reasons` are the caller's own objections.
    """
    objections = [*reasons, *overwritten(root, folder, bases or {})]
    try:
        openspec.require_version(root)
        objections += [f"tasks are open in {path}" for path in Settings(root, folder).open_elsewhere()]
        with tempfile.TemporaryDirectory() as copy:
            rehearsal = _rehearse(root, folder, Path(copy))
            specs = _changed_specs(root, Path(copy))
    except SkillgenError as error:
        raise SkillgenError("\nAlso, ".join([str(error), *objections])) from None
    objections += [f"OpenSpec warns: {each}" for each in unsettled(rehearsal.warnings, folder, bases or {})]
    return Archive(rehearsal.destination, specs, objections)


def _rehearse(root: Path, folder: Path, copy: Path) -> openspec.Rehearsal:
    earlier = stacked_on(root, folder.name)
    if earlier:
        raise SkillgenError(
            f"{folder.name} builds on what is not archived yet; first archive {', then '.join(earlier)}"
        )
    rehearsal = openspec.rehearse(root, folder.name, copy)
    if rehearsal.errors:
        raise SkillgenError("\n- ".join(["OpenSpec cannot archive it; correct the delta specs:", *rehearsal.errors]))
    if (root / rehearsal.destination).exists():
        raise SkillgenError(f"{rehearsal.destination} already exists; rename it or this change")
    return rehearsal


def _changed_specs(root: Path, copy: Path) -> dict[str, bytes | None]:
    before, after = _specs(root), _specs(copy)
    changed = {}
    for path in sorted(before.keys() | after.keys()):
        if before.get(path) == after.get(path):
            continue
        if (root / path).resolve() != root.resolve() / path:
            raise SkillgenError(f"{path} is reached through a link, which archive does not follow; make it a real file")
        changed[path] = after.get(path)
    return changed


def _specs(root: Path) -> dict[str, bytes]:
    paths = root.glob("openspec/specs/**/spec.md", recurse_symlinks=True)
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths if path.is_file()}
