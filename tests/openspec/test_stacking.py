"""Which changes build on which, and the archive that is rehearsed on a copy."""

import pytest
from samples import MAIN, MAIN_SPEC, PURPOSE, added, change, modified, removed, renamed

from skillgen.errors import SkillgenError
from skillgen.openspec.cli import rehearse
from skillgen.openspec.deltas import stacked_on, texts_before


@pytest.mark.parametrize(
    ("first", "second", "bases"),
    [
        (added("Sing"), modified("Sing"), ["first"]),
        (added("Sing"), removed("Sing"), ["first"]),
        (added("Sing"), renamed("Sing", "Chant"), ["first"]),
        (renamed("Hum", "Drone"), modified("Drone"), ["first"]),
        (added("Hum"), modified("Hum"), ["first"]),  # The first was synced early.
        (added("Hum", "hum anew"), removed("Hum"), []),
        (added("Sing"), modified("Hum"), []),
        (modified("Hum"), modified("Hum"), []),
        (added("Drone"), renamed("Hum", "Drone") + modified("Drone"), []),
    ],
)
def test_a_change_is_stacked_on_the_one_that_adds_what_it_alters(repo, first, second, bases):
    repo.write({MAIN_SPEC: MAIN} | change("first", first) | change("second", second))
    assert stacked_on(repo.path, "second") == bases
    assert stacked_on(repo.path, "first") == []


def test_adding_to_a_capability_that_another_change_creates_is_stacking(repo):
    repo.write(change("first", PURPOSE + added()) | change("second", added("Sing")))
    assert stacked_on(repo.path, "second") == ["first"]


def test_changes_that_need_each_other_are_named(repo):
    repo.write(change("a", added("A") + modified("B")) | change("b", added("B") + modified("A")))
    with pytest.raises(SkillgenError, match="a and b each alter"):
        stacked_on(repo.path, "a")


def test_a_stack_is_rehearsed_in_order(repo, openspec, tmp_path):
    repo.write(change("z", PURPOSE + added()) | change("y", renamed("Hum", "Drone")) | change("x", modified("Drone")))
    order = stacked_on(repo.path, "x")
    assert order == ["z", "y"] and "It SHALL hum." in texts_before(repo.path, "x")["sound", "Drone"]
    rehearsal = rehearse(repo.path, "x", tmp_path / "copy", order, strict=True)
    assert rehearsal.errors + rehearsal.warnings == []
    assert "Drone\nIt SHALL hum loudly" in (tmp_path / "copy" / MAIN_SPEC).read_text() and not repo.has(MAIN_SPEC)


def test_a_base_that_cannot_be_archived_is_named(repo, openspec, tmp_path):
    repo.write(change("first", PURPOSE + added() + modified("Absent")) | change("second", modified()))
    assert "builds on first" in rehearse(repo.path, "second", tmp_path / "copy", ["first"]).errors[0]


def test_retiring_a_capability_needs_the_users_word_and_is_then_no_objection(repo, openspec, tmp_path):
    repo.write({MAIN_SPEC: MAIN} | change("demo", removed("Hum", "Purr")))
    [error] = rehearse(repo.path, "demo", tmp_path / "one").errors
    assert "retire_capabilities: true" in error and "ask the user" in error
    repo.write(change("demo", removed("Hum", "Purr"), "retire_capabilities: true\n"))
    rehearsal = rehearse(repo.path, "demo", tmp_path / "two")
    assert rehearsal.errors + rehearsal.warnings == [] and not (tmp_path / "two" / MAIN_SPEC).exists()


def test_a_requirement_without_shall_gets_openspecs_verdict_and_the_fix(repo, openspec, tmp_path):
    repo.write({MAIN_SPEC: MAIN} | change("demo", added("唱歌").replace("It SHALL hum.", "系统必须唱歌。")))
    [error] = rehearse(repo.path, "demo", tmp_path / "one", strict=True).errors
    assert "唱歌" in error and "keep the English word SHALL" in error
    repo.edit("openspec/changes/demo/specs/sound/spec.md", "必须", "必须（SHALL）")
    assert not rehearse(repo.path, "demo", tmp_path / "two", strict=True).errors


def test_a_warning_names_the_projects_file_and_not_the_copy(repo, openspec, tmp_path):
    repo.write({MAIN_SPEC: MAIN} | change("demo", PURPOSE.replace("pleasant", "loud") + added("Sing")))
    [warning] = rehearse(repo.path, "demo", tmp_path / "copy").warnings
    assert f"Edit {MAIN_SPEC}" in warning
