"""The package as others get it: a wheel, a git URL, and pre-commit's hooks. These fetch its dependencies with pip."""

import shutil
import sys

import pytest
import skills_ref
from scratch import PLAN, ROOT, Repo


@pytest.fixture
def source(tmp_path):
    """This checkout as a repository of its own, uncommitted work included."""
    names = (
        "skillgen",
        "templates",
        "schemas",
        "pyproject.toml",
        "README.md",
        "LICENSE",
        ".pre-commit-hooks.yaml",
        ".gitignore",
    )
    copy = Repo.create(tmp_path / "source")
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy.path / name, symlinks=True)
        else:
            shutil.copy(ROOT / name, copy.path)
    copy.commit()
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_skillgen_builds_the_committed_pack(repo, source, tmp_path, route):
    repo.sh(f"{sys.executable} -m venv {tmp_path}/venv")
    if route == "wheel":
        source.sh(f"{tmp_path}/venv/bin/pip wheel -q --no-deps -w {tmp_path}/dist .")
    what = f"{tmp_path}/dist/*.whl" if route == "wheel" else f"git+{source.path.as_uri()}"
    repo.sh(f"{tmp_path}/venv/bin/pip install -q {what}")
    shutil.rmtree(source.path)
    repo.sh(f"{tmp_path}/venv/bin/skillgen build && diff -r .opencode/skills {ROOT}/skills")
    assert [skills_ref.validate(folder) for folder in repo.path.glob(".opencode/skills/*/")] == [[]] * 5
    repo.sh(f"{tmp_path}/venv/bin/skillgen build --vendor")
    repo.ok("build", "--check")


def test_the_hooks_under_the_real_pre_commit(repo, source):
    hooks = f"repos:\n- {{repo: {source.path}, rev: {source.git('rev-parse', 'HEAD')}, hooks: [{{id: skillgen-lint}}, {{id: skillgen-check}}]}}\n"
    repo.ok("build")
    repo.write(
        {".pre-commit-config.yaml": hooks, "openspec/changes/archive/2020-old/tasks.md": "broken", PLAN: "- [ ] T1 a\n"}
    )
    repo.sh("pre-commit install && git add -A && git commit -m sound")
    repo.write({PLAN: "- [ ] T1 a (depends: T1)\n", "skillgen.yaml": "language: French\n"})
    result = repo.sh("git add -A && git commit -m unsound", check=False)
    assert result.code and f"{PLAN}:1:1: E010" in result.text and "status: drift" in result.text
