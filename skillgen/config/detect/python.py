"""The checks of a Python project, and the way to start them in its environment."""

import os
import re
from pathlib import Path
lazy import shutil

from skillgen.config.detect.survey import Survey, local_program

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_MANIFEST = re.compile(r"pyproject\.toml|setup\.(?:py|cfg)|Pipfile|.*requirements.*\.(?:txt|in)")
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_RUNNER_BY_LOCK = {"uv.lock": "uv run", "poetry.lock": "poetry run"}
_VENVS = (".venv", "venv", "env", ".env")


def python_checks(survey: Survey) -> list[str]:
    checks = []
    test_command = _test_command(survey)
    if test_command:
        checks.append(test_command)
    if _can_run_ruff(survey):
        checks.append(f"{_tool(survey, 'ruff')} check .")
    return checks


def _can_run_ruff(survey: Survey) -> bool:
    """Many projects have settings for ruff, but leave it to pre-commit and never install it."""
    is_configured = "[tool.ruff" in survey.text("pyproject.toml") or survey.has("ruff.toml", ".ruff.toml")
    if is_configured and _scripts_folder(survey):
        return _is_in_venv(survey, "ruff") or shutil.which("ruff") is not None
    return is_configured


def _test_command(survey: Survey) -> str | None:
    """The runner that the project shows most plainly. Tox comes after pytest, since it installs on every run."""
    settings = survey.text(*_SETTINGS)
    uses_tox = survey.has("tox.toml") or re.search(r"(?m)^\[(?:tool\.tox|tox|testenv)\b", settings)
    tox = f"{_tool(survey, 'tox')} -e py"
    if uses_tox and _is_in_venv(survey, "tox") and not _is_in_venv(survey, "pytest"):
        return tox
    if survey.has(*_PYTEST_SETTINGS) or re.search(r"(?m)^\[(?:tool[.:])?pytest", settings):
        return _program(survey, "pytest")
    tests = [path for path in survey.files if _TEST_FILE.fullmatch(path.name)]
    if tests and _depends_on_pytest(survey):
        return _unconfigured_pytest(survey)
    if uses_tox:
        return tox
    if survey.has("manage.py") and "django" in survey.text("manage.py"):
        return f"{_program(survey, 'python')} manage.py test"
    return _command_for(tests, survey) if tests else None


def _depends_on_pytest(survey: Survey) -> bool:
    manifests = [path for path in survey.files if _MANIFEST.fullmatch(path.as_posix())]
    return _is_in_venv(survey, "pytest") or "pytest" in survey.text(*manifests)


def _command_for(tests: list[Path], survey: Survey) -> str | None:
    """For tests whose runner no manifest names, by what they hold."""
    sample = survey.text(*tests[:20])
    has_test_functions = re.search(r"(?m)^(?:async )?def test", sample)
    if "import pytest" in sample or survey.has("conftest.py", "tests/conftest.py"):
        return _unconfigured_pytest(survey)
    if has_test_functions:  # unittest would pass without running them.
        return _unconfigured_pytest(survey) if shutil.which("pytest") and not _scripts_folder(survey) else None
    folders = {path.parent.as_posix() for path in tests}
    if "unittest" not in sample or folders not in ({"."}, {"test"}, {"tests"}):
        return None
    [folder] = folders
    if folder == "." or survey.has(f"{folder}/__init__.py"):
        return f"{_program(survey, 'python')} -m unittest"
    return f"{_program(survey, 'python')} -m unittest discover -s {folder}"


def _unconfigured_pytest(survey: Survey) -> str:
    """Only `python -m` lets tests import modules that lie in the root and are not installed."""
    modules = [*survey.root.glob("*.py"), *survey.root.glob("*/__init__.py")]
    if any(path.name != "setup.py" for path in modules):
        return f"{_program(survey, 'python')} -m pytest"
    return _program(survey, "pytest")


def _program(survey: Survey, name: str) -> str:
    """A program that must run in the project's environment, since it imports the project's packages."""
    for folder in survey.enclosing_folders:
        for lock, runner in _RUNNER_BY_LOCK.items():
            if (folder / lock).exists():
                return f"{runner} {name}"
    scripts = _scripts_folder(survey)
    if scripts:
        return local_program(f"{scripts}/{name}")
    return "python3" if name == "python" and os.name != "nt" else name


def _tool(survey: Survey, name: str) -> str:
    """A program that people also install once for all their projects."""
    if _scripts_folder(survey) and not survey.has(*_RUNNER_BY_LOCK) and not _is_in_venv(survey, name):
        return name
    return _program(survey, name)


def _scripts_folder(survey: Survey) -> str | None:
    for venv in _VENVS:
        if survey.has(f"{venv}/bin/python"):
            return f"{venv}/bin"
        if survey.has(f"{venv}/Scripts/python.exe"):
            return f"{venv}/Scripts"
    return None


def _is_in_venv(survey: Survey, name: str) -> bool:
    scripts = _scripts_folder(survey)
    return scripts is not None and survey.has(f"{scripts}/{name}", f"{scripts}/{name}.exe")
