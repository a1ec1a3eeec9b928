import re

import pytest
from crew import DIAMOND, Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo


def test_later_waves_are_reversed_by_a_new_commit_and_can_be_redone(repo):
    crew = Crew(repo, DIAMOND)
    crew.finish()
    record = repo.read(f"{CHANGE}/skillgen-record.jsonl")
    repo.write({"README.md": "mine"})
    repo.ok("rollback", "demo", "--to", "1")
    assert repo.subjects()[-1] == "chore(demo): roll back Wave 2, 3 (T3, T4, T5)"
    assert crew.ticked() == ["T1", "T2"] and repo.has("t2.txt") and not repo.has("t3.txt")
    assert repo.read(f"{CHANGE}/skillgen-record.jsonl").startswith(record)
    assert repo.dirt() == [" M README.md"]
    crew.finish()
    assert crew.waves()[3:] == ["Wave 2 (T3, T4)", "Wave 3 (T5)"]


def finished_on_a_long_file(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: long.txt"]), files={"long.txt": "a\n" + "-\n" * 9 + "z\n"})
    crew.workers["T1"] = lambda job: (repo.edit("long.txt", "a", "wave"), crew.report(job))
    crew.finish()
    return crew


def test_the_users_later_commits_to_the_same_file_are_kept(repo):
    finished_on_a_long_file(repo)
    repo.edit("long.txt", "z", "mine")
    assert "uncommitted work in long.txt" in repo.refused("rollback", "demo")
    repo.commit()
    repo.ok("rollback", "demo")
    assert repo.read("long.txt") == "a\n" + "-\n" * 9 + "mine\n"


def test_a_conflict_or_a_rejecting_hook_changes_nothing(repo):
    crew = finished_on_a_long_file(repo)
    repo.hook("pre-commit", "echo never; false")
    assert "never" in repo.refused("rollback", "demo")
    assert not repo.dirt() and crew.ticked() == ["T1"]
    repo.edit("long.txt", "wave", "mine")
    repo.commit()
    assert "same lines" in repo.refused("rollback", "demo")
    assert not repo.dirt() and crew.ticked() == ["T1"]


def test_there_must_be_a_wave_to_reverse(repo):
    Crew(repo, DIAMOND)
    assert "no wave" in repo.refused("rollback", "demo")


@pytest.mark.parametrize(("arguments", "ticked"), [((), ["T1"]), (("--to", "0"), [])])
def test_an_open_wave_is_set_aside_at_no_cost(repo, arguments, ticked):
    crew = Crew(repo, graph_plan(independent(2), T2=["files: t1.txt, t2.txt"]), "caps: {attempts: 1}")
    crew.do(crew.next())
    [job] = crew.next()["jobs"]
    repo.write({"t1.txt": "ok, half", "t2.txt": "half"})
    said = repo.ok("rollback", "demo", *arguments)
    assert not repo.dirt() and crew.ticked() == ticked
    assert repo.git("show", re.search(r"git stash apply (\w+)", said)[1] + ":t2.txt") == "half"
    assert "is over" in repo.refused("report", "demo", job["id"], "--outcome", "done", "--summary", "s")
    crew.finish()


def test_a_tick_made_during_an_abandoned_wave_goes_with_it(repo):
    crew = Crew(repo, independent(1))
    crew.next()
    repo.edit(PLAN, "[ ] T1", "[x] T1")
    repo.ok("rollback", "demo")
    assert not crew.ticked() and not repo.dirt()


def test_abandoning_a_stale_wave_keeps_what_was_committed_since(repo):
    crew = Crew(repo, "- [ ] 1.1 Anything\n")
    crew.claim(crew.next()["jobs"][0], "half.txt", "README.md")
    repo.commit({"README.md": "hotfix", "new.txt": ""})
    repo.write({"half.txt": "", "idea.txt": "mine"})
    repo.ok("rollback", "demo")
    assert repo.dirt() == ["?? idea.txt"] and repo.read("README.md") == "hotfix"


@pytest.mark.parametrize("plan", ["- [x] T1: Reworded\n", "- [ ] T1: New\n- [x] T2: Write part T1\n"])
def test_a_task_is_reopened_after_it_was_reworded_or_renumbered(repo, plan):
    crew = Crew(repo, independent(1))
    crew.finish()
    repo.commit({PLAN: plan})
    repo.ok("rollback", "demo")
    assert not crew.ticked() and not repo.has("t1.txt")


def test_a_task_that_cannot_be_found_again_is_not_left_ticked_without_its_work(repo):
    Crew(repo, independent(1)).finish()
    repo.commit({PLAN: "- [x] Something else\n"})
    assert "T1" in repo.refused("rollback", "demo") and repo.has("t1.txt")


def test_a_wave_that_the_user_reset_away_is_passed_over(repo):
    crew = Crew(repo, independent(2))
    crew.finish()
    repo.sh("git reset -q --hard HEAD~")
    crew.finish()
    repo.ok("rollback", "demo", "--to", "0")
    assert not crew.ticked() and not repo.has("t1.txt") and not repo.has("t2.txt")


def test_a_file_of_the_users_where_a_folder_comes_back_is_not_deleted(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: config/"]), files={"config/a.ini": ""})
    crew.workers["T1"] = lambda job: (repo.sh("rm -r config"), crew.report(job))
    crew.finish()
    repo.write({"config": "mine"})
    assert "config is in the way" in repo.refused("rollback", "demo")
    assert repo.read("config") == "mine" and crew.ticked() == ["T1"] and len(repo.subjects()) == 1


def test_debt_that_a_wave_covered_is_open_again(repo):
    crew = Crew(repo, independent(2))
    crew.workers["T1"] = lambda job: (repo.write({"t1.txt": "ok"}), crew.report(job, "done", "--finding", "P2: slow"))
    crew.do(crew.next())
    [debt] = repo.json("debt")["debt"]
    repo.write({PLAN: repo.read(PLAN) + f"  - covers: {debt['id']}\n"})
    crew.answer(crew.next(), "keep")
    crew.finish()
    assert repo.json("debt")["debt"] == []
    repo.ok("rollback", "demo")
    assert repo.json("debt")["debt"] == [debt]


def test_a_wave_that_a_teammate_finished_stays_ticked(repo, tmp_path):
    crew = Crew(repo, independent(1))
    crew.next()
    repo.sh(f"git clone -q . {tmp_path}/mate")
    Crew(Repo(tmp_path / "mate")).finish()
    repo.sh(f"git pull -q {tmp_path}/mate")
    repo.ok("rollback", "demo")
    assert crew.ticked() == ["T1"] and not repo.dirt()


def test_a_workers_own_commit_is_reversed_with_its_wave(repo):
    crew = Crew(repo, independent(1))
    crew.do(crew.next())
    repo.commit()
    crew.finish()
    repo.ok("rollback", "demo")
    assert not repo.has("t1.txt") and not repo.dirt() and not crew.ticked()


def test_a_rollback_that_was_refused_does_not_widen_the_next(repo):
    crew = Crew(repo, independent(2))
    crew.finish()
    repo.hook("commit-msg", "false")
    repo.refused("rollback", "demo", "--to", "0")
    repo.hook("commit-msg", "true")
    repo.ok("rollback", "demo")
    assert crew.ticked() == ["T1"]
