import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from scratch import Repo

from skillgen.errors import SkillgenError
from skillgen.rooms import pool, space, watch
from skillgen.rooms.room import SetupFailed

STATE = "cat README.md src/a.txt; find . -path ./.git -prune -o -print | sort; git status -sb; git stash list; git branch; git config user.name"


@pytest.fixture
def project(repo):
    repo.commit({"src/a.txt": "a\n", "fixture/node_modules/kept.js": "", ".gitignore": "*.log\n.env\nbuild/\n"})
    return repo


def test_a_room_has_the_commit_and_not_the_disk(project, visit, draft):
    work = draft(project, {"src/a.txt": "work\n"})
    project.write({"src/a.txt": "edited\n", "stray.txt": "", "debug.log": ""})
    room = visit(project)
    assert room.output("cat src/a.txt; ls") == "a\nREADME.md\nfixture\nsrc"
    assert (
        room.enter(work).output("cat src/a.txt; git rev-parse HEAD; git branch --show-current") == f"work\n{work}\nmain"
    )
    assert room.enter(work, head="HEAD").output("git status --short") == "M  src/a.txt"


@pytest.mark.parametrize("can_watch", [True, False])
def test_no_check_sees_what_another_did(project, visit, monkeypatch, can_watch):
    if not can_watch:
        monkeypatch.setattr(watch, "_CHANGES", 0)  # Linux refuses such a watch, as it does one too many.
    room = visit(project)
    pristine = room.output(STATE)
    for mess in (
        "echo b > src/a.txt",
        "touch src/new debug.log; mkdir -p empty/too",
        "rm -r src; ln -s / src",
        "git update-index --skip-worktree src/a.txt; echo hidden > src/a.txt",
        "echo c > README.md; git stash -q; git switch -qc other; git config user.name Other",
        "git init -q nested; touch .git/index.lock",
        "rm fixture/node_modules/kept.js",
        "git init -q src; mkfifo pipe",
        "rm -rf .git",
    ):
        assert room.passes(mess)
        assert room.output(STATE) == pristine, mess
    assert project.git("stash", "list") == "" and project.git("branch") == "* main"


def test_caches_and_environments_outlast_cleaning(project, visit):
    room = visit(project)
    room.output("mkdir target src/node_modules build; touch target/CACHEDIR.TAG src/node_modules/x build/x")
    assert room.passes("test -f target/CACHEDIR.TAG -a -f src/node_modules/x -a ! -e build")


@pytest.mark.parametrize("link", [".git", "src", "node_modules", "."])
def test_cleaning_follows_no_link_into_the_checkout(project, visit, link):
    project.write({"node_modules/mine": "", "src/a.txt": "edited\n", "src/new": ""})
    room = visit(project)
    before = project.sh(STATE)
    shutil.rmtree(room.room.top / link, ignore_errors=True)
    (room.room.top / link).symlink_to(project.path / link)
    assert room.enter().output("git status --short; cat src/a.txt") == "a"
    assert project.sh(STATE) == before


def test_ignored_files_are_carried_by_name(project, visit):
    project.commit(
        {".gitignore": ".env\n*.egg-info\n_version.py\nlocal.*\ndata/\nother\n", ".worktreeinclude": "local.*\n"}
    )
    carried = [".env", "config/.env", "shop.egg-info/PKG-INFO", "src/_version.py", "src/local.ini", "data/deep/x"]
    project.write(dict.fromkeys([*carried, "other", ".env.draft"], "mine\n"))
    room = visit(project, carry=["data", "src/*.txt"])
    assert room.output("git ls-files --others; git status --short").split() == sorted(carried)
    room.output("echo changed > .env; touch data/deep/y")
    assert room.output("cat .env; ls data/deep") == "mine\nx" and project.read(".env") == "mine\n"


def test_a_file_that_the_work_deletes_is_not_carried_back(project, visit):
    project.git("rm", "-q", "src/a.txt")
    project.git("commit", "-qm", "Delete")
    work = project.git("rev-parse", "HEAD")
    project.git("reset", "-q", "--hard", "HEAD~")
    assert visit(project, carry=["src"]).enter(work).passes("test ! -e src/a.txt")


def test_setup_builds_on_each_commit_and_after_each_cleaning(project, visit, draft):
    room = visit(project, setup="mkdir build && grep -v broken src/a.txt > build/out")
    assert room.output("cat build/out; rm -r build") == room.output("cat build/out") == "a"
    with pytest.raises(SetupFailed) as failure:
        room.enter(draft(project, {"src/a.txt": "broken\n"}))
    assert failure.value.exit.code == 1 and failure.value.command.startswith("mkdir build")
    assert not room.passes("true")


def test_variables_lead_to_the_room(project, visit, monkeypatch):
    project.write({"build/tools/tool": "#!/bin/sh\necho tool\n"})
    project.sh("chmod +x build/tools/tool")
    monkeypatch.setenv("PATH", f"{project.path}/build/tools", prepend=":")
    monkeypatch.setenv("PLACES", f"{project.path}/src:{project.path}-other")
    monkeypatch.setenv("CARGO_TARGET_DIR", "/shared")
    monkeypatch.delenv("CI", raising=False)
    room = visit(project)
    assert (
        room.output("echo $PLACES $CI $CARGO_TARGET_DIR; tool")
        == f"{room.room.top}/src:{project.path}-other true\ntool"
    )
    assert "CI" not in room.room.environment()


def test_busy_rooms_share_neither_folder_nor_slot(project, visit, tmp_path):
    other = Repo.create(tmp_path / "other")
    with ThreadPoolExecutor() as threads:
        rooms = list(threads.map(visit, [project, project, project, other], ["check", "check", "agent", "check"]))
    assert len({each.room.top for each in rooms}) == 4
    assert sorted(each.output("echo $SKILLGEN_SLOT") for each in rooms) == ["1", "2", "3", "4"]


def test_a_room_is_reused_but_only_for_its_kind(project, rooms_of):
    def top(kind):
        with rooms_of(project).take(kind) as room:
            return room.top

    assert top("check") == top("check") != top("agent")


@pytest.mark.parametrize(
    "damage",
    [
        "rm -rf ../../*",
        "for f in .git/*index .git/*/index .git/HEAD; do echo x > $f; done",
        "rm -r .git/objects; touch .git/objects",
    ],
)
def test_a_damaged_room_is_rebuilt(project, visit, damage):
    room = visit(project)
    room.output(damage)
    assert room.output("git status --short; cat src/a.txt") == "a"


def test_a_room_outlives_the_objects_of_its_last_commit(project, visit, draft):
    room = visit(project).enter(draft(project, {"src/a.txt": "dropped\n"}))
    project.sh("git reflog expire --expire=now --all; rm .git/ORIG_HEAD; git gc -q --prune=now")
    assert room.enter().output("git status --short; cat src/a.txt") == "a"


def test_a_cache_inside_a_repository_of_dotfiles_is_safe(project, visit, tmp_path, monkeypatch):
    dotfiles = Repo.create(tmp_path / "dotfiles")
    dotfiles.write({"README.md": "edited\n"})
    monkeypatch.setenv("XDG_CACHE_HOME", str(dotfiles.path / ".cache"))
    room = visit(project)
    assert not room.passes("rm -rf .git; git reset --hard")
    with pytest.raises(SkillgenError):
        room.room.git("reset", "--hard")
    assert room.passes("git status") and dotfiles.read("README.md") == "edited\n"


def test_an_unwritable_cache_is_a_clear_error(project, visit, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.path / "README.md"))
    with pytest.raises(SkillgenError, match="set XDG_CACHE_HOME"):
        visit(project)


def test_clean_removes_only_idle_rooms(project, visit, rooms_of, tmp_path):
    busy = visit(project)
    with rooms_of(project).take("agent") as idle:
        idle.enter("HEAD", "main", tmp_path / "log")
    both = pool.size()
    assert "Removed 1 room" in project.sh("skillgen clean").out
    assert not idle.top.exists() and busy.room.top.exists() and 0 < pool.size() < both


def test_a_full_disk_is_no_failure_of_the_work(project, visit, monkeypatch):
    room = visit(project)
    monkeypatch.setattr(space, "_NEARLY_FULL_BYTES", 2**70)
    assert not room.passes("false")
    with pytest.raises(SkillgenError, match="free some space"):
        room.passes("LC_ALL=C cat README.md > /dev/full")
