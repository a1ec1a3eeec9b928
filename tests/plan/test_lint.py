import json
import re
from collections import Counter

import pytest
from crew import DIAMOND, graph_plan
from hypothesis import given
from hypothesis import strategies as st
from scratch import CHANGE, PLAN, ROOT

from skillgen import compute_waves, fix_plan, lint_plan, parse_plan

FIELDS = "  - files: a\n  - verify: `true`\n"
CASES = [
    ("E001", 1, "UTF-8", "- [ ] T1 a".encode("utf-16")),
    ("E001", 2, "UTF-8", "- [ ] T1 a\n- [ ] T2 任务".encode("gbk")),
    ("E001", 1, "binary", b"\0\1\2"),
    ("E002", 1, "2 MB", "- [ ] T1 " + "a" * 2**21),
    ("E002", 1, "10,000", "- [ ] a\n" * 10_001),
    ("E002", 41, "deep", "".join("  " * depth + "- [ ] a\n" for depth in range(300))),
    ("E002", 1, "deep", ">" * 5000 + " - [ ] a"),
    (
        "E002",
        633,
        "dependencies",
        "- [ ] T0 a\n" + "".join(f"- [ ] T{n} (depends: T0-T{n - 1})\n" for n in range(1, 900)),
    ),
    ("E003", 1, "checkbox", ""),
    ("E003", 1, "heading", "## Task 1: a\n## Task 2: b\n"),
    ("E004", 1, "conflict", "<<<<<<< HEAD\n- [ ] T1 a\n=======\n- [x] T1 a\n"),
    ("E005", 2, "line 3", "- [x] T1 a\n```\n- [ ] T2 b\n"),
    ("E005", 2, "comment", "- [x] T1 a\n<!-- note\n- [ ] T2 b\n"),
    ("E010", 1, "T1 -> T3 -> T2 -> T1", "- [ ] T1 (depends: T3)\n- [ ] T2 (depends: T1)\n- [ ] T3 (depends: T2)\n"),
    ("E011", 2, "did you mean T001?", "- [ ] T001 a\n- [ ] T002 b (depends: T01)\n"),
    ("E011", 3, "backwards", "- [ ] T1\n- [ ] T2\n- [ ] T3 (depends: T2-T1)\n"),
    ("E012", 3, "lines 1 and 2", "- [ ] T1 a\n- [ ] T1 b\n- [ ] T2 c (depends: T1)\n"),
    ("E013", 2, "missing", "<!-- deps: -->\n- [ ] T1 a\n"),
    ("E013", 1, "T9", "<!-- deps: T1: [] T9: [] -->\n- [ ] T1 a\n"),
    ("E014", 3, "on T1 here but on none", "<!-- deps: T1: [] T2: [] -->\n- [ ] T1 a\n- [ ] T2 b (depends: T1)\n"),
    ("E015", 3, "T3: [T1, T2]", "<!-- deps:\nT1: []\nwhat\n-->\n- [ ] T1 a\n"),
    ("E015", 1, "cannot be read", "<!-- deps: T1: [] Note: keep me -->\n- [ ] T1 a\n"),
    ("E005", 2, "never closed", "- [ ] T1 a\n<!-- deps: T1: []\n"),
    ("E020", 1, "outside", "- [ ] T1 a\n  - files: src/../../a\n"),
    ("E020", 1, ".git", "- [ ] T1 a\n  - files: .GIT/hooks/x\n"),
    ("W001", 3, "OpenSpec counts", "- [ ] T1 a\n```\n- [ ] T2 b\n```\n"),
    ("W002", 1, "everything", "- [ ] T1 a (depends: everything)\n"),
    ("W003", 2, "write [ ]", "- [ ] T1 a\n- [WIP] T2 b\n"),
    ("W004", 2, "is struck out", "- [x] ~~T1 a~~\n- [ ] ~~T2 b~~ dropped\n"),
    ("W005", 3, "names 9", '- [ ] 1. a\n```json\n{"waves": [{"id": 0, "tasks": ["9"]}]}\n```\n'),
    ("W024", 2, "only archives", "- [ ] 1.1 a\n- [ ] 1.2 Run `openspec archive demo --yes`\n"),
    ("W011", 1, "open box", "- [x] T1 a\n  - [ ] migrate\n"),
    ("W010", 3, "Wave 1", f"<!-- deps: T1: [] -->\n## Wave 2\n- [ ] T1 a\n{FIELDS}"),
    ("W011", 2, "T1, which is open", "- [ ] T1 a\n- [x] T2 b (depends: T1)\n"),
    ("W020", 2, "files", "<!-- deps: T1: [] -->\n- [ ] T1 a\n  - verify: `true`\n"),
    ("W021", 2, "verify", "<!-- deps: T1: [] -->\n- [ ] T1 a\n  - files: a\n"),
    ("W022", 2, "did you mean quick?", f"<!-- deps: T1: [] -->\n- [ ] T1 a\n{FIELDS}  - category: quik\n"),
]


@pytest.mark.parametrize(("code", "line", "words", "text"), CASES, ids=[case[0] for case in CASES])
def test_a_finding_has_its_code_its_line_and_its_fix(repo, code, line, words, text):
    repo.write({PLAN: text})
    [finding] = repo.json("lint")["findings"]
    assert (finding["code"], finding["line"]) == (code, line) and words in finding["message"]
    is_error = int(code.startswith("E"))
    assert repo.run("lint").out.startswith(f"{PLAN}:{line}:{finding['column']}: {code} ")
    assert [repo.run(*each).code for each in (["lint"], ["waves", "demo"], ["lint", "--strict"])] == [
        is_error,
        is_error,
        1,
    ]


def test_the_manual_lists_every_code():
    source = "".join(path.read_text() for path in (ROOT / "skillgen/plan").rglob("*.py"))
    assert set(re.findall(r'"([EW]\d{3})"', source)) == set(
        re.findall(r"\| ([EW]\d{3}) ", (ROOT / "docs/lint.md").read_text())
    )


SPEC = "## ADDED Requirements\n### Requirement: Read, write and list\nx\n### Requirement: Login\n```\n### Requirement: No\n```\n"


def test_coverage_is_checked_against_the_delta_specs_but_not_for_an_ordinary_list(repo):
    repo.write(
        {
            f"{CHANGE}/specs/a/spec.md": SPEC,
            PLAN: "## 1. A\n- [ ] 1.1 Add dependencies (react)\n- [x] 1.2 b\n  - files: /etc/x\n",
        }
    )
    repo.ok("lint", "--strict")
    repo.write({PLAN: "- [ ] 1.1 a\n  - covers: Other，read, write and LIST\n"})
    [finding] = repo.json("lint")["findings"]
    assert finding["code"] == "W030" and '"Login"' in finding["message"]


def test_a_removal_written_as_a_bullet_is_a_requirement(repo):
    spec = "## REMOVED Requirements\n- `### Requirement: Old login`\n"
    repo.write({f"{CHANGE}/specs/a/spec.md": spec, PLAN: "- [ ] 1.1 a\n  - covers: Other\n"})
    assert '"Old login"' in repo.json("lint")["findings"][0]["message"]


def test_with_no_path_every_active_change_is_linted_and_nothing_is_run(repo):
    plan = "- [ ] T1 a (depends: x)\n  - verify: `touch ran`\n"
    repo.write({PLAN: plan, "openspec/changes/b/tasks.md": plan, "openspec/changes/archive/c/tasks.md": ""})
    assert len(repo.json("lint", "--fix")["findings"]) == 2 and not repo.has("ran")


def test_fix_builds_a_native_plan_from_clauses_alone():
    assert fix_plan(
        "<!-- deps: -->\n\n- [ ] T2: b (depends: T1)\n  - note\n- [ ] T1: a\n- [ ] T3: c\n\nThe end.\n"
    ) == (
        "<!-- deps:\nT1: []\nT3: []\nT2: [T1]\n-->\n\n## Wave 1\n- [ ] T1: a [critical]\n- [ ] T3: c\n\n"
        "## Wave 2\n- [ ] T2: b (depends: T1) [critical]\n  - note\n\nThe end.\n"
    )


def test_fix_keeps_both_sides_of_a_disagreement():
    fixed = fix_plan(
        "<!-- deps:\nT1: []\nT2: []\nT3: [T1] # why\n-->\n- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c (depends: T2)\n"
    )
    assert "T3: [T1, T2] # why" in fixed and "c (depends: T2, T1)" in fixed


@pytest.mark.parametrize("between", ["### Frontend\n", "- [ ] T3 c\n- files: loose\n"])
def test_fix_does_not_part_a_task_from_its_context(between):
    fixed = fix_plan(f"<!-- deps: -->\n## Wave 1\n{between}- [ ] T2 b (depends: T1)\n## Wave 2\n- [ ] T1 a\n")
    assert fixed.index("T2 b") < fixed.index("T1 a")


def test_fix_keeps_a_wave_whole_that_a_task_depends_on():
    text = "<!-- deps: -->\n## Wave 1\n- [ ] T1 a\n- [ ] T2 b (depends: T1)\n## Wave 2\n- [ ] T3 c (depends: Wave 1)\n"
    assert compute_waves(parse_plan(fix_plan(text))).waves == [["T1"], ["T2"], ["T3"]]


def test_fix_puts_nothing_into_a_wrapped_sentence():
    fixed = fix_plan("<!-- deps: T1: [] T2: [T1] -->\n- [ ] T1: Make `a\n  --b` work\n- [ ] T2: Do not\n  delete\n")
    assert "T1: [critical] Make `a\n  --b` work" in fixed and "(depends: T1) Do not\n  delete" in fixed


def test_fix_does_not_turn_an_unclear_dependency_into_none():
    fixed = fix_plan("<!-- deps: -->\n- [ ] T1 a\n- [ ] T2 b (depends: all)\n")
    assert [finding.code for finding in lint_plan(fixed)] == ["E013", "W002"]


@st.composite
def untidy_plans(draw):
    ids = draw(st.permutations([f"T{number}" for number in range(1, draw(st.integers(1, 8)) + 1)]))
    block, body = [], []
    for id in sorted(ids):
        some = (
            st.lists(st.sampled_from(ids[: ids.index(id)]), max_size=2, unique=True) if ids.index(id) else st.just([])
        )
        block += [f"{id}: [{', '.join(draw(some))}]"] * draw(st.booleans())
        body += draw(
            st.sampled_from([[], [], ["", f"## Wave {draw(st.integers(0, 4))} named{id}"], ["", f"prose{id}", ""]])
        )
        clause = f" (depends: {', '.join(needs)})" if (needs := draw(some)) else ""
        body.append(f"- [{draw(st.sampled_from(' x'))}] {id}: title{id}{clause}")
        body += draw(st.sampled_from([[], ["  - files: same.py"], [f"  - [ ] check{id}", "", f"  more{id}"]]))
    text = "\n".join(["<!-- deps:", *block, "-->", *body]) + draw(st.sampled_from(["", "\n"]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@given(untidy_plans())
def test_fix_loses_no_word_keeps_the_encoding_and_is_idempotent(text):
    fixed = fix_plan(text, max_parallel=3)
    assert fix_plan(fixed, max_parallel=3) == fixed
    assert not Counter(re.findall(r"[a-z]+T\d|\[[ x]\]", text)) - Counter(re.findall(r"[a-z]+T\d|\[[ x]\]", fixed))
    assert fixed.startswith("\ufeff") == text.startswith("\ufeff")
    assert fixed.count("\r\n") == fixed.count("\n") * ("\r" in text)
    assert {finding.code for finding in lint_plan(fixed, max_parallel=3)} <= {"W011", "W020", "W021"}


def test_what_fix_writes_is_valid_to_openspec_and_counted_the_same(repo, openspec):
    repo.sh("openspec new change demo")
    repo.write({PLAN: graph_plan(DIAMOND).replace("[ ] T2", "[x] T2"), f"{CHANGE}/proposal.md": "## Why\nx\n"})
    repo.write({f"{CHANGE}/.openspec.yaml": "schema: spec-driven\nskip_specs: true\n"})
    assert repo.json("lint", "--fix")["fixed"] == [PLAN]
    repo.sh("openspec validate demo --strict")
    [change] = json.loads(repo.sh("openspec list --json").out)["changes"]
    assert (change["completedTasks"], change["totalTasks"]) == (1, 5)


def verify_findings(command):
    return [finding.code for finding in lint_plan(f"- [ ] T1 a\n  - verify: `{command}`\n")]


@pytest.mark.parametrize(
    "command",
    [
        "grep right a.txt | tail -5",
        "pytest 2>&1 | tee log",
        "npm test | grep passed",
        "pytest | head -20 | grep ok",
        "./check |& cat",
        "./check | grep -v warning",
        "./check || true",
        "(pytest || :) && ruff check",
        "./check || echo 'it failed'",
        "./check || exit 0",
        "./check; echo $?",
        "pytest; ruff check",
        "pytest &",
    ],
)
def test_a_verify_that_hides_a_failure_is_a_warning(command):
    assert verify_findings(command) == ["W023"]


@pytest.mark.parametrize(
    "command",
    [
        "pytest -k 'a || true' && ruff check 2>&1",
        "grep -E 'a|tail' a.txt",
        "echo a b | python -m wordcount | grep -q 2",
        "./list | sort | diff - expected",
        "./list | jq -e .ok",
        'test "$(./list | wc -l)" = 3',
        "set -o pipefail; pytest | tee log",
        "set -e; pytest; echo done",
        "./check || { echo no; exit 1; }",
        "rm -r out || true; make test",
        "cd web; npm test",
        "./refuse; test $? = 2",
        "for t in tests/*.sh; do sh $t || exit 1; done",
        "./serve & sleep 1 && ./probe",
    ],
)
def test_a_verify_that_can_fail_is_no_warning(command):
    assert verify_findings(command) == []


def merge_of(repo, base, ours, theirs, style):
    repo.commit({PLAN: base})
    repo.git("checkout", "-qb", "other")
    repo.commit({PLAN: theirs})
    repo.git("checkout", "-q", "-")
    repo.commit({PLAN: ours})
    repo.sh(f"! git -c merge.conflictStyle={style} merge other")
    assert "<<<<<<<" in repo.read(PLAN)


def ticks(marks):
    return "".join(f"- [{mark}] T{number} a\n" for number, mark in enumerate(marks))


@pytest.mark.parametrize(("style", "merged"), [("merge", "xxx"), ("diff3", "xx "), ("zdiff3", "xx ")])
def test_fix_resolves_a_conflict_between_ticks(repo, style, merged):
    merge_of(repo, ticks("  x"), ticks("x x"), ticks(" x "), style)
    repo.ok("lint", "--fix")
    assert repo.read(PLAN) == ticks(merged)


def test_fix_leaves_a_conflict_between_words(repo):
    merge_of(repo, ticks("  "), ticks("x "), ticks(" x").replace("T1 a", "T1 b"), "merge")
    before = repo.read(PLAN)
    assert "E004" in repo.run("lint", "--fix").out
    assert repo.read(PLAN) == before


def test_resolving_ticks_keeps_the_line_ends_and_leaves_an_example_in_code():
    conflict = "<<<<<<< a\r\n- [x] T1 a\r\n=======\r\n- [ ] T1 a\r\n>>>>>>> b\r\n"
    example = f"\r\n```\r\n{conflict}```\r\n"
    assert fix_plan(f"\ufeff{conflict}{example}") == f"\ufeff- [x] T1 a\r\n{example}"


@pytest.mark.parametrize(
    ("files", "critical"),
    [
        ("README, docs/, a/*.md, docs/a.txt", False),
        ("a.md, a.py", True),
        ("docs/conf.py", True),
        ("requirements.txt", True),
    ],
)
def test_a_task_that_only_changes_prose_is_not_marked_critical(files, critical):
    fixed = fix_plan(f"<!-- deps: -->\n- [ ] T1: a\n  - files: {files}\n")
    assert ("[critical]" in fixed) == parse_plan(fixed).tasks["T1"].critical == critical
