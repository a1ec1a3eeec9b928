"""The OpenSpec CLI, which creates, validates and merges. skillgen never merges specs itself."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.repo.shell import environment
from skillgen.rules import INSTALL_OPENSPEC

MIN_VERSION = (1, 13)
_ADVICE = {  # What OpenSpec's own message leaves unsaid.
    "contain SHALL or MUST": "In any language, keep the English word SHALL or MUST in the sentence under the heading.",
    "add `retire_capabilities: true`": "That deletes the spec, so ask the user, and add it only if they agree.",
}


def installed() -> bool:
    return bool(shutil.which("openspec"))


def _run(folder: Path, *arguments: str) -> str:
    program = shutil.which("openspec")
    if not program:
        raise SkillgenError(f"the OpenSpec CLI is not on PATH; install it: {INSTALL_OPENSPEC}")
    variables = environment(OPENSPEC_TELEMETRY="0", DO_NOT_TRACK="1", NO_COLOR="1")
    try:
        done = subprocess.run(
            [program, *arguments], cwd=folder, env=variables, input=b"", capture_output=True, timeout=100
        )
    except subprocess.TimeoutExpired:
        raise SkillgenError(f"`openspec {arguments[0]}` did not finish; run it yourself to see why") from None
    return (done.stdout or done.stderr).decode(errors="replace").strip()


def require_version(folder: Path) -> str:
    said = _run(folder, "--version")
    found = re.match(r"v?(\d+)\.(\d+)", said)
    if not found:
        raise SkillgenError(f"`openspec --version` failed: {said[-300:]}\nReinstall it: {INSTALL_OPENSPEC}")
    if (int(found[1]), int(found[2])) < MIN_VERSION:
        raise SkillgenError(
            f"OpenSpec {said} is older than {'.'.join(map(str, MIN_VERSION))}; upgrade it: {INSTALL_OPENSPEC}"
        )
    return said


def call(folder: Path, *arguments: str) -> dict[str, Any]:
    said = _run(folder, *arguments, "--json")
    try:
        return dict(json.loads(said))
    except ValueError, TypeError:
        require_version(folder)
        raise SkillgenError(
            f"`openspec {arguments[0]}` failed: {said[-600:]}\nPut that right, and run this again"
        ) from None


def complaints(result: dict[str, Any]) -> list[str]:
    """The errors of any command, and the issues of a failed validation."""
    found = [f"{each['message']} {each.get('fix', '')}".strip() for each in result.get("status", ())]
    for item in result.get("items", ()):
        issues = [] if item["valid"] else item["issues"]
        found += [f"{item['id']}, {each['path']}: {each['message']}" for each in issues if each["level"] != "INFO"]
    return [_with_advice(complaint) for complaint in found]


def _with_advice(complaint: str) -> str:
    for sign, advice in _ADVICE.items():
        if sign in complaint:
            return f"{complaint.rstrip('.')}. {advice}"
    return complaint


@dataclass(frozen=True)
class Rehearsal:
    """An archive made on a copy of openspec/. `destination` is the archived folder, relative to the copy."""

    destination: str
    errors: list[str]
    warnings: list[str]


def rehearse(root: Path, name: str, copy: Path, after: Sequence[str] = (), strict: bool = False) -> Rehearsal:
    """Archive the changes that this one comes `after`, and then this one. `strict` validates it in between."""
    _copy(root / "openspec", copy / "openspec", {name, *after})
    for earlier in after:
        result = call(copy, "archive", earlier, "--yes")
        if not result.get("archive"):
            why = " ".join(complaints(result))
            return Rehearsal("", [f"it builds on {earlier}, which cannot be archived as it stands: {why}"], [])
    invalid = complaints(call(copy, "validate", name, "--type", "change", "--strict")) if strict else []
    before = _capabilities(copy)
    result = call(copy, "archive", name, "--yes")
    archive = result.get("archive")
    if not archive:
        errors = invalid or complaints(result) or ["OpenSpec did not archive it"]
        return Rehearsal("", _in_project(errors, copy), [])
    # OpenSpec retires a capability only at the user's word, so its notice of that is no objection.
    warnings = [each for each in archive.get("warnings", ()) if " - capability retired; " not in each]
    warnings += _faults_of_new_specs(copy, _capabilities(copy) - before)
    return Rehearsal(f"openspec/changes/archive/{archive['archivedAs']}", invalid, _in_project(warnings, copy))


def _copy(source: Path, target: Path, changes: set[str]) -> None:
    def other_changes(folder: str, names: list[str]) -> set[str]:
        return set(names) - changes if Path(folder) == source / "changes" else set()

    shutil.copytree(source, target, ignore=other_changes, ignore_dangling_symlinks=True)


def _capabilities(root: Path) -> set[str]:
    specs = root / "openspec/specs"
    return {spec.parent.relative_to(specs).as_posix() for spec in specs.glob("**/spec.md")}


def _faults_of_new_specs(copy: Path, new: set[str]) -> list[str]:
    """A new capability without a Purpose passes as a change, and fails only once it is a spec."""
    if not new:
        return []
    items = [item for item in call(copy, "validate", "--specs", "--strict").get("items", ()) if item["id"] in new]
    faults = []
    for complaint in complaints({"items": items}):
        if "Purpose" in complaint:
            complaint = f"{complaint.split('. ')[0]}; a new capability needs a `## Purpose` of 50 characters or more"
        faults.append(f"{complaint} (once archived; put it right in the change's delta spec)")
    return faults


def _in_project(messages: list[str], copy: Path) -> list[str]:
    """OpenSpec names files in the copy, which nobody should edit."""
    return [message.replace(f"{copy.resolve()}{os.sep}", "") for message in messages]
