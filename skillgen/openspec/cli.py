"""The OpenSpec CLI, which creates, validates and merges. skillgen never merges specs itself."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.repo.shell import environment
from skillgen.rules import INSTALL_OPENSPEC

MIN_VERSION = (1, 13)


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
    errors = [f"{each['message']} {each.get('fix', '')}".strip() for each in result.get("status", ())]
    invalid = [item for item in result.get("items", ()) if not item["valid"]]
    return errors + [
        f"{item['id']}, {issue['path']}: {issue['message']}"
        for item in invalid
        for issue in item["issues"]
        if issue["level"] != "INFO"
    ]


@dataclass(frozen=True)
class Rehearsal:
    """An archive made on a copy of openspec/. `destination` is the archived folder, relative to the copy."""

    destination: str
    errors: list[str]
    warnings: list[str]


def rehearse(root: Path, name: str, copy: Path) -> Rehearsal:
    source = root / "openspec"
    others = {path.name for path in (source / "changes").iterdir()} - {name}
    shutil.copytree(
        source, copy / "openspec", ignore=lambda folder, _: others if Path(folder) == source / "changes" else ()
    )
    before = set(copy.glob("openspec/specs/**/spec.md"))
    result = call(copy, "archive", name, "--yes")
    if not (archive := result.get("archive")):
        return Rehearsal("", complaints(result) or ["OpenSpec did not archive it"], [])
    warnings = list(archive.get("warnings", ()))
    # A new capability without a Purpose passes as a change, and fails only once it is a spec.
    if new := {
        spec.parent.relative_to(copy / "openspec/specs").as_posix()
        for spec in set(copy.glob("openspec/specs/**/spec.md")) - before
    }:
        items = [item for item in call(copy, "validate", "--specs", "--strict").get("items", ()) if item["id"] in new]
        advice = "(once archived; put it right in the change's delta spec, where a new capability needs a `## Purpose`)"
        warnings += [f"{complaint.split('. ')[0]} {advice}" for complaint in complaints({"items": items})]
    return Rehearsal(f"openspec/changes/archive/{archive['archivedAs']}", [], warnings)
