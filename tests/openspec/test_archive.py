"""The contract gate's findings and the archive's result, from the real OpenSpec CLI."""

import pytest
from samples import MAIN, MAIN_SPEC, PURPOSE, added, change, modified, removed, renamed, requirement, schema
from scratch import CHANGE, PLAN

from skillgen import parse_plan
from skillgen.errors import SkillgenError
from skillgen.openspec.archive import prepared
from skillgen.openspec.bases import bases_of
from skillgen.openspec.contract import findings

pytestmark = pytest.mark.usefixtures("openspec")
DONE = {PLAN: "- [x] T1: Hum\n  - covers: Hum\n"}
RETIRE = "retire_capabilities: true\n"


def archived(root, folder, bases=None):
    """The specs of an archive against which nothing speaks."""
    archive = prepared(root, folder, bases=bases)
    if archive.objections:
        raise SkillgenError("\n".join(archive.objections))
    return archive.specs


def contract(repo):
    return findings(repo.path, repo.path / CHANGE, parse_plan(repo.read(PLAN)))


def test_the_contract_gate_gives_every_finding_at_once(repo):
    repo.write(change("demo", added("Sing").replace("#### Scenario", "Scenario")) | DONE)
    found = "\n".join(contract(repo))
    assert 'covers the requirement "Sing"' in found and "scenario" in found and "## Purpose" in found


def test_a_stacked_change_passes_the_contract_gate_and_is_archived_only_after_its_base(repo):
    repo.write(change("first", PURPOSE + added()) | change("demo", modified()) | DONE)
    assert contract(repo) == []
    bases = bases_of(repo.path, repo.path / CHANGE)
    with pytest.raises(SkillgenError, match="first archive first"):
        archived(repo.path, repo.path / CHANGE, bases=bases)
    repo.sh("openspec archive first --yes")
    assert b"hum loudly" in archived(repo.path, repo.path / CHANGE, bases=bases)[MAIN_SPEC]


def test_the_result_is_what_openspec_does_and_the_project_is_left_alone(repo):
    repo.commit({MAIN_SPEC: MAIN, "openspec/specs/other/spec.md": MAIN} | change("demo", modified()) | DONE)
    result = archived(repo.path, repo.path / CHANGE)
    assert not repo.dirt()
    repo.sh("openspec archive demo --yes")
    theirs = [line[3:] for line in repo.dirt() if "openspec/changes" not in line]
    assert result == {path: (repo.path / path).read_bytes() if repo.has(path) else None for path in theirs}


@pytest.mark.parametrize(
    ("delta", "synced"),
    [
        (modified(), MAIN.replace("SHALL hum", "SHALL hum loudly")),
        (added("Sing"), MAIN + requirement("Sing")),
        (removed("Hum"), MAIN.replace(requirement(), "")),
        (renamed("Hum", "Drone") + modified("Drone"), MAIN.replace(requirement(), requirement("Drone", "hum loudly"))),
        (removed("Hum", "Purr"), None),
    ],
    ids=["modified", "added", "removed", "renamed", "retired"],
)
def test_specs_that_were_synced_early_archive_cleanly(repo, delta, synced):
    repo.write({MAIN_SPEC: MAIN} | change("demo", delta, RETIRE) | DONE)
    bases = bases_of(repo.path, repo.path / CHANGE)
    (repo.path / MAIN_SPEC).unlink()
    repo.write({MAIN_SPEC: synced} if synced else {})
    assert MAIN_SPEC not in archived(repo.path, repo.path / CHANGE, bases=bases)


@pytest.mark.parametrize("delta", [modified(), removed("Hum"), renamed("Hum", "Drone") + modified("Drone")])
def test_an_edit_since_the_proposal_is_not_overwritten(repo, delta):
    repo.write({MAIN_SPEC: MAIN.replace("SHALL hum", "SHALL hum in tune")} | change("demo", delta) | DONE)
    bases = bases_of(repo.path, repo.path / CHANGE, {"sound": MAIN})
    with pytest.raises(SkillgenError, match='"sound: Hum" was edited'):
        archived(repo.path, repo.path / CHANGE, bases=bases)


def test_removing_what_never_existed_is_refused(repo):
    repo.write({MAIN_SPEC: MAIN} | change("demo", removed("Prur")) | DONE)
    with pytest.raises(SkillgenError, match="Prur"):
        archived(repo.path, repo.path / CHANGE, bases=bases_of(repo.path, repo.path / CHANGE))


def test_a_retired_capability_goes_only_with_the_users_word(repo):
    repo.write({MAIN_SPEC: MAIN} | change("demo", removed("Hum", "Purr")) | DONE)
    with pytest.raises(SkillgenError, match="retire_capabilities"):
        archived(repo.path, repo.path / CHANGE)
    repo.write(change("demo", removed("Hum", "Purr"), RETIRE))
    assert archived(repo.path, repo.path / CHANGE)[MAIN_SPEC] is None


def test_an_open_box_in_another_tracked_file_is_an_objection(repo):
    repo.write(change("demo", PURPOSE + added()) | DONE | {f"{CHANGE}/server/tasks.md": "- [ ] Build it\n"})
    repo.write(schema("'**/tasks.md'", specs="specs/**/*.md", tasks="**/tasks.md"))
    with pytest.raises(SkillgenError, match=r"server/tasks\.md"):
        archived(repo.path, repo.path / CHANGE)
