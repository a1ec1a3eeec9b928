"""The vendored helper: where it lives, how skills and briefs call it, and what is committed with it."""

import os
import re
from collections.abc import Collection
from pathlib import Path
lazy import subprocess

from skillgen.errors import SkillgenError
from skillgen.files import content_mark, quoted
from skillgen.project import CONFIG, MANIFEST, find_project, shown
lazy from skillgen.manifest import packs_in, read_manifest

REBUILD = "run `skillgen build` with the installed skillgen (distribution opsx-skillgen), and commit the result"
ARCHIVE = "scripts/skillgen.pyz"


def pack_folder() -> Path | None:
    """The pack that holds the running helper, if it is a vendored one."""
    archive = running_archive()
    return Path(os.path.normpath(archive / "../../..")) if archive else None


def helper() -> str:
    """The command that starts the running helper."""
    archive = running_archive()
    return command_for(archive) if archive else "skillgen"


def command_for(archive: Path) -> str:
    """A command for the helper at `archive` that works from any clone and any subfolder, in sh and PowerShell."""
    top = find_project(archive.parent).top or find_project().home
    if archive.is_relative_to(top):
        inside = archive.relative_to(top).as_posix()
    else:
        inside = "/".join(archive.parts[-5:])
        is_in_another_project = re.match(r"\.\w+/skills/", inside)
        if not is_in_another_project:
            return f"python3 {quoted(archive.as_posix())}"
    # A backslash escapes these for sh alone, and PowerShell has no spelling that sh shares.
    escaped = re.sub(r'(["$`\\])', r"\\\1", inside)
    return f'python3 "$(git rev-parse --show-toplevel)/{escaped}"'


def running_archive() -> Path | None:
    path = Path(__file__).parent.parent
    return path.resolve() if path.suffix == ".pyz" else None


def companions(root: Path, paths: Collection[str]) -> list[str]:
    """The further changed paths to commit with `paths`, so that a vendored pack and its config stay together.

    Paths are relative to `root`. A clone that has one without the other has a helper that refuses to run.
    """
    project = find_project(root)
    given = {Path(os.path.normpath(root.resolve() / path)) for path in paths}
    group = _group(project.home)
    if not project.top or given.isdisjoint(group):
        return []
    changed = _git_states(project.top, group).keys() - given
    return sorted(path.relative_to(root.resolve(), walk_up=True).as_posix() for path in changed)


def refuse_partial_commit(home: Path) -> None:
    """Fail if a part of a vendored pack, or its config, is staged and another is not.

    Comparing files would not show it, since pre-commit leaves untracked files in place while its hooks run.
    """
    top = find_project(home).top
    group = _group(home)
    if not top or not group:
        return
    states = _git_states(top, group)
    is_committing = any(staged not in " ?" for staged, _ in states.values())
    left_out = [quoted(shown(path)) for path, (_, unstaged) in states.items() if unstaged != " "]
    if is_committing and left_out:
        raise SkillgenError(f"a vendored pack and its config go in one commit; run: git add -- {' '.join(left_out)}")


def _group(home: Path) -> set[Path]:
    """A vendored pack's files, and those that it was built from. A file edited by hand is not among them."""
    group = set()
    for pack in packs_in(home):
        manifest = read_manifest(pack)
        if not manifest.get("vendored"):
            continue
        group |= {home / CONFIG, pack / MANIFEST}
        for name, mark in manifest.get("files", {}).items():
            path = pack / name
            if path.is_file() and content_mark(path.read_bytes()) == mark:
                group.add(path)
        overrides = manifest.get("config", {}).get("overrides")
        if overrides:
            group.update((home / str(overrides)).glob("*.md.j2"))
    return {path.parent.resolve() / path.name for path in group}


def _git_states(top: Path, paths: set[Path]) -> dict[Path, tuple[str, str]]:
    """Git's two status letters, for the index and the disk, of those paths that are changed and not ignored."""
    names = [path.relative_to(top).as_posix() for path in paths if path.is_relative_to(top)]
    if not names:
        return {}
    status = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", *names]
    done = subprocess.run(["git", "--no-optional-locks", "--literal-pathspecs", *status], cwd=top, capture_output=True)
    if done.returncode:
        raise SkillgenError(f"git status failed: {os.fsdecode(done.stderr).strip()}; put that right and run this again")
    entries = os.fsdecode(done.stdout).split("\0")[:-1]
    return {top / entry[3:]: (entry[0], entry[1]) for entry in entries}
