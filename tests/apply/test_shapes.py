"""The shapes that a checkout and its files take."""

import pytest
from crew import ANYTHING, Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo

CHAIN = {"T1": [], "T2": ["T1"]}


def test_paths_with_spaces_chinese_and_shell_characters(tmp_path):
    repo = Repo.create(tmp_path / "我的 项目")
    files = {"文档/用户 手册.md": "ok", "app/[id]/it's $x.txt": "ok", "-rf": "ok"}
    crew = Crew(repo, graph_plan(independent(1), T1=["文件：文档/用户 手册.md，`app/[id]/it's $x.txt`, `-rf`"]))
    crew.workers["T1"] = crew.in_turn(crew.writes(files, "blocked"), crew.writes(files))
    crew.finish()
    assert set(files) < repo.committed() and not repo.dirt()


def test_a_linked_worktree_has_a_run_of_its_own(repo, tmp_path):
    first = Crew(repo, CHAIN)
    action = first.next()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    repo.hook("commit-msg", 'git branch --show-current >> "$1"')
    linked = Crew(Repo(tmp_path / "linked"))
    linked.finish()
    assert len(linked.waves()) == 2 and not linked.repo.dirt()
    assert linked.repo.git("log", "-1", "--format=%B").endswith("linked")
    assert first.waves() == [] and first.next() == action


def test_a_branch_that_is_checked_out_twice_is_not_moved(repo, tmp_path):
    crew = Crew(repo, independent(1))
    repo.git("worktree", "add", "-qf", str(tmp_path / "linked"), "main")
    assert "checked out elsewhere" in crew.go()["error"] and not crew.waves()
    repo.git("worktree", "remove", str(tmp_path / "linked"))
    crew.finish()


def test_a_project_in_a_subfolder_of_the_repository(repo):
    project = Repo(repo.path / "packages/app")
    crew = Crew(project, graph_plan(CHAIN, T2=["files: t2.txt, ../shared.txt", "verify: `test -f ../shared.txt`"]))
    repo.hook("pre-commit", "sed -i s/ugly/neat/ packages/app/t1.txt; true")
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "bad"}), crew.writes({"t1.txt": "ok ugly"}))
    crew.workers["T2"] = crew.runs("touch t2.txt ../shared.txt ../../mine.txt")
    crew.finish()
    assert "packages/shared.txt" in repo.committed() and repo.dirt() == ["?? mine.txt"]
    assert project.read("t1.txt") == "ok neat"
    assert Repo(project.path / CHANGE).json("next", "demo")["action"] == "done"
    project.ok("rollback", "demo", "--to", "0")
    assert not repo.has("packages/shared.txt") and repo.dirt() == ["?? mine.txt"]


def test_a_plan_outside_openspec_commits_nothing_that_lies_beside_it(repo):
    repo.commit({"docs/plan.md": graph_plan(independent(1)), "skillgen.yaml": "confirm: never"})
    repo.write({"docs/mine.md": ""})
    [job] = repo.json("next", "docs/plan.md")["jobs"]
    repo.write({"t1.txt": "ok"})
    repo.ok("report", "docs/plan.md", job["id"], "--outcome", "done", "--summary", "s")
    assert repo.json("next", "docs/plan.md")["action"] == "done"
    assert repo.dirt() == ["?? docs/mine.md"]


def test_a_checkout_with_autocrlf_ends_clean(repo):
    crew = Crew(repo, CHAIN)
    repo.sh(f"git config core.autocrlf true && git config core.safecrlf true && rm {PLAN} && git checkout {PLAN}")
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "bad\r\n"}), crew.writes({"t1.txt": "ok\r\n"}))
    crew.finish()
    assert "[x] T1: Write part T1\r\n" in repo.read(PLAN) and not repo.dirt()
    assert "i/crlf" not in repo.git("ls-files", "--eol")


def test_a_filter_whose_key_is_in_the_git_directory_works_as_git_crypt_does(repo):
    script = 'test -f "$(git rev-parse --git-dir)/git-crypt/keys/default" && tr a-z n-za-m'
    repo.write({".git/git-crypt/keys/default": "key"})
    for key, value in {"clean": script, "smudge": script, "required": "true"}.items():
        repo.git("config", f"filter.git-crypt.{key}", value)
    files = {".gitattributes": "*.txt filter=git-crypt\n", "old.txt": "hidden\n"}
    crew = Crew(repo, independent(2), "checks: [grep -q hidden old.txt]\ncaps: {attempts: 1}", files)
    crew.workers["T2"] = crew.writes({"t2.txt": "hidden too\n"})
    crew.finish(ending="halted")
    assert repo.git("show", "HEAD:t1.txt") == "bx" and repo.read("t1.txt") == "ok\n"
    assert not repo.stores("hidden too") and not repo.dirt()


def test_what_a_clean_filter_strips_stays_on_the_disk(repo):
    repo.git("config", "filter.strip.clean", "sed /output/d")
    files = {"a.nb": "code\noutput\n", ".gitattributes": "*.nb filter=strip\n"}
    crew = Crew(repo, ANYTHING, files=files)
    crew.workers["1.1"] = crew.writes({"b.nb": "new\noutput\n"})
    crew.finish()
    assert (repo.read("a.nb"), repo.read("b.nb")) == ("code\noutput\n", "new\noutput\n")
    assert repo.git("show", "HEAD:b.nb") == "new" and not repo.dirt()


SWAPS = "rm file link && mkdir file && touch file/a && rm -r folder && touch folder && chmod +x run && ln -s gone link"


@pytest.mark.parametrize("outcome", ["done", "blocked"])
def test_files_folders_links_and_modes_may_change_places(repo, outcome):
    repo.sh("mkdir -p src/folder src/real && cd src && touch file folder/a run real/a && ln -s run link")
    crew = Crew(repo, graph_plan(independent(1), T1=["files: src/"]), "caps: {attempts: 1}\nchecks: ['true']")
    repo.hook("pre-commit", "true")
    crew.workers["T1"] = crew.runs(f"cd src && {SWAPS} && mv real moved && ln -s moved real", outcome=outcome)
    crew.finish(ending="done" if outcome == "done" else "halted")
    assert not repo.dirt()
    if outcome == "blocked":
        repo.git("stash", "pop")
    repo.sh("cd src && test -f file/a -a -f folder -a -x run -a -L link -a -L real -a -f moved/a")
    if outcome == "done":
        repo.ok("rollback", "demo")
        repo.sh("cd src && test -f file -a -f folder/a -a ! -x run -a ! -L real -a ! -e moved")


def test_a_mode_that_git_is_told_not_to_trust_is_kept(repo):
    repo.sh("touch t1.txt && chmod +x t1.txt")
    crew = Crew(repo, independent(1))
    repo.sh("git config core.fileMode false && chmod -x t1.txt")
    crew.finish()
    assert repo.git("ls-tree", "HEAD", "t1.txt").startswith("100755") and not repo.dirt()


def test_a_sparse_checkout_stays_sparse_and_loses_nothing(repo):
    crew = Crew(repo, ANYTHING, files={"far/old": "1", "near/old": "1"})
    repo.git("sparse-checkout", "set", "--sparse-index", "near", "openspec")
    crew.workers["1.1"] = crew.writes({"near/old": "2", "other/new": "2"})
    crew.finish()
    assert repo.git("ls-tree", "-r", "--name-only", "HEAD", "far", "other").split() == ["far/old", "other/new"]
    assert not repo.has("far") and not repo.dirt()


@pytest.mark.parametrize("verify", [[], ["verify: `test -f t1.txt`"]])
def test_a_repository_that_a_scaffolder_makes_is_not_ticked_as_if_it_were_committed(repo, verify):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: t1.txt, web/", *verify]))
    crew.workers["T1"] = crew.in_turn(crew.runs("git init -q web && touch t1.txt web/a"), crew.runs("rm -rf web/.git"))
    crew.finish()
    assert "web/" in crew.briefs("T1")[1].partition("The last attempt")[2] and "web/a" in repo.committed()


def test_a_named_file_that_git_ignores_is_not_ticked_until_it_is_added(repo):
    crew = Crew(repo, independent(1), files={".gitignore": "t1.txt"})
    crew.workers["T1"] = crew.in_turn(crew.honest, crew.runs("git add -f t1.txt"))
    crew.finish()
    assert "git ignores t1.txt" in crew.briefs("T1")[1] and "t1.txt" in repo.committed()


def test_source_that_gitignore_swallows_is_named_by_status(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: src/"]), files={".gitignore": "lib/\n"})
    crew.workers["T1"] = crew.runs(
        "mkdir -p src/lib src/__pycache__ && touch src/a.c src/lib/b.c src/__pycache__/a.pyc"
    )
    crew.finish()
    [remark] = repo.json("status", "demo")["remarks"]
    assert "ignores" in remark and remark.endswith("src/lib/b.c")


def test_a_new_file_is_committed_with_the_rule_that_stops_ignoring_it(repo):
    crew = Crew(repo, ANYTHING, files={".gitignore": "lib/\n"})
    crew.workers["1.1"] = crew.runs(
        "mkdir -p src/lib && touch src/lib/b.c && echo /lib/ > .gitignore", ".gitignore", "src"
    )
    crew.finish()
    assert "src/lib/b.c" in repo.committed()


def test_a_named_file_that_looks_like_a_cache_is_committed(repo):
    file = "fixtures/node_modules/index.js"
    crew = Crew(repo, graph_plan(independent(1), T1=[f"files: t1.txt, {file}", "verify: `test -f t1.txt`"]))
    crew.workers["T1"] = crew.writes({"t1.txt": "ok", file: ""})
    crew.finish()
    assert file in repo.committed()


@pytest.mark.parametrize(("outcome", "tracked"), [("done", ""), ("blocked", ".env")])
def test_a_worker_may_stop_tracking_a_file_and_it_stays_on_disk(repo, outcome, tracked):
    crew = Crew(repo, ANYTHING, "caps: {attempts: 1}", {".env": "old"})
    command = "echo .env > .gitignore; git rm -q --cached .env; printf private > .env"
    crew.workers["1.1"] = crew.runs(command, ".env", ".gitignore", outcome=outcome)
    crew.go()
    assert repo.git("ls-tree", "--name-only", "HEAD", ".env") == tracked and repo.read(".env") == "private"
    assert not repo.stores("private")


@pytest.mark.parametrize("rules", ["", ".env\n"])
def test_a_file_that_a_task_stops_tracking_survives_the_search_for_a_culprit(repo, rules):
    crew = Crew(repo, graph_plan(independent(4), T2=["files: .env, .gitignore"]), files={".env": "key"})
    repo.commit({".gitignore": rules})
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "bad"}), crew.honest)
    crew.workers["T2"] = crew.runs("echo .env > .gitignore; git rm -q --cached .env")
    crew.finish()
    assert repo.read(".env") == "key" and not repo.git("ls-files", ".env") and not repo.dirt()


def test_a_file_that_is_too_large_to_push_goes_back_to_its_worker(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: data/"]))
    first = crew.runs("mkdir data && touch data/small && truncate -s 101M data/big")
    crew.workers["T1"] = crew.in_turn(first, crew.runs("rm data/big"))
    crew.finish()
    assert "data/big is larger than 100 MB" in crew.briefs()[1] and "data/small" in repo.committed()


def test_the_users_git_settings_change_nothing(repo):
    crew = Crew(repo, independent(2), "caps: {attempts: 1}")
    for setting in ("color.ui always", "status.showUntrackedFiles no", "core.splitIndex true", "diff.external false"):
        repo.git("config", *setting.split())
    repo.hook("pre-commit", "echo ok, neat > t1.txt")
    crew.workers["T2"] = crew.writes({"t2.txt": "bad"})
    crew.finish(ending="halted")
    assert repo.read("t1.txt") == "ok, neat\n" and not repo.dirt() and "T2" in repo.git("stash", "list")


def test_an_ignored_file_is_not_deleted_to_make_way_for_a_landing(repo):
    crew = Crew(repo, ANYTHING, files={"tool": "1", ".gitignore": "*.log"})
    crew.workers["1.1"] = crew.runs("rm tool && mkdir tool && touch tool/a tool/mine.log", "tool")
    crew.finish()
    assert "tool/mine.log is in the way" in repo.refused("rollback", "demo") and repo.has("tool/mine.log")
    repo.write({"tool/mine.log": None})
    repo.ok("rollback", "demo")
    assert repo.read("tool") == "1" and not repo.dirt()
