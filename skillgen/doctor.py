"""What the pack relies on, checked by reading files. No host is started."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple
lazy from tempfile import TemporaryDirectory

from skillgen import __version__, vendored
from skillgen.config import Config, load_config
from skillgen.errors import SkillgenError
from skillgen.files import content_mark, quoted
from skillgen.hosts import host_named
from skillgen.hosts.program import executable
from skillgen.hosts.setup import Check
from skillgen.manifest import packs_in, read_manifest
from skillgen.openspec import cli as openspec
from skillgen.project import MANIFEST, find_project, shown
from skillgen.repo.git import Git
from skillgen.rooms import pool
from skillgen.rules import SKILLS, judges_of
lazy from skillgen.pack.build import build_pack, left_behind
lazy from skillgen.pack.zipapp import make_zipapp

_REVIEWERS = (*judges_of("task"), "verifier")


class Result(NamedTuple):
    check: str
    level: str  # ok, warn or fail.
    message: str


def examine() -> list[Result]:
    try:
        config = load_config()
        results = [Result("config", "ok", "valid")]
    except SkillgenError as error:
        config = Config(home=find_project().home)
        results = [Result("config", "fail", str(error))]
    host = host_named(config.host)
    checks = [
        Check("git", "fail", _git),
        Check("helper", "fail", _helper),
        Check("openspec", "warn", _openspec),
        Check(host.program, "warn", _program),
        *host.setup().checks(),
        Check("pack", "fail", _pack),
        Check("names", "fail", _names),
        Check("models", "warn", _models),
        Check("rooms", "warn", _rooms),
        Check("refs", "warn", _refs),
    ]
    for check in checks:
        try:
            results.append(Result(check.name, "ok", check.run(config)))
        except (SkillgenError, OSError) as error:
            results.append(Result(check.name, check.level, " ".join(str(error).split())))
    return results


def _git(config: Config) -> str:
    git = Git(config.home)
    version = git.require_version()
    if not git("var", "GIT_COMMITTER_IDENT", check=False):
        raise SkillgenError("git does not know who commits; set user.name and user.email with `git config`")
    return version


def _helper(config: Config) -> str:
    pack = _pack_folder(config)
    if read_manifest(pack).get("vendored"):
        return _vendored_helper(config, pack)
    if not shutil.which("skillgen"):
        raise SkillgenError(
            "the skills call skillgen, which is not on PATH; add its folder, or run `skillgen build --vendor`"
        )
    return f"skillgen {__version__}"


def _vendored_helper(config: Config, pack: Path) -> str:
    python = shutil.which("python3")
    if not python:
        raise SkillgenError("the skills call python3, which is not on PATH; install Python 3.15 or newer")
    with TemporaryDirectory() as folder:
        # A pack's helper is the repository's code, which doctor does not run. A copy of this skillgen starts alike.
        archive = vendored.running_archive() or Path(folder, "skillgen.pyz")
        if not archive.exists():
            archive.write_bytes(make_zipapp(None))
        done = subprocess.run([python, archive, "--version"], capture_output=True, text=True, errors="replace")
    if done.returncode:
        reason = done.stderr.removesuffix("status: error\n")[-300:]
        raise SkillgenError(f"the skills call {python}, which cannot run the vendored helper: {reason}")
    if Git(config.home)("check-ignore", str(pack / MANIFEST), check=False):
        raise SkillgenError("git ignores the vendored pack, so teammates will not get it; take it out of .gitignore")
    return "vendored"


def _openspec(config: Config) -> str:
    return openspec.require_version(find_project().root)


def _program(config: Config) -> str:
    executable(host_named(config.host))
    return "on PATH"


def _usual_folder(config: Config) -> Path:
    return config.home / host_named(config.host).pack


def _pack_folder(config: Config) -> Path:
    """The pack that the host would load: in its usual folder, or else in another that it reads."""
    usual = _usual_folder(config)
    read = host_named(config.host).setup().skill_folders(config.home)
    built = [pack for pack in packs_in(config.home) if pack in read and pack not in left_behind(config)]
    return vendored.pack_folder() or (built[0] if built and usual not in built else usual)


def _pack(config: Config) -> str:
    pack = _pack_folder(config)
    out = None if pack.resolve() == _usual_folder(config).resolve() else pack
    if vendored.pack_folder():  # It cannot render, but it knows what was built.
        marks = read_manifest(pack).get("files", {})
        stale = [pack / name for name, mark in marks.items() if not _has_mark(pack / name, mark)]
    else:
        stale = [update.path for update in build_pack(out=out, check=True)]
    if stale:
        option = f" --out {quoted(shown(out))}" if out else ""
        raise SkillgenError(f"{shown(stale[0])} is missing, edited or out of date; run `skillgen build{option}`")
    return "up to date"


def _has_mark(path: Path, mark: str) -> bool:
    return path.is_file() and content_mark(path.read_bytes()) == mark


def _names(config: Config) -> str:
    folders = host_named(config.host).setup().skill_folders(config.home)
    for skill in SKILLS:
        paths = [folder / f"{config.prefix}-{skill}/SKILL.md" for folder in folders]
        found = sorted({path.resolve() for path in paths if path.exists()})
        if len(found) > 1:
            raise SkillgenError(f"{found[0]} and {found[1]} share a name; remove one, or change `prefix`")
    return "no clash"


def _models(config: Config) -> str:
    setup = host_named(config.host).setup()
    families = {role: _family(setup.model(config, role)) for role in ("worker", *_REVIEWERS)}
    worker = families["worker"]
    alike = [role for role in _REVIEWERS if worker and families[role] == worker]
    if alike:
        raise SkillgenError(
            f"the worker and the {', '.join(alike)} share a model family ({worker}), and so its blind spots; "
            "give the reviewers another under `roles` in skillgen.yaml"
        )
    return "worker and reviewers differ" if all(families.values()) else "left to the host's defaults"


def _family(model: str | None) -> str:
    name = (model or "").rpartition("/")[2].casefold()
    return re.split(r"[-\d:\[]", name)[0]


def _rooms(config: Config) -> str:
    size = pool.size()
    if not size:
        return "none"
    return f"{size / 1e6:.1f} MB in {pool.rooms_folder()}; `{vendored.helper()} clean` removes the idle ones"


def _refs(config: Config) -> str:
    """skillgen 0.1 kept snapshots of the checkout there, uncommitted files included."""
    refs = Git(config.home)("for-each-ref", "--format=%(refname)", "refs/skillgen/").split()
    if refs:
        raise SkillgenError(
            f"an older skillgen left snapshots of your files under refs/skillgen/ ({len(refs)}, such as {refs[0]}); "
            "if you need none, run: "
            "git for-each-ref --format='delete %(refname)' refs/skillgen/ | git update-ref --stdin"
        )
    return "nothing under refs/skillgen/"
