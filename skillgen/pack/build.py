"""Writing the pack: all of it or none, and never over a person's edits."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillgen import vendored
from skillgen.config import Config, config_source, make_config
from skillgen.config.settings import parse_settings
from skillgen.errors import SkillgenError
from skillgen.files import content_mark, draft_of
from skillgen.hosts import DEFAULT, NAMES, host_named
from skillgen.manifest import MANIFEST_FORMAT, packs_in, read_manifest
from skillgen.pack.prettier import stable_json
from skillgen.pack.render import render_pack
from skillgen.project import CONFIG, MANIFEST, find_project, shown
lazy from skillgen.pack.zipapp import make_zipapp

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
    settings = parse_settings(config_source(home), shown(home / CONFIG))
    config = make_config(settings, home)
    # If the folder is a link, agents/ is beside the link.
    pack = home / host_named(config.host).pack if out is None else Path(os.path.abspath(out))
    old_packs = [] if out else left_behind(config)
    if vendor is None:
        vendor = any(map(_is_vendored, [pack, *old_packs]))
    updates = [update for old in old_packs for update in _updates(old, {})]
    updates += _updates(pack, _make(config, settings, pack, vendor, force))
    edited = [f"{shown(update.path)}:1: written or edited by hand" for update in updates if update.by_hand]
    if edited and not (check or force):
        advice = f"move the edits into an override (`overrides` in {CONFIG}), then build with --force"
        if not read_manifest(pack) and (pack / MANIFEST).exists():
            advice = (
                f"{MANIFEST} is damaged, as by a merge, so no file is known to be ours; if none was edited, add --force"
            )
        raise SkillgenError("\n".join([*edited, f"nothing was written; {advice}"]))
    if not check:
        _write(updates, pack.parent if out else home)
    return updates


def left_behind(config: Config) -> list[Path]:
    """The packs that were built for another host, in that host's folder. One that `--out` put there is not."""
    own = (config.home / host_named(config.host).pack).resolve()
    packs = []
    for pack in packs_in(config.home):
        host = read_manifest(pack).get("config", {}).get("host", DEFAULT)
        if host in NAMES and pack == config.home / host_named(host).pack and pack.resolve() != own:
            packs.append(pack)
    return packs


def _is_vendored(pack: Path) -> bool:
    return bool(read_manifest(pack).get("vendored", any(pack.glob(f"*-apply/{vendored.ARCHIVE}"))))


def _recorded(pack: Path) -> dict[str, str]:
    """The mark of each file that the last build wrote."""
    return {name: mark for name, mark in read_manifest(pack).get("files", {}).items() if _OURS.fullmatch(name)}


def _updates(pack: Path, files: dict[str, bytes]) -> list[Update]:
    """What must change for the pack to hold just these files. The manifest comes last."""
    recorded = _recorded(pack)
    updates = []
    for name in [*sorted((recorded.keys() | files.keys()) - {MANIFEST}), MANIFEST]:
        path = pack.parent / name.removeprefix("../") if name.startswith("../") else pack / name
        old = _content(path)
        new = files.get(name)
        is_same = _same_json(old, new) if name == MANIFEST else content_mark(old) == content_mark(new)
        if not is_same:
            by_hand = name != MANIFEST and content_mark(old) not in (None, recorded.get(name))
            updates.append(Update(path, old, new, by_hand))
    return updates


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _same_json(old: bytes | None, new: bytes | None) -> bool:
    """JSON cannot ask a formatter to leave it alone, so its layout is no drift."""
    try:
        return bool(json.loads(old or b"null") == json.loads(new or b"null"))
    except ValueError:
        return False


def _make(config: Config, settings: dict[str, Any], pack: Path, vendor: bool, force: bool) -> dict[str, bytes]:
    archive = f"{config.prefix}-apply/{vendored.ARCHIVE}"
    helper = vendored.command_for(pack.resolve() / archive) if vendor else "skillgen"
    files = {name: text.encode() for name, text in render_pack(config, helper=helper).items()}
    if vendor:
        present = _content(pack / archive)
        is_reusable = not force and content_mark(present) == _recorded(pack).get(archive)
        files[archive] = make_zipapp(present if is_reusable else None)
        # Common rules, such as `*.py[codz]` and `* text`, would keep the helper out of a clone or damage it.
        files[f"{config.prefix}-apply/.gitignore"] = f"!/scripts/\n!/{vendored.ARCHIVE}\n".encode()
        files[f"{config.prefix}-apply/.gitattributes"] = b"*.pyz binary\n"
    manifest = {
        "format": MANIFEST_FORMAT,
        "vendored": vendor,
        "config": settings,
        "files": {name: content_mark(content) for name, content in files.items()},
    }
    return files | {MANIFEST: stable_json(manifest).encode()}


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
