import shutil
import sys
import zipfile

import pytest

from skillgen.rooms.room import SetupFailed

PROJECT = '[project]\nname = "shop"\nversion = "1"\ndependencies = [{}]\n'


@pytest.fixture
def shop(repo):
    repo.commit({"pyproject.toml": PROJECT.format(""), "src/shop.py": "total = 1\n"})
    return repo


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """The only package that installers can find is `extra`."""
    with zipfile.ZipFile(tmp_path / "extra-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("extra.py", "")
        wheel.writestr("extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1\n")
        wheel.writestr("extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("extra-1.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))


def install(shop, packages):
    """A library, a script, a native program and an editable install of the project."""
    scripts = packages.parents[2] / "bin"
    (packages / "library.py").write_text("")
    (packages / "__editable__.shop-1.pth").write_text(f"{shop.path}/src\n")
    (scripts / "total").write_text(f"#!{scripts}/python\nimport library, shop\nprint(shop.total)\n")
    (scripts / "total").chmod(0o755)
    shutil.copy(shutil.which("echo"), scripts / "native")


@pytest.mark.parametrize("venv", [".venv", "env", "../elsewhere"])
def test_an_editable_install_loads_the_commit(shop, visit, make_venv, draft, monkeypatch, tmp_path, venv):
    work = draft(shop, {"src/shop.py": "total = 2\n"})
    install(shop, make_venv(shop, venv))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    if venv == "../elsewhere":
        monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "elsewhere"))
    assert visit(shop).enter(work).output("total; native runs; git status --short") == "2\nruns"
    assert shop.sh(f"{venv}/bin/total").out == "1\n"


def test_a_room_uses_the_projects_own_python(shop, visit, make_venv, need):
    older = "/usr/bin/python3"
    need(shutil.which(older), "needs the system's Python")
    make_venv(shop, python=older)
    assert visit(shop).output(".venv/bin/python -V") == shop.sh(f"{older} -V").out.strip()


def test_the_overlay_is_made_again_only_when_something_changed(shop, visit, make_venv):
    packages = make_venv(shop)
    room = visit(shop)
    room.output("touch .venv/mark")
    assert room.enter().passes("test -f .venv/mark")
    room.output("touch $(echo .venv/lib/*/site-packages)/slipped_in.py")
    assert not room.enter().passes("python -c 'import slipped_in'")
    install(shop, packages)
    assert room.enter().output("total") == "1"


def test_what_work_requires_is_installed_in_rooms_only(shop, visit, make_venv, draft, wheels):
    work = draft(shop, {"pyproject.toml": PROJECT.format('"extra"')})
    packages = make_venv(shop)
    room = visit(shop)
    assert room.enter(work).passes("python -c 'import extra'")
    assert not room.enter().passes("python -c 'import extra'"), "without the work"
    shop.git("merge", "-q", work)
    assert visit(shop).passes("python -c 'import extra'"), "after landing, in a new room"
    assert list(packages.iterdir()) == []


def test_a_requirement_that_cannot_be_met_fails_the_work_but_not_the_room(shop, visit, make_venv, draft, wheels):
    work = draft(shop, {"requirements-dev.txt": "# Tools\nno-such-package>=1  # Why\n"})
    shop.commit({"requirements.txt": "the-users-own-affair\n"})
    make_venv(shop)
    room = visit(shop)
    with pytest.raises(SetupFailed, match="pip install 'no-such-package>=1'"):
        room.enter(work)
    assert room.enter().passes("python -V")


def test_a_requirements_file_keeps_its_index_however_it_is_saved(
    shop, visit, make_venv, draft, wheels, monkeypatch, tmp_path
):
    monkeypatch.delenv("PIP_FIND_LINKS")
    work = draft(shop, {"requirements.txt": f"--find-links {tmp_path}\r\nextra==1\r\n".encode("utf-16")})
    make_venv(shop)
    assert visit(shop).enter(work).passes("python -c 'import extra'")


def test_a_change_to_a_tools_settings_installs_nothing(shop, visit, make_venv, draft, wheels):
    work = draft(shop, {"pyproject.toml": PROJECT.format("") + "[tool.ruff]\nline-length = 100\n"})
    install(shop, make_venv(shop))
    assert visit(shop).enter(work).output("total") == "1"


def test_a_venv_by_uv_is_topped_up_from_its_lock_file(shop, visit, draft, wheels, monkeypatch, tmp_path, need):
    need(shutil.which("uv"), "needs uv")
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    project = PROJECT.format("") + f'[tool.uv]\nno-index = true\nfind-links = ["{tmp_path}"]\n'
    shop.write({"pyproject.toml": project})
    shop.sh("uv sync; git add .; git commit -qm Lock")
    stale = draft(shop, {"pyproject.toml": project.replace("[]", '["extra"]')})
    shop.sh("uv add --no-sync --optional more extra")
    work = draft(shop, {name: shop.read(name) for name in ("pyproject.toml", "uv.lock")})
    room = visit(shop)
    assert room.enter(work).passes("uv run python -c 'import extra'")
    assert not room.enter().passes("uv run python -c 'import extra'")
    with pytest.raises(SetupFailed, match="uv sync"):
        room.enter(stale)


def test_pre_commit_fixes_the_staged_files_of_the_room(shop, visit, draft):
    hook = "{id: fix, name: fix, language: system, entry: sed -i s/ugly/neat/, files: txt}"
    shop.commit({".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks:\n  - {hook}\n"})
    work = draft(shop, {"a.txt": "ugly\n"})
    shop.sh("pre-commit install")
    room = visit(shop).enter(work, head="HEAD")
    assert room.room.hook("pre-commit", [], room.log).code == 1
    assert (room.room.top / "a.txt").read_text() == "neat\n"
