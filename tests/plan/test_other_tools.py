"""Plans in the shapes that Spec Kit, Kiro, cc-sdd, OMO and superpowers write."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgen import compute_waves, fix_plan, lint_plan, parse_plan
from skillgen.plan.jobs import plan_jobs
from skillgen.plan.passages import task_texts
from skillgen.plan.paths import paths_in_title
from skillgen.project import find_project


def waves(text):
    """Such as "1.1 | 1.2 1.3"."""
    return " | ".join(" ".join(wave) for wave in compute_waves(parse_plan(text)).waves)


def jobs(text):
    return [(job.wave, *job.tasks) for job in plan_jobs(parse_plan(text).by_default(), 8)]


def fenced(graph):
    return f"\n## Task Dependency Graph\n\n```json\n{graph}\n```\n"


def wave_graph(*listed):
    entries = ",\n".join(json.dumps({"id": number, "tasks": ids.split()}) for number, ids in enumerate(listed))
    return fenced(f'{{"waves": [\n{entries}\n]}}')


KIRO = """\
- [ ] 1. Basket
  - [ ] 1.1 Show the items
  - [ ] 1.2 Load the items, like 1.3
  - [ ] 1.3 Load the prices
- [ ] 2. Coupons
  - [ ] 2.1 Parse a code
  - [ ] 2.10 Apply it
- [ ] 3. Checkpoint
- [ ] 4. Receipts
  - [ ] 4.1 Print
  - [ ] 4.2 Mail
"""
IN_TURN = "1.1 | 1.2 | 1.3 | 2.1 | 2.10 | 3 | 4.1 | 4.2"


def test_a_wave_graph_outranks_groups_and_mentions_but_not_a_task_that_it_omits():
    assert waves(KIRO + wave_graph("1.2 1.3 2.1 4.1", "1.1 2.10 4.2")) == "1.2 1.3 2.1 | 1.1 2.10 | 3 | 4.1 | 4.2"


def test_a_stated_edge_outranks_the_wave_graph():
    text = KIRO.replace("the prices", "the prices (depends: 1.1)") + wave_graph("1.2 1.3", "1.1")
    assert waves(text).startswith("1.2 | 1.1 | 1.3 | 2.1 | 2.10")


def test_groups_in_one_wave_run_side_by_side_each_in_its_own_order():
    text = KIRO + fenced(
        '{"waves": [{"wave": 2, "tasks": [3]}, {"wave": 1, "tasks": [1, 2]}, {"wave": 3, "tasks": [4.1, 4.2]}]}'
    )
    assert waves(text) == "1.1 2.1 | 1.2 2.10 | 1.3 | 3 | 4.1 4.2"
    assert jobs(text)[:3] == [(1, "1.1", "1.2", "1.3"), (1, "2.1", "2.10"), (2, "3")]


def test_a_wave_graph_may_write_ids_as_numbers_and_add_dependencies():
    graph = '{"waves": [[1.1, 1.2, 1.3, 2.1, 2.10]], "dependencies": {"1.1": [2.10]}}'
    assert waves(KIRO + fenced(graph)) == "1.2 1.3 2.1 2.10 | 1.1 | 3 | 4.1 | 4.2"


@pytest.mark.parametrize(
    ("graph", "line", "words"),
    [
        ('{"waves": [\n{"tasks": ["1.1" "1.2"]}]}', 2, "not JSON"),
        ('{"waves": [["1.1", "1.2"],\n["7.7"]]}', 2, "names 7.7"),
        ('{"waves": [["1.1", "1.2"],\n["1.1"]]}', 2, "two waves"),
        ('{"waves": [["1.1", "1.2", null]]}', 1, "names None"),
        ('{"waves": [{"id": 0, "tasks": "1.1, 1.2"}]}', 1, 'no list of "tasks"'),
        ('{"waves": {"0": ["1.1", "1.2"]}}', 1, 'no list of "waves"'),
        ('{"waves": [{"id": 0, "tasks": ["1.1", "1.2"], "dependsOn": [0]}]}', 1, "cycle of waves"),
        ('{"waves": [["1.1", "1.2"]],\n"dependencies": {"1.1": ["1.2"], "1.2": ["1.1"]}}', 2, "cycle of tasks"),
    ],
)
def test_a_faulty_wave_graph_is_reported_at_its_line_and_runs_nothing_together(graph, line, words):
    text = KIRO + fenced(graph)
    [finding] = lint_plan(text)
    assert (finding.code, finding.line) == ("W005", 15 + line) and words in finding.message
    assert waves(text) == IN_TURN


@given(st.lists(st.integers(-1, 3), min_size=2, max_size=8))
def test_a_wave_graph_is_followed_exactly(places):
    """A place of -1 is a task that the graph omits."""
    text = "".join(f"- [ ] 1.{number} a\n" for number in range(len(places)))
    listed = [" ".join(f"1.{number}" for number, each in enumerate(places) if each == wave) for wave in range(4)]
    found = compute_waves(parse_plan(text + wave_graph(*listed))).waves
    wave_of = {int(id[2:]): number for number, wave in enumerate(found) for id in wave}
    for later in range(len(places)):
        for earlier in range(later):
            gap = wave_of[later] - wave_of[earlier]
            if -1 in places[earlier : later + 1]:
                assert gap > 0
            else:
                assert (gap > 0, gap < 0) == (places[later] > places[earlier], places[later] < places[earlier])


def test_a_clause_or_a_mark_frees_a_task_only_within_its_group():
    text = "- [ ] 1. A\n- [ ] 1.1 a\n- [ ] 1.2 b\n- [ ] 2. B\n- [ ] 2.1 c (depends: 1.1)\n- [ ] 2.2 d (depends: none)\n"
    assert waves(text) == waves(text.replace("(depends: 1.1)", "(P)")) == "1.1 | 1.2 | 2.1 2.2"


@pytest.mark.parametrize(
    ("clause", "expected"),
    [("1.1", "2.1 2.2 | 2.3"), ("1.1, 2.1", "2.1 2.2 | 2.3"), ("none", "2.1 2.2 2.3")],
)
def test_an_unmarked_task_among_marks_keeps_its_place_unless_it_speaks_of_its_neighbours(clause, expected):
    text = f"## A\n- [ ] 1.1 a\n## B\n- [ ] 2.1 (P) b\n- [ ] 2.2 (P) c\n- [ ] 2.3 d\n  - _Depends: {clause}_\n"
    assert waves(text) == f"1.1 | {expected}"


def test_an_id_that_a_later_section_repeats_means_the_one_above():
    text = "## Todos\n- [ ] F1. a\n- [ ] F2. b (depends: F1)\n## Review\n- [ ] F1. c\n"
    assert waves(text) == "F1 | F2 | F1~2" and lint_plan(text) == []
    for unclear in (f"<!-- deps: -->\n{text}", text.replace("## Review\n", ""), text + "- [ ] F3. d (depends: F1)\n"):
        assert "E012" in [finding.code for finding in lint_plan(unclear)]


@pytest.mark.parametrize(
    ("words", "together"),
    [
        ("b\n  - _Requirements: 1.1, 2.3_\n  - **Validates: Requirements 1.1**", True),
        ("b\n  - _要件: 2.1、1.1_", True),
        ("speak HTTP v1.1 and 1.1.2", True),
        ("b, nach 1.1", False),
        ("b\n  - **Can Run In Parallel**: NO", False),
        ("extend src/a.py", False),
        ("follow docs/a.md", True),
    ],
)
def test_what_keeps_marked_tasks_apart(words, together):
    text = f"- [ ] 1.1 (P) write src/a.py, see docs/a.md\n- [ ] 1.2 (P) {words}\n"
    assert waves(text) == ("1.1 1.2" if together else "1.1 | 1.2")


def test_a_mark_that_is_only_talked_about_is_no_mark():
    assert waves("- [ ] T1 `[P]` a\n- [ ] `(P)` T2 b\n- [ ] T3 Explain the `[P]` mark\n") == "T1 T2 | T3"


@pytest.mark.parametrize(
    ("foot", "expected"),
    [
        ("- T003 depends on T001", "T001 T002 | T003"),
        ("- **T001** requires T003 for the schema", "T002 T003 | T001"),
        ("- T001 blocks T002–T003 (they read it)", "T001 | T002 T003"),
        ("- T002 must complete before T001; T001 blocks T003", "T002 | T001 | T003"),
        ("- Models (T001-T002) before the service (T003)", "T001 T002 | T003"),
        ("```\nT001 → T002/T003\n```", "T001 | T002 T003"),
        ("- T003 は T001 に依存", "T001 T002 | T003"),
        ("| Task | Depends on | Blocks |\n|-|-|-|\n| T001 a | T002 | T003 |", "T002 | T001 | T003"),
        ("- T001 blocks T002\n- T002 blocks T001", "T001 | T002 T003"),
        ("- T002 does not depend on T001", "T001 T002 T003"),
        ("- T001 and T002 are independent", "T001 T002 T003"),
    ],
)
def test_a_line_elsewhere_gives_order_without_entering_depends(foot, expected):
    text = f"- [ ] T001 [P] a\n- [ ] T002 [P] b\n- [ ] T003 [P] c\n\n## Dependencies\n{foot}\n"
    assert waves(text) == expected
    assert not any(task.depends for task in parse_plan(text).boxes) and lint_plan(text) == []


def test_a_number_in_prose_does_not_reorder_numbered_tasks():
    text = "- [ ] 1. a\n- [ ] 2. b\n\nPhase 1 depends on Phase 2. Task 1 needs 2 fixtures.\n"
    assert waves(text) == "1 | 2"


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("_Depende de: 1, 2_", "1 2 4 | 3"),
        ("**Dependências**: tarefas 1 e 2", "1 2 4 | 3"),
        ("Dépend de : 2 (bloque 4)", "1 2 4 | 3"),
        ("Abhängig von: 4", "1 2 4 | 3"),
        ("Зависит от: задачи 2, блокирует 4", "1 2 4 | 3"),
        ("의존성: 1", "1 2 4 | 3"),
        ("Depende de: ninguno", "1 2 3 4"),
        ("Depende de: Requisito 2", "1 2 3 4"),
        ("No depende de 2", "1 2 3 4"),
    ],
)
def test_a_dependency_label_in_another_language_outranks_the_wave_graph(field, expected):
    text = f"- [ ] 1. Uno\n- [ ] 2. Dos\n- [ ] 3. Tres\n  - {field}\n- [ ] 4. Cuatro\n" + wave_graph("1 2 3 4")
    assert waves(text) == expected


def test_a_range_in_another_language_is_filled_in():
    text = "- [ ] 1. Uno\n- [ ] 2. Dos\n- [ ] 3. Tres\n- [ ] 4. Cuatro (depende de 1 a 3)\n"
    assert waves(text + wave_graph("1 3", "2 4")) == "1 3 | 2 | 4"


def test_a_dependency_label_in_another_language_frees_nothing():
    assert waves("- [ ] 1. Uno\n- [ ] 2. Dos (depende de 1)\n- [ ] 3. Tres (depende de 1)\n") == "1 | 2 | 3"


def test_a_blocks_field_holds_what_it_names():
    text = "- [ ] 1. a\n  Wave 1 | Blocked by: none | Blocks: 3\n- [ ] 2. b\n  Blocked by: -\n- [ ] 3. c\n  Blocked by: -\n"
    assert waves(text) == "1 2 | 3"


@pytest.mark.parametrize(
    ("heading", "last"),
    [
        ("Definition of Done", True),
        ("✅ Success Criteria (all of them)\n### Speed", True),
        ("Final Checklist", True),
        ("验收标准", True),
        ("Verification", False),
        ("Testing checklist", False),
        ("Acceptance criteria parser", False),
    ],
)
def test_statements_about_the_finished_work_come_last(heading, last):
    text = f"## {heading}\n- [ ] It works\n## Todos\n- [ ] 1. a\n"
    assert waves(text) == ("1 | it-works" if last else "it-works | 1")


def test_a_count_in_a_checklist_does_not_take_a_tasks_id():
    text = "## Definition of Done\n- [ ] 1 form is left\n## Todos\n- [ ] 1. a\n- [ ] 2. b (depends: 1)\n"
    assert waves(text) == "1 | 2 | 1-form-is"


WORKING_PARENT = (
    "- [ ] 1. a\n  - File: a.py, b.py\n  - [ ] 1.1 b\n    - File: b.py\n- [ ] 2. c (depends: 1)\n- [ ] 3. (P) d\n"
)


def test_a_parent_with_a_file_of_its_own_is_a_task_and_stands_for_its_children():
    plan = parse_plan("## Wave 1\n" + WORKING_PARENT)
    assert compute_waves(plan).waves == [["1", "3"], ["1.1"], ["2"]]
    assert list(plan.ticked_with(["1"])) == ["1"]
    assert lint_plan(WORKING_PARENT.replace("[ ] 1. ", "[x] 1. ")) == []
    assert "1" not in parse_plan(WORKING_PARENT.replace("1.1 b", "1.1 b and a.py")).tasks


def test_a_parent_that_holds_the_work_over_its_tests_is_a_task():
    text = "- [ ] 1. Sum\n  - Add `total`\n  - [ ]* 1.1 Test it\n- [ ] 2. More tests\n  - [ ]* 2.1 Fuzz it\n"
    assert jobs(text) == jobs(fix_plan(f"<!-- deps: -->\n{text}")) == [(1, "1")]
    assert waves(text.replace("]*", "]") + wave_graph("1 2", "1.1 2.1")) == "1 | 1.1 2.1"


@pytest.mark.parametrize("limit", [{"parallel": False}, {"maxParallel": 1}])
def test_a_wave_that_is_not_parallel_runs_in_turn(limit):
    graph = json.dumps({"waves": [{"tasks": ["1.2", "1.1"], **limit}]})
    assert waves(KIRO + fenced(graph)).startswith("1.2 | 1.1 |")


HEADED = (
    "## Wave 1\n### Task 1: A\n- [ ] 1.1 a\n- [ ] 1.2 b\n### 2. B\n- [ ] 2.1 c\n## Wave 2\n### Task 3: C\n- [ ] d\n"
)


def test_the_boxes_under_a_tasks_heading_are_its_steps_even_in_a_wave():
    assert jobs(HEADED) == [(1, "1.1", "1.2"), (2, "2.1"), (3, "d")]
    assert waves("## 1. Store\n### Wave 1\n- [ ] 1.1 a\n- [ ] 1.2 b\n") == "1.1 1.2"


def test_a_wave_graph_may_name_headings():
    assert jobs(HEADED + wave_graph("1 3", "2")) == [(1, "1.1", "1.2"), (1, "d"), (2, "2.1")]
    assert waves(HEADED + fenced('{"waves": [[1, 2, 3]], "dependencies": {"2": [1]}}')) == "1.1 d | 1.2 | 2.1"
    [finding] = lint_plan(HEADED.replace("Task 3", "Task 2") + wave_graph("1 2"))
    assert "names 2," in finding.message


def test_a_wave_heading_does_not_free_the_steps_of_a_group_that_the_graph_lists():
    assert waves(f"## Wave 1\n{KIRO}" + wave_graph("1 2")).startswith("1.1 2.1 | 1.2 2.10 | 1.3 |")


@pytest.mark.parametrize("key", ["taskIds", "items", "parallel"])
def test_a_wave_may_call_its_list_something_else(key):
    assert waves(KIRO + fenced(f'{{"waves": [{{"{key}": ["1.1", "1.3"]}}, {{"{key}": ["1.2"]}}]}}')).startswith(
        "1.1 1.3 |"
    )


def test_tasks_that_name_one_source_file_stay_apart_whatever_they_depend_on():
    text = "- [ ] T1 Write tests/a.py (depends: none)\n- [ ] T2 Extend tests/a.py (depends: none)\n"
    assert waves(text) == "T1 | T2"


def test_numbered_tasks_may_be_called_todos_or_have_a_t():
    plan = parse_plan("- [ ] 1. a\n- [ ] 2. b\n  Blocked by: Todo 1\n- [ ] 3. c\n  Blocked by: T1-T2 | Blocks: -\n")
    assert [task.depends for task in plan.boxes] == [(), ("1",), ("1", "2")]


def test_an_optional_task_is_scheduled_but_gets_no_job():
    text = "- [ ] 1. A\n  - [ ] 1.1 a\n  - [ ]* 1.2 b\n  - [ ] 1.3 c\n- [ ]\\* 2. B\n  - [ ] 2.1 d\n"
    assert waves(text) == "1.1 | 1.2 | 1.3 | 2.1"
    assert jobs(text) == [(1, "1.1", "1.3")]
    assert lint_plan("- [x] 1. A\n  - [x] 1.1 a\n  - [ ]* 1.2 b\n") == []


def test_a_skipped_task_still_passes_on_its_order():
    text = "<!-- deps: T1: [] T2: [T1] T3: [T2] -->\n- [ ] T1 a\n- [ ]* T2 b\n- [ ] T3 c\n"
    assert jobs(text) == [(1, "T1"), (2, "T3")]


@pytest.mark.parametrize(
    ("task", "chore"),
    [
        (
            '**Step 5: Commit**\n\n```bash\ngit add a.py \\\n  b.py\ngit commit -m "feat: a; b\n\nmore"\n```\n\n---',
            "commit",
        ),
        ("**Step 5: Commit** `feat(basket): add totals`", "commit"),
        ("4.1 Commit all changes", "commit"),
        ("4.1 提交代码", "commit"),
        ("4.1 Run `openspec archive demo --yes`", "archive"),
        ("4.1 Archive this change with `/opsx:archive`", "archive"),
        ("4.1 Commit and push", None),
        ("4.1 Run the tests and commit", None),
        ("4.1 Commit the transaction", None),
        ("4.1 Archive old logs", None),
        ("4.1 Add the `openspec archive` command", None),
        ("4.1 Commit\n  - [ ] the changelog is updated", None),
        ("**Step 5: Commit**\n\n```bash\nmake fmt && git commit -am x\n```", None),
    ],
)
def test_a_task_that_only_commits_or_archives(task, chore):
    assert parse_plan(f"- [ ] {task}\n").boxes[0].chore == chore


@pytest.mark.parametrize(
    ("title", "paths"),
    [
        ("Write `docs/a.md` and ./src/b.test.ts.", ["docs/a.md", "src/b.test.ts"]),
        ("Fill `web/[id]/` (see .github/ci.yml:12)", ["web/[id]/", ".github/ci.yml"]),
        ("在src/a.py中添加", ["src/a.py"]),
        ("Read and/or write a.py, CI/CD, on/`off`, yes/✓, w/ TS/Node.js, Node.js/Express.js, 读/写, GET/设置", []),
        ("Serve /api/a.json from https://a.test/b.js with @types/node.js", []),
        ("Add src/<name>.py, src/*.py, src/{a,b}.py and src/.../a.py", []),
    ],
)
def test_the_paths_that_a_title_names(title, paths):
    assert paths_in_title(title) == paths


STEPS = """\
# Totals
Use the executing-plans skill.
## Chunk 1
Keep it small.
### Task 1: Sum
**Files:** `sum.py`
- [ ] **Step 1: Test it**

```python
assert total([]) == 0
```
- [ ] **Step 2: Write it**
  - [ ] it is typed

Run: `pytest`
### Task 2: Print
- [ ] **Step 1: Show it**
"""


def test_a_tasks_text_is_its_item_what_follows_it_and_the_openings_above_it():
    lines = STEPS.split("\n")
    texts = task_texts(parse_plan(STEPS), ["step-1-test", "step-2-write"])
    assert list(texts.values()) == ["\n".join(lines[2:11]), "\n".join(lines[11:15])]


def test_a_task_has_its_groups_text_but_not_its_siblings():
    text = "- [ ] 1. A\n  - shared\n  - [ ] 1.1 a\n  - [ ] 1.2 b\n\nAbout b.\n"
    assert task_texts(parse_plan(text), ["1.1"]) == {"1.1": "- [ ] 1. A\n  - shared\n  - [ ] 1.1 a"}


PLACES = {"001-a": "specs/001-a/tasks.md", "b": ".kiro/specs/b/tasks.md", "c": ".omo/plans/c.md"}


def test_other_tools_changes_are_found_by_name_and_linted(repo):
    repo.write({path: f"- [ ] T1 {name} (depends: x)\n" for name, path in PLACES.items()})
    assert [repo.json("waves", name)["tasks"][0]["title"] for name in PLACES] == list(PLACES)
    assert {finding["path"] for finding in repo.json("lint")["findings"]} == set(PLACES.values())
    assert "did you mean 001-a?" in repo.refused("waves", "001-b")
    repo.write({"specs/b/tasks.md": "- [ ] a\n"})
    assert "give the path of one" in repo.refused("waves", "b")


def test_the_documents_beside_a_plan(repo):
    beside = ["specs/001-a/spec.md", "specs/001-a/contracts/api.yaml", ".specify/memory/constitution.md"]
    repo.write(dict.fromkeys([*PLACES.values(), *beside, ".omo/plans/d.md", ".omo/drafts/c.md"], "x\n"))
    project = find_project(repo.path)

    def documents(name):
        found = project.documents_beside(project.root / PLACES[name])
        return [path.relative_to(project.root).as_posix() for path in found]

    assert documents("001-a") == beside
    assert documents("c") == [".omo/drafts/c.md", beside[-1]]


def test_waves_shows_jobs_their_reasons_and_what_is_left_out(repo):
    plan = KIRO.replace("[ ] 2.10", "[ ]* 2.10") + "- [ ] 5. Commit\n## Notes\n```\n- [ ] 6. Lost\n```\n"
    repo.write({PLACES["b"]: plan})
    assert [" ".join(job["tasks"]) for job in repo.json("waves", "b")["jobs"]] == ["1.1 1.2 1.3", "2.1", "3", "4.1 4.2"]
    text = repo.ok("waves", "b")
    assert "  1.1  Show the items\n    then 1.2  Load" in text
    assert "  2.1  Parse a code\n      held back: sections and groups run in order\n" in text
    assert all(words in text for words in ("start\n  2.10  Apply it", "archives\n  5  Commit", "line 15  6. Lost"))
    assert text.endswith("9 of 9 tasks open in 4 jobs and 4 waves (ordered, full)\n")


def test_an_empty_git_folder_is_no_repository(repo):
    (repo.path / "src/.git").mkdir(parents=True)
    assert find_project(repo.path / "src").top == repo.path
