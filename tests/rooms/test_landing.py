import pytest
from crew import Crew, independent


@pytest.mark.parametrize("culprit", ["T1", "T2", "T3"])
def test_work_that_breaks_the_setup_is_blamed_and_no_other(repo, culprit):
    crew = Crew(repo, independent(3), config="setup: 'if grep -qs breaks t?.txt; then exit 1; fi'\n")
    crew.workers[culprit] = crew.writes({f"{culprit.lower()}.txt": "ok, but breaks the build\n"})
    crew.finish(ending="halted")
    assert crew.ticked() == sorted({"T1", "T2", "T3"} - {culprit})
