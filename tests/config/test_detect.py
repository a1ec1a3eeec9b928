import sys

import pytest

from skillgen.config.detect import detect_checks, has_tests

TEST = {"tests/test_a.py": "def test_a(): pass\n"}
CASE = "import unittest, app\nclass A(unittest.TestCase):\n    def test_a(self): assert app.ok\n"
SCRIPT = '{"scripts": {"test": "x"}}'


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({}, []),
        ({"Makefile": "lint:\ntest: lint\n", "go.mod": ""}, ["make test", "make lint"]),
        (
            {"pyproject.toml": '[dependency-groups]\ndev = ["pytest"]\n[tool.ruff]\n', **TEST},
            ["pytest", "ruff check ."],
        ),
        ({"pyproject.toml": '[dependency-groups]\ndev = ["pytest"]\n'}, []),
        ({"requirements/dev.txt": "pytest\n", "uv.lock": "", **TEST}, ["uv run pytest"]),
        ({"pytest.toml": "[pytest]\n", "poetry.lock": ""}, ["poetry run pytest"]),
        ({"pytest.toml": "", "ruff.toml": "", "venv/bin/python": ""}, ["venv/bin/pytest"]),
        ({"ruff.toml": "", "venv/bin/python": "", "venv/bin/ruff": ""}, ["venv/bin/ruff check ."]),
        ({".venv/Scripts/python.exe": "", ".venv/Scripts/pytest.exe": "", **TEST}, [".venv/Scripts/pytest"]),
        ({"venv/bin/python": "", **TEST}, []),
        ({"tox.ini": "[testenv]\ndeps = pytest\n", **TEST}, ["tox -e py"]),
        ({"tox.ini": "[tox]\n[pytest]\n", "venv/bin/python": "", "venv/bin/tox": ""}, ["venv/bin/tox -e py"]),
        ({"tox.ini": "[flake8]\n"}, []),
        ({"manage.py": "import django\n"}, ["python3 manage.py test"]),
        ({"Cargo.toml": "[package]\n"}, ["cargo test"]),
        ({"Cargo.toml": "[package]\n[workspace]\n"}, ["cargo test --workspace"]),
        ({"pom.xml": ""}, ["mvn test"]),
        ({"pom.xml": "", "mvnw": ""}, ["./mvnw test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified", "lint": "x"}}'}, ["npm run lint"]),
        ({"package.json": '{"packageManager": "yarn@4.1.0", "scripts": {"test": "x"}}'}, ["yarn run test"]),
        ({"package.json": "[1"}, []),
        ({"pnpm-workspace.yaml": "", "packages/a/package.json": SCRIPT}, ["pnpm --recursive run test"]),
        (
            {"package.json": '{"workspaces": ["a"]}', "a/package.json": SCRIPT},
            ["npm run test --workspaces --if-present"],
        ),
    ],
)
def test_checks_follow_the_projects_files(repo, monkeypatch, files, checks):
    monkeypatch.setenv("PATH", "")
    repo.write(files)
    assert detect_checks(repo.path) == checks


def test_a_member_of_a_workspace_uses_the_workspaces_manager(repo):
    repo.write({"pnpm-lock.yaml": "", "packages/a/package.json": SCRIPT})
    assert detect_checks(repo.path / "packages/a") == ["pnpm run test"]


@pytest.mark.parametrize(
    "tests",
    [
        {"tests/test_a.py": "import app\ndef test_a(): assert app.ok\n"},
        {"tests/test_a.py": CASE},
        {"tests/test_a.py": CASE, "tests/__init__.py": ""},
    ],
)
def test_the_command_for_an_unconfigured_suite_passes_and_fails_with_the_code(repo, tests):
    repo.write({"app.py": "ok = True\n", **tests})
    [command] = detect_checks(repo.path)
    command = command.replace("python3", f"{sys.executable} -B")
    repo.sh(command)
    repo.write({"app.py": "ok = False\n"})
    assert repo.sh(command, check=False).code == 1


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("tests/cli.rs", True),
        ("src/cart.test.ts", True),
        ("spec/cart_spec.rb", True),
        ("app/CartTest.java", True),
        ("src/latest.py", False),
        ("tests/README.md", False),
        ("api.spec.yaml", False),
        ("node_modules/a/test/a.js", False),
        ("myenv/lib/test_a.py", False),
    ],
)
def test_tests_are_found_only_among_the_projects_own_code(repo, path, expected):
    repo.write({path: "", "myenv/pyvenv.cfg": ""})
    assert has_tests(repo.path) == expected
