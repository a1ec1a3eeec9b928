"""How the vendored helper starts: from an older Python, and from its cache of compiled modules."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from scratch import PLAN

from skillgen.files import cache_folder
from skillgen.pack.zipapp import make_zipapp

BARE = f"{sys.executable} -I -S"


@pytest.fixture(scope="module")
def helper(tmp_path_factory):
    path = tmp_path_factory.mktemp("my pack") / "skillgen.pyz"
    path.write_bytes(make_zipapp(None))
    return f"'{path}'"


def entries():
    return {path: path.stat().st_mtime_ns for path in cache_folder().glob("bytecode/*/*")}


def test_modules_are_compiled_once_and_a_damaged_entry_again(repo, helper):
    version = repo.sh(f"{BARE} {helper} --version").out
    first = entries()
    assert {"click.core", "skillgen.cli"} <= {path.name for path in first}
    repo.sh(f"{BARE} {helper} --version")
    assert entries() == first
    for number, path in enumerate(first):
        content = path.read_bytes()
        path.write_bytes(content[:-9] if number % 2 else content.replace(b"skillgen", b"damaging"))
    assert repo.sh(f"{BARE} {helper} --version").out == version
    assert not repo.dirt()


def test_another_helper_has_entries_of_its_own(repo, helper):
    repo.write({"other.pyz": b"#!python3\n" + Path(helper.strip("'")).read_bytes()})
    repo.sh(f"{BARE} {helper} --version && {BARE} other.pyz --version")
    assert len({path.parent for path in entries()}) == 2


def test_a_cache_that_others_can_write_to_is_not_used(repo, helper):
    repo.sh(f"{BARE} {helper} --version")
    [folder] = cache_folder().glob("bytecode/*")
    shutil.rmtree(folder)
    folder.mkdir()
    folder.chmod(0o777)
    repo.sh(f"{BARE} {helper} --version")
    assert not entries()


def test_it_works_where_no_cache_can_be_made(repo, helper):
    repo.write({PLAN: "- [ ] T1 a\n"})
    assert "T1" in repo.sh(f"XDG_CACHE_HOME={repo.path}/README.md {BARE} {helper} waves demo").out


def test_a_child_process_can_import_from_it(repo, helper):
    script = "import sys; sys.path.insert(0, sys.argv[1]); from skillgen.files import quoted; print(quoted('a b'))"
    assert repo.sh(f'{BARE} -c "{script}" {helper}').out == "'a b'\n"


def test_an_older_python_hands_over_with_the_input_arguments_and_exit_code(repo, helper, older_venv):
    repo.write({"theirs/json.py": "raise SystemExit('a module of the project was imported')"})
    for _ in ("searching", "remembering"):
        result = repo.sh(f"echo '- [ ] T1 a (depends: T1)' | PYTHONPATH=theirs python3 {helper} lint - --json", False)
        assert result.code == 1 and "E010" in result.out


@pytest.mark.parametrize("remembered", ["/gone/python3.15", "the older one"])
def test_a_remembered_python_that_no_longer_serves_is_sought_again(repo, helper, older_venv, remembered):
    older = (older_venv / "bin/python3").resolve()
    (cache_folder() / "launcher").mkdir(mode=0o700, parents=True)
    (cache_folder() / "launcher/python").write_text(remembered.replace("the older one", str(older)))
    assert repo.sh(f"python3 {helper} --version").out.startswith("skillgen ")


def test_with_only_an_older_python_there_is_one_clear_line(repo, helper, older_venv):
    result = repo.sh(f"PATH={older_venv}/bin python3 {helper} status", check=False)
    assert result.code == 1 and re.fullmatch(r"skillgen needs Python 3.15 or newer.* on PATH.*\n", result.text)
