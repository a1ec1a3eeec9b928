import itertools

import pytest
from crew import DIAMOND, graph_plan, independent
from hypothesis import given
from hypothesis import strategies as st
from scratch import PLAN, Repo

from skillgen import compute_waves, parse_plan
from skillgen.plan.paths import footprint, owns


def test_the_diamond():
    plan = parse_plan(graph_plan(DIAMOND))
    assert compute_waves(plan).waves == [["T1", "T2"], ["T3", "T4"], ["T5"]]
    assert plan.critical_path == ("T1", "T3", "T5")


def test_done_tasks_drop_out_and_the_critical_path_stays():
    plan = parse_plan(graph_plan(DIAMOND).replace("[ ] T1", "[x] T1"))
    assert compute_waves(plan).waves == [["T2", "T3"], ["T4"], ["T5"]]
    assert plan.critical_path == ("T1", "T3", "T5")


def test_under_the_cap_the_longest_chain_goes_first_and_a_wave_keeps_document_order():
    schedule = compute_waves(parse_plan(graph_plan(independent(9) | {"T10": ["T9"]})))
    assert schedule.waves == [["T1", "T2", "T3", "T4", "T5", "T6", "T7", "T9"], ["T8", "T10"]]
    assert schedule.held == {"T8": "the wave is full (8 tasks)"}


def test_a_tie_goes_against_document_order_only_to_save_a_wave():
    plan = parse_plan(graph_plan(independent(4), T3=["files: same"], T4=["files: same"]))
    assert compute_waves(plan, 2).waves == [["T1", "T3"], ["T2", "T4"]]
    assert compute_waves(plan, 1).waves == [["T1"], ["T2"], ["T3"], ["T4"]]


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ("src/a.py", "./SRC//A.py", True),
        ("src", "src/a/b.py", True),
        ("src/*.py", "src/a.py", True),
        ("**/*.py", "src/", True),
        ("src/a*", "src/*b.py", True),
        ("src/{a,b}.py", "src/b.py", True),
        ("src/[ab].py", "src/b.py", True),
        ("pkg/*/src", "pkg/a/src/b.py", True),
        (".", "a.py", True),
        ("web/package.json", "web/yarn.lock", True),
        ("src/a.py", "src/a.pyi", False),
        ("src/", "src2/", False),
        ("src/*.py", "src/*.js", False),
        ("src/**", "tests/**", False),
        ("app/[id]/page.tsx", "app/about/page.tsx", False),
    ],
)
def test_overlap(one, other, overlap):
    for first, second in ((one, other), (other, one)):
        plan = parse_plan(graph_plan(independent(2), T1=[f"files: `{first}`"], T2=[f"files: `{second}`"]))
        assert len(compute_waves(plan).waves) == 1 + overlap


NAMES = st.lists(st.sampled_from(["a", "b", "ab"]), max_size=2)
PATHS = st.builds(lambda folders, name: "/".join([*folders, name]), NAMES, st.sampled_from(["a.py", "b.py", "ab.js"]))
PATTERNS = st.lists(st.sampled_from(["a", "b", "*", "**", "a*", "{a,b}"]), max_size=2).flatmap(
    lambda folders: st.sampled_from(["a", "*", "a.py", "*.py", "*b.js", "?.py"]).map(
        lambda end: "/".join([*folders, end])
    )
)


@given(PATTERNS, PATTERNS, st.lists(PATHS, min_size=30, max_size=30))
def test_patterns_that_can_own_one_file_always_overlap(one, other, paths):
    shared = any(owns([one], path) and owns([other], path) for path in paths)
    assert shared <= footprint(one).overlaps(footprint(other))


@st.composite
def plans(draw):
    ids = draw(st.permutations([f"T{number}" for number in range(1, draw(st.integers(1, 14)) + 1)]))
    graph = {
        id: draw(st.lists(st.sampled_from(ids[:n]), max_size=3, unique=True)) if n else [] for n, id in enumerate(ids)
    }
    files = {id: [f"files: `{each}`" for each in draw(st.lists(PATHS | PATTERNS, max_size=2))] for id in ids}
    text = graph_plan(dict(sorted(graph.items())), **files)
    for id in draw(st.sets(st.sampled_from(ids), max_size=3)):
        text = text.replace(f"[ ] {id}:", f"[x] {id}:")
    return parse_plan(text)


@given(plans(), st.integers(1, 5))
def test_a_schedule_is_complete_safe_and_never_idle_without_a_reason(plan, cap):
    schedule = compute_waves(plan, cap)
    wave_of = {id: number for number, wave in enumerate(schedule.waves) for id in wave}

    def overlap(one, other):
        return any(footprint(a).overlaps(footprint(b)) for a in plan.tasks[one].files for b in plan.tasks[other].files)

    assert sorted(itertools.chain(*schedule.waves)) == sorted(task.id for task in plan.open)
    for wave in schedule.waves:
        assert len(wave) <= cap and not any(itertools.starmap(overlap, itertools.combinations(wave, 2)))
    for task in plan.open:
        earliest = max((wave_of.get(id, -1) + 1 for id in task.depends), default=0)
        assert wave_of[task.id] >= earliest
        assert (task.id in schedule.held) == (wave_of[task.id] > earliest)
        for wave in schedule.waves[earliest : wave_of[task.id]]:
            assert len(wave) == cap or any(overlap(task.id, other) for other in wave)


def test_a_plan_is_found_by_name_folder_file_or_stdin_from_any_subfolder(repo):
    repo.write({PLAN: graph_plan(DIAMOND), "src/a": "", "skillgen.yaml": "max_parallel: 1"})
    below = Repo(repo.path / "src")
    names = ["demo", "../openspec/changes/demo", f"../{PLAN}", "-"]
    results = [below.json("waves", name, stdin=repo.read(PLAN).encode()) for name in names]
    assert all(result == results[0] for result in results)
    assert (results[0]["mode"], results[0]["tier"], len(results[0]["waves"])) == ("graph", "light", 5)


def test_text_says_why_a_task_waits(repo):
    repo.write({PLAN: graph_plan(independent(2), T2=["files: t1.txt"])})
    assert "held back: t1.txt overlaps the files of T1" in repo.ok("waves", "demo")


def test_a_title_stays_text_in_mermaid(repo):
    repo.write({PLAN: '- [ ] T1 "] --> x["<b>`#1;\n- [ ] T2 [P] end\n- [ ] T3 [P] c\n- [ ] T4 [P] d\n'})
    text = repo.ok("waves", "demo", "--format", "mermaid")
    assert 'n1["T1 #34;#93; --#62; x#91;#34;#60;b#62;#96;#35;1#59;"]' in text
    assert [line.strip() for line in text.splitlines() if " --> " in line] == ["n1 --> n2", "n1 --> n3", "n1 --> n4"]
