"""Writing the pack: all of it or none, and never over a person's edits."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillgen import vendored
from skillgen.config import config_source, make_config
from skillgen.config.settings import parse_settings
from skillgen.errors import SkillgenError
from skillgen.files import content_mark, draft_of
from skillgen.manifest import MANIFEST_FORMAT, read_manifest
from skillgen.pack.render import render_pack
from skillgen.project import CONFIG, MANIFEST, PACK, find_project, shown

# Only paths of these forms are ever taken from a manifest, so a doctored one cannot remove anything else.
_OURS = re.compile(
    rf"[a-z0-9-]+/(?:SKILL\.md|\.gitignore|\.gitattributes|{re.escape(vendored.ARCHIVE)})|\.\./agents/[a-z0-9-]+\.md"
)


@dataclass(frozen=True)
class Update:
    """One file that differs from what a build makes. `old` or `new` is None where there is no file."""

    path: Path
    old: bytes | None
    new: bytes | None
    by_hand: bool


def build_pack(
    folder: Path | str = ".",
    *,
    out: Path | str | None = None,
    vendor: bool | None = None,
    force: bool = False,
    check: bool = False,
) -> list[Update]:
    """Bring the pack of the project that holds `folder` up to date, and return what differed.

    `vendor` defaults to what the last build did. With `check`, nothing is written.
    """
    home = find_project(Path(folder)).home
    pack = home / PACK if out is None else Path(os.path.abspath(out))  # If it is a link, agents/ is beside the link.
    manifest = read_manifest(pack)
    recorded = {name: mark for name, mark in manifest.get("files", {}).items() if _OURS.fullmatch(name)}
    if vendor is None:
        vendor = manifest.get("vendored", any(pack.glob(f"*-apply/{vendored.ARCHIVE}")))
    files = _make(home, pack, bool(vendor), recorded, force)
    updates = []
    for name in [*sorted(recorded.keys() - files.keys()), *files]:
        path = pack.parent / name.removeprefix("../") if name.startswith("../") else pack / name
        old, new = path.read_bytes() if path.is_file() else None, files.get(name)
        if content_mark(old) != content_mark(new):
            updates.append(
                Update(path, old, new, name != MANIFEST and content_mark(old) not in (None, recorded.get(name)))
            )
    edited = [f"{shown(update.path)}:1: written or edited by hand" for update in updates if update.by_hand]
    if edited and not (check or force):
        advice = f"move the edits into an override (`overrides` in {CONFIG}), then build with --force"
        if not manifest and (pack / MANIFEST).exists():
            advice = (
                f"{MANIFEST} is damaged, as by a merge, so no file is known to be ours; if none was edited, add --force"
            )
        raise SkillgenError("\n".join([*edited, f"nothing was written; {advice}"]))
    if not check:
        _write(updates, pack.parent)
    return updates


def _make(home: Path, pack: Path, vendor: bool, recorded: dict[str, str], force: bool) -> dict[str, bytes]:
    source = config_source(home)
    settings = parse_settings(source, shown(home / CONFIG))
    config = make_config(settings, home)
    archive = f"{config.prefix}-apply/{vendored.ARCHIVE}"
    helper = vendored.command_for(pack.resolve() / archive) if vendor else "skillgen"
    files = {name: text.encode() for name, text in render_pack(config, helper=helper).items()}
    if vendor:
        from skillgen.pack.zipapp import make_zipapp

        present = (pack / archive).read_bytes() if (pack / archive).is_file() and not force else None
        files[archive] = make_zipapp(present if present and content_mark(present) == recorded.get(archive) else None)
        # Common rules, such as `*.py[codz]` and `* text`, would keep the helper out of a clone or damage it.
        files[f"{config.prefix}-apply/.gitignore"] = f"!/scripts/\n!/{vendored.ARCHIVE}\n".encode()
        files[f"{config.prefix}-apply/.gitattributes"] = b"*.pyz binary\n"
    manifest = {
        "format": MANIFEST_FORMAT,
        "vendored": vendor,
        "config": settings,
        "files": {name: content_mark(content) for name, content in files.items()},
    }
    return files | {MANIFEST: (json.dumps(manifest, indent=2, ensure_ascii=False) + "\n").encode()}


def _write(updates: list[Update], base: Path) -> None:
    """Every file is drafted before any is replaced, so an unwritable target leaves the old pack whole."""
    try:
        for update in updates:
            update.path.parent.mkdir(parents=True, exist_ok=True)
            if update.path.is_dir():
                raise IsADirectoryError(0, "a folder is in the way", str(update.path))
            draft_of(update.path).write_bytes(update.new or b"")
        for update in updates:
            if update.new is None:
                update.path.unlink()
            else:
                draft_of(update.path).replace(update.path)
    except OSError as error:
        raise SkillgenError(
            f"cannot write {shown(update.path)}: {error.strerror}; make it writable, or choose another --out"
        ) from None
    finally:
        for update in updates:
            with suppress(OSError):
                draft_of(update.path).unlink(missing_ok=True)
                for folder in update.path.parents[: len(update.path.relative_to(base).parts) - 1]:
                    folder.rmdir()
