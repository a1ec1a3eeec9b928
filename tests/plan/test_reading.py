"""The forms in which people write tasks.md."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from skillgen import SkillgenError, compute_waves, fix_plan, lint_plan, parse_plan


def waves(text):
    return compute_waves(parse_plan(text)).waves


def kinds(text):
    return {box.id: box.kind for box in parse_plan(text).boxes}


@pytest.mark.parametrize(
    ("line", "id", "title"),
    [
        ("- [ ] T1: Add it", "T1", "Add it"),
        ("* [ ] **T004a** [P] Add it", "T004a", "Add it"),
        ("+ [ ] 1.10 Add it", "1.10", "Add it"),
        ("1. [ ] 1.2.3 Add it", "1.2.3", "Add it"),
        ("2) [ ] 2. Add it", "2", "Add it"),
        ("- [ ] `api-7` Add it [critical]", "api-7", "Add it"),
        ("- [ ] 1a.2 Add it", "1a.2", "Add it"),
        ("- [ ] P1-T01 Add it", "P1-T01", "Add it"),
        ("- [ ] **Task 3:** Add it", "3", "Add it"),
        ("- [ ]* 2.2 Add it", "2.2", "Add it"),
        ("- [ ]\\* 2.2 Add it", "2.2", "Add it"),
        ("- [-] 2.3 Add it", "2.3", "Add it"),
        ("-[] T1 Add it", "T1", "Add it"),
        ("> - [~] T1 Add it", "T1", "Add it"),
        ("- ［ ］ T1：添加", "T1", "添加"),
        ("- [ ] 1.1添加", "1.1", "添加"),
        ("- [ ] Add the login form", "add-the-login", "Add the login form"),
        ("- [ ] OAuth2 login", "oauth2-login", "OAuth2 login"),
        ("- [ ] 🔴 [US1] T002 Add it", "T002", "Add it"),
        ("- [✔️] T1 Add it", "T1", "Add it"),
        ("- [ ]", "task", ""),
    ],
)
def test_an_open_task(line, id, title):
    [box] = parse_plan(line).boxes
    assert (box.id, box.title, box.kind, box.done) == (id, title, "task", False)


@pytest.mark.parametrize(
    ("words", "depends"),
    [
        (" (depends: T1, T3)", "T1 T3"),
        (" *(Depends on t1 and T2)*", "T1 T2"),
        (" (FR-3; depends on T1–T3)", "T1 T2 T3"),
        (" (depends on T1-T3)", "T1 T2 T3"),
        (" [blocked by T2]", "T2"),
        ("（依赖：T1、T2）", "T1 T2"),
        (" (depends on T1,\n  T2)", "T1 T2"),
        (". Depends on T2.", "T2"),
        (". Depends on\n  T1 and\n  T3.", "T1 T3"),
        (" sign on\n  Blocked by: T1", "T1"),
        ("（依赖T1）", "T1"),
        ("\n  - Dependencies: T1 · T2", "T1 T2"),
        (" (depends on T1; can run in parallel with T2, T3)", "T1"),
        ("\n  - _Depends: T1_ · _Requirements: 2.1, 2.2_", "T1"),
        ("\n  → depends: T1", "T1"),
        ("\n  > depends: T1", "T1"),
        ("\n  - _Depends: T2_", "T2"),
        ("\n  **Dependencies**: Requires T1 (helpers), Task T3", "T1 T3"),
        ("\n  - **Depends on:**\n    - T1\n    - T2 — for its types", "T1 T2"),
        ("\n  **Dependencies**: None (can parallel with T1)", ""),
        ("\n  - 依赖：无", ""),
        ("\n  - 前置依赖：T1\n  - 依赖任务：T2", "T1 T2"),
        ("\n  - Depends on: T1 — schema, and more, T2 — service", "T1 T2"),
        (" (depends: T1 → T2)", "T1 T2"),
        ("\n  - _Requirements: T1, T2_", ""),
        ("\n  - lib-a depends on T1", ""),
        (" `(depends: T1)`", ""),
        ("\n  ```\n  depends: T1\n  ```", ""),
        ("\n\nDependencies: T1", ""),
    ],
)
def test_a_dependency(words, depends):
    text = f"- [ ] T1 a\n- [ ] T2 b\n- [ ] T3 c\n- [ ] T4 d{words}\n"
    assert parse_plan(text).tasks["T4"].depends == tuple(depends.split())
    assert lint_plan(text) == []


@pytest.mark.parametrize(
    "value",
    [
        "all prior",
        "vue3",
        "#412",
        "Blocks T018",
        "T1; blocks T1, T3",
        "T1; not parallel with T3",
        "3 new packages",
        "无线模块 T3",
        "T1 for types plus T3",
    ],
)
def test_a_dependency_that_names_no_task_makes_a_task_that_says_nothing(value):
    text = f"- [ ] T1 [P] a\n- [ ] T2 [P] b\n  - Dependencies: {value}\n- [ ] T3 [P] c\n"
    assert waves(text) == [["T1"], ["T2"], ["T3"]]
    assert [finding.code for finding in lint_plan(text)] == ["W002"]


@pytest.mark.parametrize(
    ("field", "files"),
    [
        ("files: a.py, src/, web/*.{ts,tsx}", ["a.py", "src/", "web/*.{ts,tsx}"]),
        ("**Files**: `a.py` (NEW), `./b\\c.py:12`", ["a.py", "b/c.py"]),
        ("**Files:** a.py (new), app/(shop)/page.tsx", ["a.py", "app/(shop)/page.tsx"]),
        ("Files:\n    - Modify: `a.py` - add `f()`\n    - Test: b.py", ["a.py", "b.py"]),
        ("文件：文档/手 册.md、Makefile", ["文档/手 册.md", "Makefile"]),
        ("_Files: a.py, b.py_", ["a.py", "b.py"]),
        ("**Files:** src/**", ["src/**"]),
        ("**文件：**src/a_**", ["src/a_**"]),
        ("x\n  * Files: src/*", ["src/*"]),
        ("files: `a.py::load`, b.py#L1-L9", ["a.py", "b.py"]),
        ("files: a.py b.py", ["a.py", "b.py"]),
        ("files: [a.py and b.py, c.py]", ["a.py", "b.py", "c.py"]),
        ("files: `a.py` - new, small, `b.py`: serves `/api`", ["a.py", "b.py"]),
        ("文件：修改 b.py，user guide.md", ["b.py", "user guide.md"]),
        ("files: changes to b.py", []),
        ("files: N/A", []),
        ("files: `a.py`, and docs as needed", []),
    ],
)
def test_files(field, files):
    assert list(parse_plan(f"- [ ] T1 a\n  - {field}\n").tasks["T1"].files) == files


@pytest.mark.parametrize(
    ("field", "command"),
    [
        ("verify: `make test`", "make test"),
        ("**Verify**: `` grep '`，' a ``", "grep '`，' a"),
        ("verify: `a || b`\n  - verify: `c`", "(a || b) && (c)"),
        ("verify: `make test`.", "make test"),
        ("_Verify: `make test`_", "make test"),
        ("verify: `grep 'f(' a`\n    More words.", "grep 'f(' a"),
        ("verify: `make test` passes", None),
        ("verify: `a` and `b`", None),
        ("Verify: compiles without errors", None),
    ],
)
def test_verify_is_a_command_only_when_it_is_one_code_span(field, command):
    assert parse_plan(f"- [ ] T1 a\n  - {field}\n").tasks["T1"].verify == command


def test_a_ticked_parent_over_an_open_child_is_not_complete():
    assert waves("- [x] 1.1 Parent\n  - [ ] 1.1.1 Child\n") == [["1.1.1"]]


def test_every_list_marker_makes_a_task():
    assert waves("- [ ] 1.1 a\n1. [ ] 1.2 b\n+ [ ] 1.3 c\n") == [["1.1"], ["1.2"], ["1.3"]]


def test_id_less_boxes_under_a_task_are_checks():
    found = kinds("1. [ ] T1 a\n  - [ ] 200: tests pass\n  - [ ] AC1: UTF-8 is kept\n- [ ] T2 b\n")
    assert list(found.values()) == ["task", "check", "check", "task"]


def test_a_field_after_a_check_is_the_tasks():
    assert parse_plan("- [ ] T1 a\n  - [ ] looks right\n  - files: a\n").tasks["T1"].files == ("a",)


def test_wave_0_and_wave_1_are_two_waves():
    text = "## Wave 0\n- [ ] T1 a\n### More\n- [ ] T2 b\n## Wave 1\n- [ ] T3 c\n- [ ] T4 d\n"
    assert waves(text) == [["T1", "T2"], ["T3", "T4"]]


def test_a_group_is_known_by_its_id_without_indentation():
    assert kinds("- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 1.10 c\n- [ ] 2. d\n") == {
        "1": "group",
        "1.1": "task",
        "1.10": "task",
        "2": "task",
    }


def test_an_inserted_id_or_a_number_makes_no_task_a_group():
    assert waves("- [ ] T010 a\n- [x] T010.1 b\n- [ ] T011 c\n  - [x] 0.5 s at most\n") == [["T010"], ["T011"]]
    assert waves("- [ ] 1.1 a\n  - [x] ~~1.1.1 b~~\n- [ ] T2 c\n  - [ ] T2-AC1 d\n") == [["1.1"], ["T2"]]


def test_a_dependency_on_a_task_also_waits_for_what_was_inserted_after_it():
    text = "- [ ] T010 a\n- [ ] T010.1 (depends: T010)\n- [ ] T010.2 (depends: T010)\n- [ ] T011 (depends: T010)\n"
    assert waves(text) == [["T010"], ["T010.1", "T010.2"], ["T011"]]


@pytest.mark.parametrize(
    ("ids", "clause"),
    [("P1-T01 P1-T02", "P1-T01-P1-T02"), ("1a.1 1a.2", "1a.1, 1a.2"), ("T010 T011", "T010-11")],
)
def test_compound_ids_and_their_ranges(ids, clause):
    text = "## 1a. Store\n" + "".join(f"- [ ] {id} a\n" for id in ids.split()) + f"- [ ] Z9 z (depends on {clause})\n"
    assert parse_plan(text).tasks["Z9"].depends == tuple(ids.split())


@pytest.mark.parametrize(
    ("words", "together"),
    [
        ("[P] b (after T1)", False),
        ("[P] b\n  - **Prerequisites**: T0, T1", False),
        ("[P] 接口 依赖：T1", False),
        ("b (not [P]: same file)", False),
        ("b (depends on Phase 1)", False),
        ("[P] b (after T0, in parallel with T1)", True),
        ("b（依赖：无，可与 T1 并行）", True),
        ("[P] b, like T1", False),
        ("`[P]` b（T1 に依存）", False),
        ("[P] b, see T0-T1", False),
        ("[P] b, not in parallel with T1", False),
        ("b, like T1 (depends: none)", True),
        ("[P] b\n  - _Requirements: T1_", True),
        ("[P] b, as in FR-T1\n  ```\n  T1\n  ```", True),
    ],
)
def test_words_that_put_parallelism_in_doubt(words, together):
    text = f"## Phase 1\n- [x] T0 z\n- [ ] T1 [P] a\n- [ ] T2 {words}\n"
    assert waves(text) == ([["T1", "T2"]] if together else [["T1"], ["T2"]])
    assert parse_plan(text).tasks["T2"].depends == ()


@pytest.mark.parametrize("headings", ["# Wave 2: billing\n## Schema", "## Wave 1 (sequential)"])
def test_a_heading_that_only_mentions_a_wave(headings):
    assert waves(f"{headings}\n- [ ] T1 a\n- [ ] T2 b\n") == [["T1"], ["T2"]]


def test_a_repeated_id_gets_a_suffix():
    assert list(kinds("- [ ] T1 a\n- [ ] t1 b\n- [ ] Same\n- [ ] Same\n")) == ["T1", "t1~2", "same", "same~2"]


def test_legends_links_code_and_comments_hold_no_tasks_but_html_does():
    text = "- [P] tasks = legend\n- [x](a/b.md)\n```\n- [ ] T7\n```\n<!--\n- [ ] T8 -->\n<details>\n- [ ] T1 a\n</details>\n"
    assert kinds(text) == {"T1": "task"}
    assert [(finding.line, finding.code) for finding in lint_plan(text)] == [(4, "W001"), (7, "W001")]


def test_silence_runs_in_order_and_only_evidence_runs_together():
    text = (
        "## A\n- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 (depends: T1) c\n- [ ] T4 d\n- [ ] T5 (P) e\n## B\n- [ ] T6 [P] f\n"
    )
    assert waves(text) == [["T1"], ["T2", "T3"], ["T4"], ["T5"], ["T6"]]


def test_implied_order_yields_to_a_stated_edge():
    assert waves("## 1\n- [ ] 1.1 a (depends: 2.1)\n- [ ] 1.2 b\n## 2\n- [ ] 2.1 c\n- [ ] 2.2 d\n") == [
        ["1.2"],
        ["2.1"],
        ["1.1"],
        ["2.2"],
    ]


def test_a_group_or_section_stands_for_its_tasks_and_binds_them():
    text = (
        "## Wave 1\n- [ ] 1. g (depends: 3)\n  - [ ] 1.1 a (depends: 1)\n  - [ ] 1.2 b\n- [ ] 2. c (depends: 1)\n- [ ] 3. d\n"
        "- [ ] 4. e (depends: Phase 7)\n### Phase 7\n- [ ] 7.1 f (depends: 2)\n"
    )
    assert waves(text) == [["3"], ["1.1", "1.2"], ["2"], ["7.1"], ["4"]]
    assert parse_plan(text).tasks["2"].depends == ("1",)


def test_with_a_block_wave_headings_are_only_presentation():
    assert waves(
        "<!-- deps:\nT1: [T2]\nT2: []\nT3: []\n-->\n## Wave 1\n- [ ] T1 a\n## Wave 2\n- [ ] T2 b\n- [ ] T3 c\n"
    ) == [["T2", "T3"], ["T1"]]


CLEAN = (
    "## Plan\n<!-- deps:\nT1: []\nT2: []\nT3: [T1, T2]\nT4: []\n-->\n\n- [x] T1: a\n- [ ] T2: b\n  - files: a.py, b.py\n"
    "- [ ] T3: c (depends: T1, T2)\n- [ ] T4: d [critical]\n  - files: b.py\n"
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", " \t \n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("  ", "\t"),
        CLEAN.upper(),
        CLEAN.replace("deps", "Deps").replace("(depends: T1", "(Depends: t1"),
        CLEAN.replace(": ", "：").replace(", ", "，").replace("(", "（").replace(")", "）"),
        CLEAN.rstrip(),
    ],
)
def test_a_plan_reads_the_same_however_it_was_saved(saved):
    plan = parse_plan(saved.encode())
    assert compute_waves(plan).waves == [["T2"], ["T3", "T4"]]
    assert [task.critical for task in plan.tasks.values()] == [True, False, True, True]


PIECES = [
    *(
        "\n",
        "\n",
        "\n- [ ] ",
        "\n- [x] ",
        "\n  - [ ] ",
        "\n  - ",
        "\n1. [ ] ",
        "\n> ",
        "\n## Wave ",
        "\n## ",
        "\n```",
        "\r",
    ),
    *(
        "T1",
        "T2",
        "T3",
        "1",
        "2",
        "1.1",
        "1.2",
        "-",
        "–",
        ": ",
        ", ",
        " ",
        "\t",
        "(",
        ")",
        "[",
        "]",
        "`",
        "*",
        "/",
        "..",
        "{",
    ),
    *(
        "(depends: ",
        "depends on ",
        "Phase ",
        "files: ",
        "verify: ",
        "依赖：",
        "[P]",
        "[critical]",
        "\n<!-- deps:",
        "-->",
        "#",
    ),
]


@example("<!-- deps: T1: [] T2: [] T3: [T1, T2] -->\n- [ ] T1\n- [ ] T2\n- [ ] T3 (depends: T1, -->T2)")
@example("- [ ] T3 c (depends: \n<!-- deps: -->\n\n## Wave \n- [ ] T1 a\n- [ ] T3 c\n")
@example("- [ ] T1\n<!-- deps: T1: []\nfiles: ")
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_text_is_scheduled_whole_or_refused_with_a_finding(text):
    errors = [finding for finding in lint_plan(text) if finding.is_error]
    fixed = fix_plan(text)
    assert fix_plan(fixed) == fixed
    if errors:
        with pytest.raises(SkillgenError):
            parse_plan(text)
    else:
        plan = parse_plan(text)
        assert len(plan.by_id) == len(plan.boxes) and plan.tasks
        assert sorted(id for wave in compute_waves(plan).waves for id in wave) == sorted(task.id for task in plan.open)


@pytest.mark.parametrize(
    "filler", ["(", "`", "[", "*", " ", "1.", "depends: ", "(depends: T1", "{", "a/", "- ", ", ", "_", "after "]
)
def test_a_very_long_line_is_read(filler):
    long = filler * 30_000
    findings = lint_plan(f"- [ ] T1 a\n- [ ] T2 {long}\n  - files: {long}x\n  - depends: {long}\n")
    assert all(len(finding.message) < 400 for finding in findings)


def test_a_chain_at_the_limit_is_scheduled():
    text = "- [ ] T0 a\n" + "".join(f"- [ ] T{n} a (depends: T{n - 1})\n" for n in range(1, 10_000))
    assert len(waves(text)) == 10_000
