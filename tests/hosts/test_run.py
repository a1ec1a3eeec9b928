"""`skillgen run` with each real host as its agent. Only the model is scripted."""

import json
import subprocess
import threading
import time

import pytest
from hosts.model import BAD_KEY, CACHED, FRESH, HANG, OUTPUT, RATE_LIMIT
from hosts.stage import KEY, STAGES
from hosts.troupe import do_work, plan, report, role_in, side_by_side
from scratch import PLAN

from skillgen import fix_plan
from skillgen.rules import ROLES

RUN = ["skillgen", "run", "demo", "--yes", "--json"]
every_program = pytest.mark.parametrize("host", ["opencode", "claude", "codex"])


def prepare(repo, tasks, **settings):
    files = {"skillgen.yaml": json.dumps(settings), PLAN: fix_plan(plan(side_by_side(tasks)))}
    repo.commit(files | {".gitignore": "__pycache__\n"})


def run(stage, cast, *flags):
    """The last action, and the lines of progress."""
    stage.model.cast = cast
    done = subprocess.run([*RUN, *flags], cwd=stage.project, capture_output=True, text=True, timeout=600)
    assert not stage.model.failures, stage.model.failures[0]
    return json.loads(done.stdout), done.stderr


def brief_in(request):
    return request.said[request.said.index("# Job ") :]


def diligent(stage):
    def cast(request):
        yield from do_work(stage, brief_in(request))
        yield from report(stage, brief_in(request))

    return cast


def always(line):
    while True:
        yield line


def agents_left():
    """The test has a process table of its own."""
    for _ in range(100):
        rows = subprocess.run(["ps", "-eo", "stat=,comm="], capture_output=True, text=True).stdout.splitlines()
        left = [row for row in rows if row[0] != "Z" and row.split()[1] in ("opencode", "claude", "codex", "sleep")]
        if not left:
            break
        time.sleep(0.1)
    return left


@pytest.mark.parametrize("host", STAGES)
def test_a_change_is_applied_through_a_missing_report_and_costs_what_was_charged(stage, repo):
    models = {role: {"model": stage.other_model} for role in ROLES}
    prepare(repo, 2, host=stage.name, roles=models, tiers={"trivial": 1}, caps={"attempts": 1})
    roles = []

    def cast(request):
        brief = brief_in(request)
        roles.append(role_in(brief))
        yield from do_work(stage, brief)
        yield from stage.write(repo.path / "escaped.txt", "x\n")
        if "part_t1" in brief and role_in(brief) == "worker":
            assert "without a report" in (yield "I forgot to report.").said
        yield from report(stage, brief)

    action, _ = run(stage, cast)
    assert action["action"] == "done" and (roles.count("worker"), roles[-1]) == (2, "verifier"), action
    assert repo.read(PLAN).count("[x]") == 2 and not repo.dirt()
    landed = set(repo.git("diff", "--name-only", ":/setup", "HEAD", "--", ":!openspec").split())
    assert landed == {name for n in (1, 2) for name in (f"part_t{n}.py", f"tests/test_part_t{n}.py")}
    total, replies = repo.json("cost", "demo")["total"], len(stage.model.charged)
    assert [total[key] for key in ("input", "output", "cache_read")] == [replies * n for n in (FRESH, OUTPUT, CACHED)]
    assert total["usd"] == (None if stage.name == "codex" else pytest.approx(replies * stage.price))
    assert not repo.sh(f"grep -r {KEY} .git/skillgen openspec", check=False).out


@every_program
def test_a_refused_key_stops_the_run_and_a_rate_limit_is_waited_out_at_no_cost(stage, repo, monkeypatch):
    """The project is set up for the default host, so this also shows that --host needs no pack."""
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "2")
    prepare(repo, 1, caps={"attempts": 1, "job_seconds": 360})
    action, _ = run(stage, lambda request: always(BAD_KEY), "--host", stage.name)
    assert action["action"] == "halted" and "the key was refused" in repo.read(action["report"])

    casts = [diligent(stage), lambda request: always(RATE_LIMIT)]
    action, progress = run(stage, lambda request: casts.pop()(request), "--host", stage.name)
    assert action["action"] == "done" and "a rate limit or an outage" in progress


@pytest.mark.parametrize("host", ["codex"])
def test_a_profile_and_an_environment_policy_of_the_users_own_hold_and_let_agents_report(stage, repo):
    secret = stage.home / "secret.txt"
    secret.write_text("hidden")
    with (stage.home / ".codex/config.toml").open("a") as settings:
        settings.write('shell_environment_policy.inherit = "core"\ndefault_permissions = "mine"\n')
        settings.write(f'permissions.mine = {{ extends = ":workspace", filesystem = {{ "{secret}" = "deny" }} }}\n')
    prepare(repo, 2, host="codex", tiers={"trivial": 1})

    def cast(request):
        assert "hidden" not in (yield from stage.shell(f"cat {secret}"))
        yield from diligent(stage)(request)

    assert run(stage, cast)[0]["action"] == "done"


@every_program
def test_a_killed_run_leaves_no_agent_and_carries_on(stage, repo):
    prepare(repo, 1, host=stage.name, caps={"attempts": 1})

    def sleeper(request):
        yield from stage.shell("setsid sleep 600 & sleep 600")

    stage.model.cast = sleeper
    with subprocess.Popen(RUN, cwd=repo.path, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and int(repo.sh("pgrep -cfx 'sleep 600'", check=False).out) < 2:
            time.sleep(0.2)
        assert process.poll() is None
        process.kill()
    assert agents_left() == []
    assert run(stage, diligent(stage))[0]["action"] == "done"
    assert not {name for name in repo.committed() if name.startswith(".")}


@pytest.mark.parametrize(("host", "seconds"), [("opencode", 20), ("claude", 6), ("codex", 6)])
def test_a_hung_stream_is_ended_when_the_job_runs_out_of_time(stage, repo, seconds):
    prepare(repo, 1, host=stage.name, caps={"attempts": 1, "job_seconds": seconds})
    asked = threading.Event()

    def hang(request):
        asked.set()
        yield HANG

    action, progress = run(stage, hang)
    assert asked.is_set() and "ran out of time" in progress and action["action"] != "done"
    assert agents_left() == [] and "[x]" not in repo.read(PLAN)
