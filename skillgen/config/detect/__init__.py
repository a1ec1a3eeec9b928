"""A project's test and lint commands, where its files make them evident. Nothing is run."""

import re
from pathlib import Path

from skillgen.config.detect.node import node_checks
from skillgen.config.detect.python import python_checks
from skillgen.config.detect.survey import Survey, local_program

_TEST_FILE = re.compile(r"test_.*\.py|.*[._](?:test|spec)\.[a-z]+|.*[a-z0-9]Tests?\.(?:java|kt|cs|php|swift|scala)")
_TEST_FOLDERS = {"test", "tests", "__tests__"}
_CODE = re.compile(r".*\.(?:py|[cm]?[jt]sx?|rs|go|rb|java|kt|cs|php|swift|c|cc|cpp|exs?|dart|lua|sh|bats)")


def detect_checks(root: Path) -> list[str]:
    """Shell commands to run in `root`. A Makefile with a `test` target speaks for the whole project."""
    survey = Survey(root)
    makefile = survey.text("GNUmakefile", "makefile", "Makefile")
    targets = re.findall(r"(?m)^(test|lint)\s*:(?!=)", makefile)
    if "test" in targets:
        return [f"make {target}" for target in ("test", "lint") if target in targets]
    return [*node_checks(survey), *python_checks(survey), *_compiled_checks(survey)]


def has_tests(root: Path) -> bool:
    """Whether the project holds test files, in any common language, whatever runs them."""
    return any(_is_test(path) for path in Survey(root).files)


def _is_test(path: Path) -> bool:
    if not _CODE.fullmatch(path.name) or path.name == "__init__.py":
        return False
    return bool(_TEST_FILE.fullmatch(path.name) or _TEST_FOLDERS.intersection(path.parts))


def _compiled_checks(survey: Survey) -> list[str]:
    checks = []
    if survey.has("Cargo.toml"):
        # Without the flag, a workspace whose root is also a package tests that package alone.
        is_workspace = re.search(r"(?m)^\s*\[workspace[].]", survey.text("Cargo.toml"))
        checks.append("cargo test --workspace" if is_workspace else "cargo test")
    if survey.has("go.mod"):
        checks.append("go test ./...")
    if survey.has("gradlew"):
        checks.append(f"{local_program('./gradlew')} test")
    if survey.has("mvnw"):
        checks.append(f"{local_program('./mvnw')} test")
    elif survey.has("pom.xml"):
        checks.append("mvn test")
    return checks
