"""A project's test and lint commands, where its files make them evident. Nothing is run."""

import json
import re
from pathlib import Path


def detect_checks(root: Path) -> list[str]:
    def text(*names: str) -> str:
        return "\n".join((root / name).read_text("utf-8-sig", "replace") for name in names if (root / name).is_file())

    def first(runners: dict[str, str], default: str) -> str:
        return next((runner for lock, runner in runners.items() if (root / lock).exists()), default)

    targets = re.findall(r"(?m)^(test|lint)\s*:(?!=)", text("Makefile"))
    if "test" in targets:
        return [f"make {target}" for target in ("test", "lint") if target in targets]
    checks = []
    try:
        scripts = dict(json.loads(text("package.json"))["scripts"])
    except ValueError, KeyError, TypeError:
        scripts = {}
    node = first({"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}, "npm")
    for name in ("test", "lint", "typecheck"):
        if name in scripts and "no test specified" not in str(scripts[name]):
            checks.append(f"{node} run {name}")
    python = first({"uv.lock": "uv run ", "poetry.lock": "poetry run ", ".venv/bin/python": ".venv/bin/"}, "")
    settings = text("pyproject.toml", "setup.cfg", "tox.ini")
    if re.search(r"(?m)^\[(?:tool[.:])?pytest", settings) or (root / "pytest.ini").exists():
        checks.append(f"{python}pytest")
    if "[tool.ruff" in settings or text("ruff.toml", ".ruff.toml"):
        checks.append(f"{python}ruff check .")
    others = {"Cargo.toml": "cargo test", "go.mod": "go test ./...", "gradlew": "./gradlew test", "pom.xml": "mvn test"}
    return checks + [command for name, command in others.items() if (root / name).exists()]
