"""The package as others get it: a wheel, a git URL, and pre-commit's hooks. These fetch its dependencies with pip."""

import shutil
import sys

import pytest
import skills_ref
from scratch import PLAN, ROOT, Repo

PIP = f"{sys.executable} -m pip"
ARCHIVE = ".opencode/skills/skillgen-apply/scripts/skillgen.pyz"


@pytest.fixture
def source(tmp_path):
    """This checkout as a repository of its own, uncommitted work included."""
    names = (
        "skillgen",
        "templates",
        "schemas",
        "examples",
        "pyproject.toml",
        "README.md",
        "LICENSE",
        ".pre-commit-hooks.yaml",
        ".gitignore",
    )
    copy = Repo.create(tmp_path / "source")
    for name in names:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy.path / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, copy.path)
    copy.commit()
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_skillgen_builds_the_committed_pack_and_runs_the_demo(repo, source, tmp_path, route):
    repo.sh(f"{sys.executable} -m venv --without-pip {tmp_path}/venv")
    if route == "wheel":
        source.sh(f"{PIP} wheel -q --no-deps -w {tmp_path}/dist .")
    what = f"{tmp_path}/dist/*.whl" if route == "wheel" else f"git+{source.path.as_uri()}"
    repo.sh(f"{PIP} --python {tmp_path}/venv install -q --no-compile {what}")
    shutil.rmtree(source.path)
    repo.sh(f"{tmp_path}/venv/bin/skillgen build && diff -r .opencode/skills {ROOT}/skills")
    assert [skills_ref.validate(folder) for folder in repo.path.glob(".opencode/skills/*/")] == [[]] * 5
    repo.sh(f"{tmp_path}/venv/bin/skillgen build --vendor")
    repo.ok("build", "--check")
    assert repo.sh(f"{tmp_path}/venv/bin/skillgen demo ../demo").out.endswith("status: done\n")
    assert "has no demo" in repo.sh(f"python3 {ARCHIVE} demo", check=False).err


def test_an_editable_install_works_from_a_clone_without_symbolic_links(repo, source, tmp_path):
    repo.sh(f"git clone -q -c core.symlinks=false {source.path} {tmp_path}/clone")
    repo.sh(f"{sys.executable} -m venv --without-pip {tmp_path}/venv")
    repo.sh(f"{PIP} --python {tmp_path}/venv install -q --no-compile -e {tmp_path}/clone")
    Repo(tmp_path / "clone").edit("templates/skills/base.j2", "{% block extra %}", "{% block extra %}Edited.")
    repo.sh(f"{tmp_path}/venv/bin/skillgen build --vendor")
    assert "Edited." in repo.read(".opencode/skills/skillgen-explore/SKILL.md")
    assert "0 active changes" in repo.sh(f"python3 {ARCHIVE} status").out


def test_the_hooks_under_the_real_pre_commit_of_an_older_venv(repo, source, older_venv):
    repo.sh(f"{PIP} --python {older_venv} install -q --no-compile pre-commit")
    hooks = f"repos:\n- {{repo: {source.path}, rev: {source.git('rev-parse', 'HEAD')}, hooks: [{{id: skillgen-lint}}, {{id: skillgen-check}}]}}\n"
    vendored = f"{{id: vendored, name: vendored, language: system, entry: python3 {ARCHIVE} waves demo, pass_filenames: false}}"
    hooks += f"- {{repo: local, hooks: [{vendored}]}}\n"
    repo.ok("build", "--vendor")
    repo.write(
        {".pre-commit-config.yaml": hooks, "openspec/changes/archive/2020-old/tasks.md": "broken", PLAN: "- [ ] T1 a\n"}
    )
    repo.sh("pre-commit install && git add -A && git commit -m sound")
    assert str(older_venv) in repo.read(".git/hooks/pre-commit")
    plans = [PLAN, "specs/001-a/tasks.md", ".kiro/specs/b/tasks.md", ".omo/plans/c.md"]
    repo.write(dict.fromkeys(plans, "- [ ] T1 a (depends: T1)\n") | {"skillgen.yaml": "language: French\n"})
    result = repo.sh("git add -A && git commit -m unsound", check=False)
    assert result.code and "status: drift" in result.text
    assert all(f"{plan}:1:1: E010" in result.text for plan in plans)
