"""What earlier releases stored still opens whole. The samples beside this file are never regenerated."""

import json
from pathlib import Path

import pytest
from scratch import CHANGE, validator

from skillgen import load_config

V1 = Path(__file__).with_name("v1")


@pytest.fixture
def stored(repo):
    repo.commit({f"{CHANGE}/{name}": (V1 / name).read_bytes() for name in ("tasks.md", "skillgen-record.jsonl")})
    repo.commit({"skillgen.yaml": (V1 / "skillgen.yaml").read_bytes()})
    return repo


def test_a_record_of_version_1(stored):
    for line in (V1 / "skillgen-record.jsonl").read_text().splitlines():
        validator("record").validate(json.loads(line))
    status = stored.json("status", "demo")
    assert [wave["tasks"] for wave in status["waves"]] == [["T1"], ["T2", "T3"]]
    assert [task["attempts"] for task in status["tasks"]] == [2, 2, 1, 0, 0]
    assert status["tasks"][1]["evidence"] == ["grep -q ok t2.txt", "true"]
    assert [debt["text"] for debt in stored.json("debt")["debt"]] == ["Slow"]


def test_a_journal_of_version_1_with_a_wave_open(stored):
    [journal] = V1.glob("demo-*.jsonl")
    stored.write({f".git/skillgen/{journal.name}": journal.read_bytes()})
    [job] = stored.json("next", "demo")["jobs"]
    assert job["tasks"] == ["T4"] and "Keep it short" in Path(job["brief"]).read_text()


@pytest.mark.parametrize("recorded", [False, True])
def test_a_config_and_its_manifest_of_version_1(stored, recorded):
    if recorded:
        stored.write({".opencode/skills/.skillgen-pack.json": (V1 / "manifest.json").read_bytes()})
    config = load_config(stored.path)
    assert (config.max_parallel, config.caps.attempts, config.roles["verifier"]) == (4, 3, {"agent": "critic"})
    stored.ok("build")
