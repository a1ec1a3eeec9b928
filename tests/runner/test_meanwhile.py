"""What the user does while a run goes on."""

import pytest
from agents import WRITE, Agents
from crew import graph_plan, independent
from scratch import PLAN

from skillgen.drivers import checks
from skillgen.errors import SkillgenError

PARALLEL = "tiers: {trivial: 0}\n"
CHAIN = {"T1": [], "T2": ["T1"]}


@pytest.mark.parametrize(("file", "slip"), [("skillgen.yaml", "checks: [\n"), (PLAN, "- [ ] T1: Again\n")])
def test_a_file_that_is_broken_for_a_while_loses_no_work(repo, file, slip):
    agents = Agents(repo, independent(2), PARALLEL)
    agents.worker = f"test $TASK != T1 || printf -- '{slip}' >> {repo.path}/{file}; {WRITE}"
    agents.worker += "; test $TASK != T2 || until_there $LOG/mended"
    agents.watch({"Waiting:": f"git checkout -q {file}; touch {agents.log}/mended"})
    assert agents.starts() == agents.chat.ticked() == ["T1", "T2"]


def test_a_config_that_stays_broken_ends_the_run_and_keeps_the_work(repo):
    agents = Agents(repo, independent(1))
    agents.worker = f"echo 'checks: [' >> {repo.path}/skillgen.yaml; {WRITE}"
    assert "skillgen.yaml" in agents.run(ending="error")["error"]
    repo.git("checkout", "skillgen.yaml")
    agents.run()
    assert agents.starts() == ["T1"]


def test_a_run_stops_once_checks_are_to_run_in_the_checkout(repo):
    agents = Agents(repo, independent(1))
    agents.worker = f"echo 'isolate: false' >> {repo.path}/skillgen.yaml; {WRITE}"
    assert "only chat" in agents.run(ending="error")["error"] and not agents.chat.ticked()


def test_an_error_in_the_queue_is_the_one_that_is_reported(repo, monkeypatch):
    def fail(session, step):
        raise SkillgenError("no room can be made")

    monkeypatch.setattr(checks, "run", fail)
    assert Agents(repo, independent(1)).run(ending="error")["error"] == "no room can be made"


def test_a_landing_that_was_refused_is_tried_again_when_the_next_agent_ends(repo):
    agents = Agents(repo, independent(2), PARALLEL)
    repo.hook("commit-msg", f"echo >> {agents.log}/tries; test -e {agents.log}/mended")
    agents.worker = f"test $TASK != T2 || until_there $LOG/mended; {WRITE}"
    agents.watch({"Waiting:": f"cp {agents.log}/tries {agents.log}/mended"})
    assert agents.chat.ticked() == ["T1", "T2"] and (agents.log / "mended").read_text() == "\n"


def test_nothing_lands_on_a_branch_that_the_user_has_switched_to(repo):
    agents = Agents(repo, CHAIN)
    agents.worker = f"test $TASK != T1 || git -C {repo.path} switch -qc other; {WRITE}"
    assert agents.run(ending="ask")["question"]["id"].startswith("branch") and not repo.subjects()
    repo.git("switch", "-q", "main")
    agents.run()
    assert agents.starts() == ["T1", "T2"]


def test_work_is_checked_again_on_a_commit_that_the_user_makes_during_its_checks(repo):
    user = f"cd {repo.path}; touch theirs; git add theirs; git commit -qm theirs"
    check = (
        f"if test -e t1.txt && mkdir {repo.path}/.git/once; then {user}; else ! grep -qs old t1.txt || ! ls theirs; fi"
    )
    agents = Agents(repo, independent(1), f"checks: ['{check}']\n")
    agents.worker = "if first_time; then echo ok old > $FILE; else echo ok > $FILE; fi"
    agents.run()
    assert repo.read("t1.txt") == "ok\n" and "theirs" in repo.subjects()


def test_history_that_the_user_rewrites_is_built_on(repo):
    agents = Agents(repo, CHAIN)
    agents.worker = f"test $TASK != T2 || git -C {repo.path} commit -q --amend -m reworded; {WRITE}"
    agents.run()
    assert repo.subjects()[0] == "reworded" and agents.starts() == ["T1", "T2"] and not repo.dirt()


@pytest.mark.parametrize("noted", ["T1", "T2"])
def test_a_note_reopens_a_task_that_has_landed_or_is_under_way(repo, noted):
    agents = Agents(repo, CHAIN)
    user = f"cd {repo.path}; skillgen note demo 'Say more' --task {noted}; skillgen status demo > $LOG/status"
    agents.worker = f"if test $TASK = T2 && first_time; then ({user}); fi; echo ok >> $FILE"
    agents.run()
    assert agents.starts() == sorted(["T1", "T2", noted]) and agents.starts("editor") == [""] and not repo.dirt()
    assert "j2.log" in (agents.log / "status").read_text()


def test_an_answer_is_heeded_while_other_agents_work(repo):
    agents = Agents(repo, independent(2), PARALLEL, confirm="never")
    agents.worker = f"{WRITE}; test $TASK != T1 || echo A=b > .env"
    [without] = [
        each for each in agents.run("--only", "T1", ending="ask")["question"]["options"] if "Leave" in each["label"]
    ]
    agents.worker = f"(cd {repo.path}; {without['command']}); until_there {repo.path}/t1.txt; {WRITE}"
    agents.run()


def test_a_task_that_the_user_ticks_is_asked_about_and_not_landed_over(repo):
    agents = Agents(repo, graph_plan(CHAIN, T1=["files: t1.txt"]))
    agents.worker = f"test $TASK != T1 || sed -i 's/. . T1/[x] T1/' {repo.path}/{PLAN}; {WRITE}"
    agents.chat.answer(agents.run(ending="ask"), "mine", "plan")
    agents.run()
    assert not repo.has("t1.txt") and "T1 was ticked" in repo.git("stash", "list")
