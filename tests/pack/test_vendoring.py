import io
import json
import re
import shlex
import sys
import zipfile

import pytest
from crew import DIAMOND, Crew
from scratch import CHANGE, Repo, Result

from skillgen.files import content_mark

ARCHIVE = ".opencode/skills/skillgen-apply/scripts/skillgen.pyz"
MANIFEST = ".opencode/skills/.skillgen-pack.json"


class Teammate(Repo):
    """Runs the helper as the apply skill spells it, with a Python that can see no installed package."""

    def run(self, *arguments, stdin=b""):
        [helper] = re.findall(r"`(python3 .*) next CHANGE`", self.read(".opencode/skills/skillgen-apply/SKILL.md"))
        return Result(*self.sh(f"cd openspec && {helper} {shlex.join(arguments)}", check=False))


@pytest.fixture
def clone(repo, tmp_path, no_openspec):
    (no_openspec / "python3").write_text(f'#!/bin/sh\nexec {sys.executable} -I -S "$@"\n')
    (no_openspec / "python3").chmod(0o755)
    repo.write({"mine/worker.md.j2": "{% block extra %}Hum.{% endblock %}"})
    repo.write({".gitignore": "*.py[codz]\nscripts\n", ".gitattributes": "* text eol=lf\n"})
    Crew(repo, DIAMOND, "overrides: mine", confirm="start")
    repo.ok("build", "--vendor")
    repo.commit()
    repo.git("clone", "-q", ".", str(tmp_path / "their clone"))
    return Teammate(tmp_path / "their clone")


def test_a_fresh_clone_goes_through_apply_with_only_python_and_git(clone):
    crew = Crew(clone)
    clone.sh(crew.next()["question"]["options"][0]["command"])

    def worker(job):
        clone.write({f"{job['tasks'][0].lower()}.txt": "ok"})
        [command] = re.findall(r"^(python3 .*) --outcome", crew.jobs[-1]["text"], re.M)
        clone.sh(f"cd {CHANGE} && {command} --outcome done --summary s")

    crew.workers = dict.fromkeys(DIAMOND, worker)
    crew.finish()
    assert len(crew.waves()) == 3 and not clone.dirt() and "Hum." in crew.briefs()[0]
    for command in (["waves", "demo"], ["lint"], ["status"], ["debt"], ["rollback", "demo"], ["note", "demo", "x"]):
        clone.ok(*command)
    assert crew.repo.json("next", "new", "--phase", "propose")["action"] == "work"
    assert "tasks are open" in clone.refused("archive", "demo")
    assert {"check": "pack", "level": "ok", "message": "up to date"} in clone.json("doctor")["checks"]


def test_a_config_changed_since_vendoring_says_to_rebuild(clone):
    clone.write({"skillgen.yaml": "max_parallel: 1"})
    assert "run `skillgen build`" in clone.refused("waves", "demo")
    assert "cannot build" in clone.refused("build")
    clone.git("rm", "-qf", "skillgen.yaml")
    assert "run `skillgen build`" in clone.refused("waves", "demo")


def test_the_keys_for_rooms_can_be_set_without_a_rebuild(clone):
    clone.write({"skillgen.yaml": clone.read("skillgen.yaml") + "\nsetup: make\ncarry: [a.json]  # For rooms.\n"})
    clone.ok("waves", "demo")


def test_a_helper_outside_the_checkout_is_called_where_it_is(repo, tmp_path):
    repo.ok("build", "--vendor", "--out", str(tmp_path / "my skills"))
    skill = (tmp_path / "my skills/skillgen-apply/SKILL.md").read_text()
    [helper] = re.findall(r"`(python3 .*) next CHANGE`", skill)
    assert "0 active changes" in repo.sh(f"{helper} status").out


def test_the_helper_is_small_and_carries_its_licences(repo):
    repo.ok("build", "--vendor")
    assert (repo.path / ARCHIVE).stat().st_size <= 500 * 1024
    names = zipfile.ZipFile(repo.path / ARCHIVE).namelist()
    assert {name.split("/")[1] for name in names if name.startswith("licences/")} == {
        *("click", "jinja2", "markdown-it-py", "markupsafe", "mdurl", "opsx-skillgen", "pyyaml")
    }


def built_with_another(repo, member):
    """Make the pack look as if it was built from another version of what `member` stands for."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(repo.path / ARCHIVE) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            new.writestr(name + "0" * name.startswith(member), old.read(name))
    old_mark = json.loads(repo.read(MANIFEST))["files"]["skillgen-apply/scripts/skillgen.pyz"]
    repo.write({ARCHIVE: buffer.getvalue()})
    repo.edit(MANIFEST, old_mark, content_mark(buffer.getvalue()))


def test_a_newer_skillgen_replaces_the_helper_but_other_library_versions_are_no_drift(repo):
    repo.ok("build", "--vendor")
    current = (repo.path / ARCHIVE).read_bytes()
    built_with_another(repo, "licences/click")
    repo.ok("build", "--check")
    built_with_another(repo, "skillgen-")
    assert "skillgen.pyz differs" in repo.refused("build", "--check")
    repo.ok("build")
    assert (repo.path / ARCHIVE).read_bytes() == current


@pytest.mark.parametrize("damage", ["<<<<<<< HEAD", '{"files": null}'])
def test_a_damaged_manifest_is_named_and_the_pack_stays_vendored(repo, damage):
    repo.ok("build", "--vendor")
    repo.write({MANIFEST: damage, "skillgen.yaml": "language: French"})
    assert "damaged" in repo.refused("build")
    repo.ok("build", "--force")
    assert json.loads(repo.read(MANIFEST))["vendored"]
