import json
import shutil

import pytest
from scratch import Repo

from skillgen.rooms.room import SetupFailed

TOTAL = "node -p 'require(\"total\")'"


def manifest(name, **more):
    return json.dumps({"name": name, "version": "1.0.0", **more})


@pytest.fixture
def workspace(repo, need, monkeypatch, tmp_path):
    need(shutil.which("npm"), "needs npm")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
    repo.write({"package.json": manifest("shop", workspaces=["packages/*"]), ".gitignore": "node_modules\n"})
    repo.write({"packages/total/package.json": manifest("total"), "packages/total/index.js": "module.exports = 1\n"})
    repo.sh("npm install; git add .; git commit -qm Workspace")
    return repo


def test_a_workspace_loads_the_commit_and_is_installed_once(workspace, visit, draft):
    room = visit(workspace)
    room.output("touch node_modules/.mark")
    room.enter(draft(workspace, {"packages/total/index.js": "module.exports = 2\n"}))
    assert room.output(f"{TOTAL} && test -f node_modules/.mark") == "2" and workspace.sh(TOTAL).out == "1\n"


def test_a_stale_lock_file_fails_the_work_but_not_the_room(workspace, visit, draft):
    room = visit(workspace)
    with pytest.raises(SetupFailed, match=r"package-lock\.json must be brought up to date.*\n`npm ci"):
        room.enter(draft(workspace, {"packages/new/package.json": manifest("new")}))
    assert room.enter().output(TOTAL) == "1"


def test_packages_that_only_the_work_needs_go_with_it(repo, visit, draft, need):
    need(shutil.which("npm"), "needs npm")
    files = {"package.json": manifest("shop", dependencies={"total": "file:total"})}
    work = draft(repo, files | {"total/package.json": manifest("total"), "total/index.js": "module.exports = 3\n"})
    room = visit(repo)
    assert room.enter(work).output(f"{TOTAL}; git status --short") == "3"
    assert room.enter().passes("test ! -e node_modules")


def test_carried_packages_take_the_place_of_an_install(workspace, visit, draft):
    workspace.write({"node_modules/by-hand.js": ""})
    room = visit(workspace, carry=["node_modules"])
    room.enter(draft(workspace, {"packages/total/index.js": "module.exports = 2\n"}))
    assert room.output(f"{TOTAL} && test -f node_modules/by-hand.js") == "2"


def test_a_member_of_a_pnpm_workspace_loads_its_siblings_from_the_commit(repo, visit, draft, need):
    need(shutil.which("pnpm"), "needs pnpm on PATH, or HOST_TOOLS")
    repo.write(
        {
            "package.json": manifest("shop"),
            "pnpm-workspace.yaml": "packages: [app, total]\n",
            ".gitignore": "node_modules\n",
        }
    )
    repo.write({"app/package.json": manifest("app", dependencies={"total": "workspace:*"})})
    repo.write({"total/package.json": manifest("total"), "total/index.js": "module.exports = 1\n"})
    repo.sh("pnpm install --offline && git add . && git commit -qm Workspace")
    work = draft(repo, {"total/index.js": "module.exports = 2\n"})
    assert visit(Repo(repo.path / "app")).enter(work).output(TOTAL) == "2"
