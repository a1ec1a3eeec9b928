"""What the pack relies on, checked by reading files. No host is started."""

import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from skillgen import __version__, vendored
from skillgen.config import Config, load_config
from skillgen.errors import SkillgenError
from skillgen.files import content_mark
from skillgen.manifest import read_manifest
from skillgen.openspec import cli as openspec
from skillgen.project import MANIFEST, PACK, Project, find_project, shown
from skillgen.repo.git import Git
from skillgen.rules import SKILLS

_SKILL_FOLDERS = (".opencode/skills", ".claude/skills", ".agents/skills")
_JSONC = re.compile(r'("(?:[^"\\]|\\.)*+")|//.*|/\*(?s:.*?)\*/')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[}\]])')


class Result(NamedTuple):
    check: str
    level: str  # ok, warn or fail.
    message: str


def examine() -> list[Result]:
    """Each check returns what it found, or raises with the fix. A failure of some is only a warning."""
    project = find_project()
    try:
        config, first = load_config(), Result("config", "ok", "valid")
    except SkillgenError as error:
        config, first = Config(), Result("config", "fail", str(error))
    checks: list[tuple[str, str, Callable[[Project, Config], str]]] = [
        ("git", "fail", _git),
        ("helper", "fail", _helper),
        ("openspec", "warn", lambda project, _: openspec.require_version(project.root)),
        ("opencode", "warn", _opencode),
        ("host", "fail" if shutil.which("opencode") else "warn", _host),
        ("pack", "fail", _pack),
        ("names", "fail", _names),
        ("models", "warn", _models),
    ]
    results = [first]
    for name, level, check in checks:
        try:
            results.append(Result(name, "ok", check(project, config)))
        except (SkillgenError, OSError) as error:
            results.append(Result(name, level, " ".join(str(error).split())))
    return results


def _git(project: Project, config: Config) -> str:
    git = Git(project.root)
    version = git.require_version()
    if not git("var", "GIT_COMMITTER_IDENT", check=False):
        raise SkillgenError("git does not know who commits; set user.name and user.email with `git config`")
    return version


def _pack_folder(project: Project) -> Path:
    built = (project.home / folder for folder in _SKILL_FOLDERS if (project.home / folder / MANIFEST).exists())
    return vendored.pack_folder() or next(built, project.home / PACK)


def _helper(project: Project, config: Config) -> str:
    if read_manifest(_pack_folder(project)).get("vendored"):
        if not shutil.which("python3"):
            raise SkillgenError("the skills call python3, which is not on PATH; install Python 3.15 or newer")
        if Git(project.root)("check-ignore", str(_pack_folder(project) / MANIFEST), check=False):
            raise SkillgenError(
                "git ignores the vendored pack, so teammates will not get it; take it out of .gitignore"
            )
        return "vendored"
    if not shutil.which("skillgen"):
        raise SkillgenError(
            "the skills call skillgen, which is not on PATH; add its folder, or run `skillgen build --vendor`"
        )
    return f"skillgen {__version__}"


def _opencode(project: Project, config: Config) -> str:
    if not shutil.which("opencode"):
        raise SkillgenError("OpenCode is not on PATH; install it: npm install -g opencode-ai")
    return "on PATH"


def _user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def _jsonc(path: Path) -> dict[str, Any]:
    text = _JSONC.sub(lambda match: match[1] or "", path.read_text("utf-8-sig", "replace"))
    try:
        return dict(json.loads(_TRAILING_COMMA.sub(lambda match: match[1] or "", text)))
    except (ValueError, TypeError) as error:
        raise SkillgenError(f"{shown(path)} is not valid JSON ({error}); correct it") from None


def _within(value: object, *keys: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return _within(value.get(keys[0]), *keys[1:]) if keys else value


def _opencode_settings(project: Project) -> list[dict[str, Any]]:
    """From the weakest to the strongest."""
    folders = (_user_folder(), project.home, project.home / ".opencode")
    return [
        _jsonc(path)
        for folder in folders
        for path in sorted(folder.glob("opencode.json*"))
        if path.suffix in (".json", ".jsonc")
    ]


def _host(project: Project, config: Config) -> str:
    plugins = str([settings.get("plugin") for settings in _opencode_settings(project)])
    found = "omo" if re.search(r"oh-my-open(?:agent|code)", plugins) else "opencode"
    if found != config.host:
        having = "loads" if found == "omo" else "does not load"
        raise SkillgenError(f"OpenCode {having} oh-my-openagent; set `host: {found}` in skillgen.yaml, and rebuild")
    return found


def _pack(project: Project, config: Config) -> str:
    pack = _pack_folder(project)
    if vendored.pack_folder():  # It cannot render, but it knows what was built.
        files = read_manifest(pack).get("files", {})
        stale = [
            name
            for name in files
            if not (pack / name).is_file() or content_mark((pack / name).read_bytes()) != files[name]
        ]
    else:
        from skillgen.pack.build import build_pack

        stale = [shown(update.path) for update in build_pack(out=pack, check=True)]
    if stale:
        out = "" if pack.resolve() == (project.home / PACK).resolve() else f" --out {shown(pack)}"
        raise SkillgenError(f"{stale[0]} is missing, edited or out of date; run `skillgen build{out}`")
    return "up to date"


def _names(project: Project, config: Config) -> str:
    places = [base / folder for base in (project.home, Path.home()) for folder in _SKILL_FOLDERS]
    places.append(_user_folder() / "skills")
    for skill in SKILLS:
        found = sorted(
            {path.resolve() for place in places if (path := place / f"{config.prefix}-{skill}/SKILL.md").exists()}
        )
        if found[1:]:
            raise SkillgenError(f"{found[0]} and {found[1]} share a name; remove one, or change `prefix`")
    return "no clash"


def _models(project: Project, config: Config) -> str:
    default = next((each["model"] for each in reversed(_opencode_settings(project)) if "model" in each), "")
    files = [path for base in (project.home, Path.home()) if (path := base / ".omo/omo.jsonc").is_file()]
    omo = [_jsonc(path) for path in files if config.host == "omo"]

    def family(role: str) -> str:
        argument, name = config.route(role)
        table = "categories" if argument == "category" else "agents"
        chosen = [config.roles.get(role, {}), *(_within(settings, "[opencode]", table, name) for settings in omo)]
        # Plain OpenCode gives every agent the session's model; OMO has defaults of its own.
        fallback = default or "the session's model" if config.host == "opencode" else ""
        model = str(next((each["model"] for each in chosen if "model" in each), fallback))
        return re.split(r"[-\d:]", model.rpartition("/")[2].casefold())[0]

    worker = family("worker")
    if same := [
        role for role in ("spec-reviewer", "quality-reviewer", "verifier") if worker and family(role) == worker
    ]:
        raise SkillgenError(
            f"the worker and the {', '.join(same)} share a model family ({worker}), and so its blind spots; "
            "give the reviewers another under `roles` in skillgen.yaml"
        )
    return "worker and reviewers differ" if worker and family("quality-reviewer") else "left to OMO's defaults"
