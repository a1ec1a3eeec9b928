"""The checks of a Node package, or of a workspace of them."""

import json
from pathlib import Path
from typing import Any

from skillgen.config.detect.survey import Survey

_SCRIPTS = ("test", "lint", "typecheck")
_MANAGER_BY_FILE = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_TEST_EACH_MEMBER = {"pnpm": "pnpm --recursive run test", "npm": "npm run test --workspaces --if-present"}


def node_checks(survey: Survey) -> list[str]:
    if not survey.has("package.json", "pnpm-workspace.yaml"):
        return []
    manager = _manager(survey)
    scripts = _scripts(survey, Path("package.json"))
    checks = [f"{manager} run {name}" for name in scripts]
    if "test" not in scripts and manager in _TEST_EACH_MEMBER and _members_have_tests(survey):
        checks.insert(0, _TEST_EACH_MEMBER[manager])
    return checks


def _manager(survey: Survey) -> str:
    for folder in survey.enclosing_folders:
        declared = str(_package(survey, folder / "package.json").get("packageManager")).partition("@")[0]
        if declared in _MANAGER_BY_FILE.values():
            return declared
        for name, manager in _MANAGER_BY_FILE.items():
            if (folder / name).exists():
                return manager
    return "npm"


def _members_have_tests(survey: Survey) -> bool:
    is_workspace = survey.has("pnpm-workspace.yaml") or "workspaces" in _package(survey, Path("package.json"))
    return is_workspace and any(
        "test" in _scripts(survey, path) for path in survey.files if path.name == "package.json"
    )


def _scripts(survey: Survey, path: Path) -> list[str]:
    """The checking scripts that a package has, less the failing placeholder that `npm init` writes."""
    scripts = _package(survey, path).get("scripts")
    if not isinstance(scripts, dict):
        return []
    return [name for name in _SCRIPTS if name in scripts and "no test specified" not in str(scripts[name])]


def _package(survey: Survey, path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(survey.text(path)))
    except ValueError, TypeError:
        return {}
