import shutil

import pytest
from scratch import Repo


def add_hook(repo, path, script):
    repo.write({path: f"#!/bin/sh\n{script}\n"})
    (repo.path / path).chmod(0o755)


def test_a_room_is_private_and_has_the_users_refs_and_settings(repo, visit, tmp_path):
    (tmp_path / "work").write_text('[user]\nemail = "at \\"work\\""\n[odd "a.b"]\nflag\n')
    repo.git("config", "--global", f"includeIf.gitdir:{repo.path}/.path", str(tmp_path / "work"))
    repo.sh("git tag -am One v1.0; git update-ref refs/remotes/origin/main HEAD")
    room = visit(repo)
    asked = "git describe; git config user.email; git config --bool odd.a.b.flag; git branch -r"
    assert room.output(asked) == 'v1.0\nat "work"\ntrue\n  origin/main'
    assert room.room.top.parent.stat().st_mode & 0o777 == 0o700


def test_a_room_cannot_push(repo, visit, tmp_path):
    repo.sh(
        f"git init -q --bare ../remote; git remote add origin {tmp_path}/remote; git config remote.origin.pushurl {tmp_path}/remote"
    )
    room = visit(repo)
    assert not room.passes("git push origin main") and not room.passes(f"git push {tmp_path}/remote main")
    assert repo.git("ls-remote", "origin") == ""


def test_drafts_in_the_private_store_can_be_entered(repo, visit, tmp_path):
    room = visit(repo)
    private = f"GIT_OBJECT_DIRECTORY={tmp_path}/store/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/objects"
    commit = repo.sh(f"{private} git commit-tree -m Draft -p HEAD HEAD^{{tree}}").out.strip()
    assert room.enter(commit).output("git log -1 --format=%s") == "Draft"


@pytest.mark.parametrize(
    "install",
    [
        "mv hook .git/hooks/pre-commit",
        "ln -s ../../hook .git/hooks/pre-commit",
        "mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; mv hook .husky/_/pre-commit; git config core.hooksPath .husky/_",
        "mkdir ours; mv hook ours/pre-commit; git add ours; git commit -qm Hook; git config core.hooksPath $PWD/ours",
        "mkdir ../ours; mv hook ../ours/pre-commit; git config core.hooksPath ../ours",
    ],
)
def test_hooks_run_in_the_room_however_they_are_installed(repo, visit, rooms_of, install):
    assert not rooms_of(repo).has_hook("pre-commit")
    add_hook(repo, "hook", 'echo "$1 $MORE $(git branch --show-current) $GIT_DIR" > seen; exit 7')
    repo.sh(install)
    room = visit(repo)
    assert room.rooms.has_hook("pre-commit") and not room.rooms.has_hook("commit-msg")
    assert room.room.hook("pre-commit", ["one"], room.log, {"MORE": "two"}).code == 7
    assert (room.room.top / "seen").read_text() == "one two main \n" and not repo.has("seen")
    assert room.room.hook("commit-msg", [], room.log, {}).ok


def test_housekeeping_fires_no_hook(repo, visit, tmp_path):
    for name in ("post-checkout", "post-index-change", "reference-transaction"):
        add_hook(repo, f".git/hooks/{name}", f"touch {tmp_path}/fired")
    visit(repo).room.git("checkout", "-qb", "other")
    assert not (tmp_path / "fired").exists()


@pytest.mark.parametrize(
    "clone, files",
    [
        ("git clone -q --depth 1 file://$PWD ../copy", "README.md a b"),
        ("git clone -q --filter=blob:none file://$PWD ../copy", "README.md a b"),
        (
            "git clone -q --filter=blob:none --sparse file://$PWD ../copy; git -C ../copy sparse-checkout set a",
            "README.md a",
        ),
        ("git worktree add -q ../copy", "README.md a b"),
    ],
)
def test_every_kind_of_clone_has_rooms(repo, visit, tmp_path, clone, files):
    repo.commit({"a/x": "1\n", "b/x": "1\n"})
    repo.commit({"a/x": "2\n"})
    repo.sh(f"git config uploadpack.allowFilter true; {clone}")
    room = visit(Repo(tmp_path / "copy"))
    assert room.output("git log -p > /dev/null && git status --short && echo *") == files


def test_a_sparse_checkout_that_is_widened_widens_the_room(repo, visit):
    repo.commit({"a/x": "", "b/x": ""})
    repo.git("sparse-checkout", "set", "a")
    room = visit(repo)
    repo.git("sparse-checkout", "disable")
    assert room.enter().output("echo */x") == "a/x b/x"


def test_a_project_in_a_subfolder_is_checked_there(repo, visit):
    repo.commit({"apps/my shop é/x": "", ".gitignore": "local\n"})
    repo.write({"apps/my shop é/local": ""})
    assert visit(Repo(repo.path / "apps/my shop é"), carry=["local"]).output("echo *") == "local x"


def test_a_submodule_is_at_the_commits_version(repo, visit, tmp_path):
    Repo.create(tmp_path / "library")
    repo.sh("git -c protocol.file.allow=always submodule -q add ../library; git commit -qm Add")
    Repo(repo.path / "library").commit({"README.md": "Newer.\n"})
    room = visit(repo)
    assert room.output("cat library/README.md; git status --short; touch library/junk") == "A project."
    repo.sh("git commit -qam Update")
    assert room.enter().output("cat library/*") == "Newer."


def test_lfs_shares_the_users_store_and_downloads_nothing(repo, visit, need, tmp_path):
    need(shutil.which("git-lfs"), "needs git-lfs")
    repo.sh("git lfs install; git lfs track '*.bin'")
    repo.commit({"near.bin": "near\n", "far.bin": "far\n"})
    repo.sh("GIT_LFS_SKIP_SMUDGE=1 git clone -q file://$PWD ../copy; git -C ../copy lfs pull -I near.bin")
    copy = Repo(tmp_path / "copy")
    room = visit(copy)
    assert room.output("cat near.bin; head -c 7 far.bin; git status --short") == "near\nversion"
    room.output("echo new > new.bin; git add new.bin")
    assert sorted(path.read_text() for path in copy.path.glob(".git/lfs/objects/*/*/*")) == ["near\n", "new\n"]
