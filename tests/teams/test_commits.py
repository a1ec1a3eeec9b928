"""Our commits under a TypeScript team's own tools."""

import json
import os
import shutil

import pytest
from crew import Crew, graph_plan, independent
from scratch import CHANGE, PLAN, Repo

PACK = ".opencode/skills"
TITLES = [
    "Add the form.",
    "API keys expire",
    "ADD A FORM",
    "Éviter " + "les très longs titres " * 9,
    "添加登录" * 40,
    "🎉" * 70,
    "`npm test` passes, which closes #12",
    "2FA For All",
]


@pytest.fixture
def commitlint(isolated, need):
    """Lints every commit after the first, with the conventional rules."""
    need(shutil.which("commitlint"), "needs commitlint on PATH, or HOST_TOOLS")
    modules = os.path.realpath(shutil.which("commitlint")).rpartition("/@commitlint/")[0]
    rules = f"{modules}/@commitlint/config-conventional/lib/index.js"
    return lambda repo, since: repo.sh(f"commitlint --strict --extends {rules} --from {since}")


def test_each_task_has_its_own_commit_whose_message_commitlint_passes(repo, commitlint):
    plan = graph_plan(independent(len(TITLES)), T2=["files: t2.txt", f"verify: `test -f t2.txt -a {'x' * 150}`"])
    for number, title in enumerate(TITLES, 1):
        plan = plan.replace(f"Write part T{number}", title)
    crew = Crew(repo, plan, "commits: {each: task}\ntiers: {trivial: 9}\n")
    since = repo.git("rev-parse", "HEAD")
    crew.finish()
    commitlint(repo, since)
    assert repo.subjects()[:2] == ["feat(demo): add the form", "feat(demo): complete API keys expire"]
    assert len(repo.subjects()) == len(TITLES)


def test_commitlint_passes_every_other_kind_of_commit_under_a_long_name(repo, documents, commitlint, openspec):
    name = "let-" + "very-" * 16 + "many-share"

    class Renamed(Repo):
        def run(self, *arguments, **options):
            return super().run(*(name if each == "demo" else each for each in arguments), **options)

    crew = Crew(Renamed(repo.path))
    repo.commit({"skillgen.yaml": "confirm: never\n", "openspec/config.yaml": documents.pop("openspec/config.yaml")})
    repo.commit({"openspec/changes/unwanted/tasks.md": "- [ ] 1.1 Do it\n"})
    since = repo.git("rev-parse", "HEAD")
    files = {**documents, PLAN: graph_plan(independent(4)).replace("t1.txt`", "t1.txt`\n  - covers: Sharing")}
    repo.write({path.replace("demo", name): text for path, text in files.items()})
    crew.finish("--phase", "propose")
    crew.workers["T4"] = crew.says("needs-user")
    crew.judges["verifier"] = crew.in_turn(crew.says("fail", "--finding", "P1: no"), crew.says("pass"))
    crew.answer(crew.go(), "done")
    crew.finish()
    crew.repo.ok("rollback", "demo")
    crew.finish()
    crew.repo.ok("archive", "demo")
    repo.ok("abandon", "unwanted")
    commitlint(repo, since)
    for words in ("complete Wave", "tick T4", "follow-up", "verdicts", "roll back", "archive", "abandon"):
        assert any(words in subject for subject in repo.subjects())
    repo.commit(message="Not conventional")
    with pytest.raises(AssertionError, match="type-empty"):
        commitlint(repo, since)


def test_prettier_as_a_hook_outdates_no_tick_or_verdict(repo, documents, need):
    need(shutil.which("prettier"), "needs Prettier on PATH, or HOST_TOOLS")
    crew = Crew(repo, independent(1), "tiers: {trivial: 0}\n", documents)
    repo.edit(PLAN, "part T1", "*part* T1")
    repo.edit(f"{CHANGE}/specs/basket/spec.md", "- **THEN**", "\n|a|b|\n|-|-|\n|long cell|2 * 3|\n\n* __THEN__")
    staged = "git diff --cached --name-only --diff-filter=d"
    repo.hook("pre-commit", f"{staged} | xargs prettier --write --ignore-unknown && {staged} | xargs git add")
    crew.finish()
    assert "_part_" in repo.read(PLAN) and len(crew.briefs(role="verifier")) == 1
    repo.ok("verify", "--strict")


def test_a_task_that_changes_the_config_takes_the_vendored_pack_along(repo, clone):
    plan = graph_plan({"T1": []}, T1=["files: skillgen.yaml", "verify: `grep -q German skillgen.yaml`"])
    crew = Crew(repo, plan, "checks: []\n")
    repo.ok("build", "--vendor")
    repo.commit()
    crew.workers["T1"] = crew.runs("echo 'language: German' >> skillgen.yaml && skillgen build")
    while (action := crew.go())["action"] == "ask":
        crew.answer(action, "keep")
    assert action["action"] == "done" and not repo.dirt()
    teammate = clone(repo, "bob").repo
    done = teammate.sh(f"python3 {PACK}/skillgen-apply/scripts/skillgen.pyz verify --strict --json {CHANGE}")
    assert json.loads(done.out)["ok"] and "German" in teammate.read(f"{PACK}/skillgen-apply/SKILL.md")
