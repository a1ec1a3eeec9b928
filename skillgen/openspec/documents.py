"""A change's folder: creating it, and reading what brainstorm and propose decide from."""

import re
from pathlib import Path
lazy from datetime import date

from skillgen.errors import SkillgenError
from skillgen.files import fingerprint, write_atomic
from skillgen.openspec.settings import METADATA, STANDARD, config_file
from skillgen.plan.edit import without_ticks
from skillgen.project import read_text
from skillgen.rules import BRIEF, BRIEF_SECTIONS
lazy from skillgen.openspec import cli as openspec
lazy from skillgen.plan.specs import sections


def require_name(root: Path, folder: Path) -> None:
    name = folder.name
    well_formed = re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name[:99]) and name != "archive"
    if folder.parent != root / "openspec/changes" or not well_formed:
        raise SkillgenError(f"{name} cannot name a change; use lowercase letters, digits and hyphens, as in add-login")


def create(root: Path, folder: Path) -> list[str]:
    """Make a new change's folder. It gives the files that OpenSpec made outside it, which go into its commit."""
    refuse_store(root)
    if not openspec.installed():
        write_atomic(folder / METADATA, f"schema: {STANDARD}\ncreated: {date.today()}\n")
        return []
    had_config = config_file(root).exists()
    theirs = openspec.call(root, "list").get("root")
    if theirs and not root.samefile(theirs["path"]):
        raise _kept_elsewhere(theirs["path"])
    errors = " ".join(openspec.complaints(openspec.call(root, "new", "change", folder.name)))
    if errors:
        raise SkillgenError(f"OpenSpec did not create {folder.name}: {errors}\nPut that right, or choose another name")
    if had_config or not config_file(root).exists():
        return []
    return [config_file(root).relative_to(root).as_posix()]


def refuse_store(root: Path) -> None:
    config = config_file(root)
    if config.is_file() and not (root / "openspec/changes").is_dir():
        pointer = re.search(r"(?m)^store:[ \t]*([^\s#]+)", read_text(config))
        if pointer:
            raise _kept_elsewhere(f"the store {pointer[1]}")


def _kept_elsewhere(where: str) -> SkillgenError:
    return SkillgenError(
        f"OpenSpec keeps this project's changes in {where}, where a tick cannot share a commit with the code; "
        "to use skillgen, remove the `store` setting and run `openspec init` here"
    )


def design_sections(folder: Path) -> dict[str, str] | None:
    """The text of each section of the design brief that needs approval. None if there is no brief."""
    if not (folder / BRIEF).is_file():
        return None
    parts = list(sections(read_text(folder / BRIEF)))
    return {section: _section(parts, _letters(section)) for section in BRIEF_SECTIONS}


def _section(parts: list[tuple[int, str, str]], name: str) -> str:
    named = [(level, body) for level, heading, body in parts if name in _letters(heading)]
    levels = {level for level, _ in named}
    best = min(levels - {1}, default=1)  # The title counts only when nothing under it has the name.
    return "\n".join(body for level, body in named if level == best).strip()


def _letters(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.casefold())


def documents_digest(folder: Path, *names: str) -> str:
    return fingerprint(*document_words(folder, *names))


def document_words(folder: Path, *names: str) -> list[tuple[str, str]]:
    """The change's Markdown, or the named files and folders of it, apart from ticks and line ends."""
    paths = [] if names else list(folder.rglob("*.md"))
    for name in names:
        paths += [folder / name, *(folder / name).rglob("*.md")]
    parts = []
    for path in sorted(filter(Path.is_file, paths)):
        parts.append((path.relative_to(folder).as_posix(), without_ticks(path.read_text("utf-8", "replace"))))
    return parts
