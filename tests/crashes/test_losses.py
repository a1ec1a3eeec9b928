"""Whatever is deleted, pruned or full in mid-run, the run recovers or says what to put right, and nothing is lost."""

import os
import re
import shlex
import subprocess

import pytest
from crew import Crew, graph_plan, independent
from scratch import CHANGE
from visible import with_users_work

AGENT = "echo ok > t1.txt; skillgen report demo $SKILLGEN_JOB --outcome done --summary s"
LOSSES = {
    "rooms": 'rm -r "$XDG_CACHE_HOME/skillgen"',
    "a room's git": 'for room in "$XDG_CACHE_HOME"/skillgen/rooms/*/*/.git; do rm -r "$room"; echo x > "$room"; done',
    "the private store": "rm -rf .git/skillgen/*/objects",
    "briefs and logs": "rm -r .skillgen",
    "unreachable objects": "git gc -q --prune=now",
}


def stored_objects(repo):
    """All that the private store holds, with the user's own objects."""
    stores = os.pathsep.join(map(str, repo.path.glob(".git/skillgen/*/objects")))
    command = f"GIT_ALTERNATE_OBJECT_DIRECTORIES={shlex.quote(stores)} git cat-file --batch-all-objects --batch"
    return repo.sh(f"{command} | tr -cd '[:print:]'").out


def in_review(repo):
    """T1 has been formatted and checked, and its reviews are out."""
    crew = Crew(repo, independent(1), "tiers: {trivial: 0, light: 0}")
    repo.hook("pre-commit", "sed -i 's/ *$//' t1.txt")
    with_users_work(repo)
    crew.workers["T1"] = crew.writes({"t1.txt": "ok  \n"})
    crew.do(crew.next())
    assert crew.next()["jobs"][0]["role"] == "spec-reviewer"
    return crew


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_while_work_is_in_review_costs_nothing(repo, loss):
    crew = in_review(repo)
    repo.sh(LOSSES[loss])
    crew.do(crew.next())
    diff = next(line for line in crew.briefs(role="spec-reviewer")[0].split("`") if line.startswith("git diff"))
    assert "+ok" in repo.sh(diff).out
    crew.finish()
    assert crew.tasks("attempts") == {"T1": 1} and repo.git("show", "HEAD:t1.txt") == "ok"
    assert repo.dirt() == [" M README.md", "AM staged.txt", "?? idea.txt"]


@pytest.mark.parametrize("driver", ["next", "run"])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_while_a_check_runs_costs_at_most_one_more_call(repo, tmp_path, loss, driver):
    (tmp_path / "once.sh").write_text(f"rm {tmp_path}/once.sh; cd {repo.path}; {LOSSES[loss]}")
    verify = f"verify: `sh {tmp_path}/once.sh; grep -q ok t1.txt`"
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt", verify]), "caps: {attempts: 1}")
    if driver == "next":
        crew.do(crew.next())
    command = ("next", "demo") if driver == "next" else ("run", "demo", "--command", AGENT)
    first = repo.run(*command)
    assert not first.code or "was deleted while it was in use; run this again" in first.text
    assert "No open debt" in repo.ok(*command)
    assert crew.ticked() == ["T1"] and not repo.dirt() and not (tmp_path / "once.sh").exists()


def test_work_is_read_again_when_git_prunes_the_only_copy_of_what_a_worker_staged(repo):
    crew = Crew(repo, independent(1))
    repo.hook("commit-msg", "false")
    crew.workers["T1"] = crew.runs("echo ok > t1.txt; git add t1.txt; git reset -q")
    assert "hook rejected" in crew.go()["error"]
    repo.hook("commit-msg", "true")
    repo.git("gc", "-q", "--prune=now")
    crew.finish()
    assert len(crew.jobs) == 1 and not repo.dirt()


def test_with_the_store_deleted_the_users_later_edit_is_not_taken_for_the_work(repo):
    crew = Crew(repo, independent(1))
    repo.hook("commit-msg", "false")
    crew.go()
    repo.sh(f"{LOSSES['the private store']}; echo mine >> t1.txt")
    assert crew.next()["question"]["id"].startswith("edits") and repo.read("t1.txt") == "ok\nmine\n"


def test_work_from_a_room_is_done_again_at_no_cost_when_the_store_is_deleted(repo):
    crew = Crew(repo, independent(1), "caps: {attempts: 1}")
    repo.hook("commit-msg", "false")
    repo.refused("run", "demo", "--command", AGENT)
    repo.hook("commit-msg", "true")
    repo.sh(LOSSES["the private store"])
    crew.finish()
    assert "no longer in the private store" in crew.notices[0] and crew.ticked() == ["T1"]


def test_with_the_journal_deleted_what_has_landed_stands_and_open_work_is_asked_about(repo):
    crew = Crew(repo, independent(2))
    crew.do(crew.next())
    crew.do(crew.next())
    repo.sh("rm -rf .git/skillgen")
    crew.answer(crew.next(), "include", "edits")
    crew.finish()
    assert crew.waves() == ["Wave 1 (T1)", "Wave 2 (T2)"]


def test_an_unwritable_cache_is_a_clear_error_that_costs_no_attempt(repo, tmp_path, monkeypatch):
    crew = Crew(repo, independent(1), "caps: {attempts: 1}")
    crew.do(crew.next())
    (tmp_path / "file").touch()
    with monkeypatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
        assert "set XDG_CACHE_HOME" in repo.refused("next", "demo")
    crew.finish()


def test_a_finished_run_keeps_no_refused_secret_no_list_and_no_log(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt, conf/", "verify: `grep -q ok t1.txt`"]))
    with_users_work(repo)
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", "conf/.env": "KEY=hunter2"})
    question = crew.go()
    assert "hunter2" in stored_objects(repo) and list(repo.path.glob(".git/skillgen/*/dirty-*"))
    crew.answer(question, "without", "secret")
    crew.finish()
    assert "hunter2" not in stored_objects(repo) and repo.read("conf/.env") == "KEY=hunter2"
    assert not list(repo.path.glob(".git/skillgen/*/dirty-*")) and not list(repo.path.glob(".skillgen/*/????????.log"))


def test_a_blocked_task_keeps_its_log_and_can_still_be_reproduced(repo):
    plan = graph_plan(independent(1), T1=["files: t1.txt, conf/", "verify: `cat t1.txt; false`"])
    crew = Crew(repo, plan, "caps: {attempts: 1}")
    crew.workers["T1"] = crew.writes({"t1.txt": "so close", "conf/.env": "KEY=hunter2"})
    crew.answer(crew.go(), "without", "secret")
    assert "so close" in repo.read(crew.finish(ending="halted")["report"])
    assert "so close" in repo.read(crew.finish(ending="halted")["report"])
    assert "so close" in repo.run("reproduce", "demo", "T1").text and "hunter2" not in stored_objects(repo)


def test_one_change_that_ends_leaves_anothers_work_alone(repo):
    crew = Crew(repo, independent(1), files={"openspec/changes/other/tasks.md": "- [x] 1.1 Done\n"})
    repo.hook("commit-msg", "false")
    repo.refused("run", "demo", "--command", AGENT)
    repo.hook("commit-msg", "true")
    assert repo.json("next", "other")["action"] == "done"
    crew.finish()
    assert not crew.jobs


# The disk is filled, at once or by a hook. Each time that the call fails, some more of it is freed.
FILLING = """
set -e
mount -t tmpfs -o size=2m none "$DISK"
cp -a "$REPO" "$DISK/repo"
cd "$DISK/repo"
test -e .git/hooks/reference-transaction || cat /dev/zero > "$DISK/filler" 2>/dev/null || true
until skillgen next demo; do
  truncate -s -200K "$DISK/filler"
  test -s "$DISK/filler"
done
rm -rf "$REPO"
cp -a "$DISK/repo" "$REPO"
"""
FILLING_HOOK = 'test "$1" = committed && grep -q heads/main && cat /dev/zero > "$DISK/filler" 2>/dev/null; true'


@pytest.mark.parametrize("full", ["checkout", "cache", "as the branch moves"])
def test_a_full_disk_is_a_clear_error_and_the_run_goes_on_once_there_is_room(repo, tmp_path, need, full):
    unshare = ["unshare", "--map-root-user", "--mount"]
    need(not subprocess.run(shlex.join([*unshare, "true"]), shell=True).returncode, "needs mount namespaces")
    crew = Crew(repo, independent(1), "caps: {attempts: 1}")
    repo.hook("pre-commit", f"sed -i 's/,$/, formatted/' {CHANGE}/design.md")
    with_users_work(repo)
    repo.write({f"{CHANGE}/design.md": "Uncommitted,\n" * 4000})
    crew.do(crew.next())
    disk = tmp_path / "disk"
    disk.mkdir()
    variables = os.environ | {"DISK": str(disk), "REPO": str(repo.path)}
    if full == "cache":
        variables["XDG_CACHE_HOME"] = str(disk / "cache")
    if full == "as the branch moves":
        repo.hook("reference-transaction", FILLING_HOOK)
    done = subprocess.run([*unshare, "sh", "-c", FILLING], env=variables, capture_output=True, text=True)
    assert (
        not done.returncode and re.search("disk is full|No space left", done.stderr) and "Traceback" not in done.stderr
    ), done.stderr
    assert crew.next()["action"] == "done" and crew.waves() == ["Wave 1 (T1)"]
    assert repo.read(f"{CHANGE}/design.md") == "Uncommitted, formatted\n" * 4000
    assert repo.dirt() == [" M README.md", "AM staged.txt", "?? idea.txt"] and not repo.git("fsck", "--no-dangling")
