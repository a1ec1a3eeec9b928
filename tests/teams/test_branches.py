"""One change, several people, and plain git."""

import re

import pytest
from crew import Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo

RECORD = f"{CHANGE}/skillgen-record.jsonl"
LIGHT = "tiers: {trivial: 0}\nchecks: []\n"


def shown_to_the_verifier(crew):
    [command] = re.findall(r"`(git show[^`]*)`", crew.briefs(role="verifier")[-1])
    return crew.repo.sh(command).out


def test_a_change_goes_from_proposal_to_archive_through_two_clones_and_a_bare_remote(
    repo, tmp_path, clone, documents, openspec
):
    repo.commit({"skillgen.yaml": f"confirm: never\n{LIGHT}"})
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "remote"))
    remote = Repo(tmp_path / "remote")
    ann, bob = clone(remote, "ann"), clone(remote, "bob")

    ann.repo.git("switch", "-qc", "sharing")
    fields = {
        id: [f"files: {id.lower()}.txt", f"verify: `grep -q ok {id.lower()}.txt`", "covers: Sharing"]
        for id in ("T1", "T2")
    }
    ann.repo.write({**documents, PLAN: graph_plan({"T1": [], "T2": [], "T3": ["T1", "T2"]}, **fields)})
    ann.repo.git("add", "openspec/config.yaml")
    ann.repo.git("commit", "-qm", "Start OpenSpec")
    ann.finish("--phase", "propose")
    ann.repo.git("push", "-qu", "origin", "sharing")

    bob.repo.commit({"audit.txt": "THEIRS\n"}, "Audit")
    bob.repo.sh("git push -q && git fetch -q && git switch -q sharing")
    ann.finish("--only", "T1")
    bob.finish("--only", "T2")
    ann.repo.git("push", "-q")
    bob.repo.sh("git pull -q --rebase && git rebase -q origin/main")
    bob.finish()
    assert [job["tasks"] for job in bob.jobs if job["role"] == "worker"] == [["T2"], ["T3"]]
    shown = shown_to_the_verifier(bob)
    assert all(f"+++ b/t{number}.txt" in shown for number in (1, 2, 3)) and "THEIRS" not in shown
    bob.repo.git("push", "-qf")

    ann.repo.sh("git fetch -q && git switch -q main && git pull -q && git merge -q --squash origin/sharing")
    ann.repo.sh("git commit -qm 'Share baskets (#7)' && git push -q")
    clone(remote, "ci", "--depth", "1").repo.ok("verify", "--strict")
    ann.repo.ok("archive", "demo")
    ann.repo.git("push", "-q")

    bob.repo.sh("git switch -q main && git pull -q")
    assert "Sharing" in bob.repo.read("openspec/specs/basket/spec.md") and not bob.repo.dirt() + ann.repo.dirt()
    assert "3 of 3 commands passed" in bob.repo.ok("verify", "--strict", "demo")
    assert "3 of 3 tasks done. It is archived." in bob.repo.ok("summary", "demo")


@pytest.fixture
def pair(repo, clone):
    """Two clones of a plan that has no record yet."""

    def make(plan):
        ann = Crew(repo, plan, LIGHT)
        return ann, clone(repo, "bob")

    return make


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_two_peoples_tasks_join_with_no_conflict_and_the_verifier_sees_only_them(pair, how):
    ann, bob = pair(independent(2))
    ann.finish("--only", "T1")
    ann.repo.commit({"t1.txt": "ok\nTHEIRS\n", RECORD: ann.repo.read(RECORD).replace(": ", ":")})
    bob.finish("--only", "T2")
    bob.repo.git("pull", "-q", how, "--no-edit")
    bob.finish()
    shown = shown_to_the_verifier(bob)
    assert shown.count("+ok") == 2 and "THEIRS" not in shown
    bob.repo.ok("verify", "--strict")
    ann.repo.git("pull", "-q", "--ff-only", str(bob.repo.path), "main")
    assert ann.next()["action"] == "done"


def test_one_persons_rollback_does_not_take_the_others_wave_of_the_same_number(pair):
    ann, bob = pair(independent(2))
    ann.finish("--only", "T1")
    ann.repo.ok("rollback", "demo")
    bob.finish("--only", "T2")
    bob.repo.git("pull", "-q", "--no-rebase", "--no-edit")
    bob.finish()
    assert "+++ b/t2.txt" in shown_to_the_verifier(bob) and bob.tasks("state") == {"T1": "done", "T2": "done"}


def test_lint_resolves_a_conflict_between_ticks_and_a_record_with_markers_opens_whole(pair):
    ann, bob = pair("".join(f"- [ ] T{n}: Write `t{n}.txt` (depends: none)\n" for n in (1, 2)))
    ann.finish("--only", "T1")
    bob.finish("--only", "T2")
    bob.repo.write({".git/info/attributes": "*.jsonl merge=text\n"})
    assert bob.repo.sh("git pull --no-rebase", check=False).out.count("CONFLICT") == 2
    assert "lint --fix" in bob.repo.refused("lint")
    bob.repo.ok("lint", "--fix")
    bob.repo.commit()
    assert "<<<<<<<" in bob.repo.read(RECORD) and bob.tasks("wave") == {"T1": 1, "T2": 1}
    bob.finish()
    assert "<<<<<<<" not in bob.repo.read(RECORD) and len(bob.briefs()) == 1


def test_a_record_opens_whole_with_any_line_ends(repo):
    crew = Crew(repo, independent(2))
    crew.finish()
    saved, before = repo.read(RECORD), repo.json("status", "demo")
    for ending in ("\r\n", "\r"):
        repo.commit({RECORD: saved.replace("\n", ending)})
        assert repo.json("status", "demo") == before


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"v": 2, "id": "a", "at', "this line is damaged; restore it from git, or delete it"),
        ('{"v": 3, "id": "a", "at": 1, "type": "landed"}', "this was written by a newer skillgen; upgrade skillgen"),
        ('{"v": 2, "id": "a", "at": 1, "type": "Lnded"}', "this was written by a newer skillgen; upgrade skillgen. If"),
    ],
)
@pytest.mark.parametrize("command", ["verify", "summary"])
def test_a_bad_line_of_the_record_is_named_with_its_fix(repo, command, line, said):
    repo.commit({PLAN: "- [x] T1: Do it\n", RECORD: f"\n{line}"})
    assert f"{RECORD}:2: {said}" in repo.refused(command, "demo")
