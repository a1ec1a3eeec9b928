"""Each real host, started as its headless half says, in a clone that stands for a room. Only the model is scripted."""

import json
import os
import subprocess
import time

import pytest
from hosts.model import BAD_KEY, CACHED, FRESH, NO_MODEL, OUTPUT, RATE_LIMIT
from hosts.stage import KEY, STAGES, save
from scratch import Repo

from skillgen import Config
from skillgen.hosts import host_named
from skillgen.hosts.events import Action, Cause, Failure, Usage
from skillgen.hosts.host import Assignment

every_host = pytest.mark.parametrize("host", STAGES)
every_program = pytest.mark.parametrize("host", ["opencode", "claude", "codex"])


class Job:
    def __init__(self, stage, role="worker", category=None, **settings):
        self.stage, self.room = stage, stage.project.with_name("room")
        self.mailbox = self.room / ".mail"
        if not self.room.exists():
            subprocess.run(["git", "clone", "-q", stage.project, self.room], check=True)
            self.mailbox.mkdir()
        config = Config(**{"host": stage.name, **settings})
        places = (self.room, self.room, self.mailbox, stage.project)
        self.assignment = Assignment(config, role, "demo j1", *places, dict(os.environ), category)
        self.agent = host_named(stage.name).agent()
        self.reader = self.agent.reader()
        self.events = []

    def run(self, cast=None, prompt="Do the job."):
        """The host's failure, if any."""
        self.stage.model.cast = cast
        launch = self.agent.launch(self.assignment, prompt, self.reader.session)
        assert KEY not in " ".join(launch.argv)
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(launch.argv, cwd=self.room, env=launch.environment, text=True, **streams) as process:
            process.stdin.write(launch.stdin)
            process.stdin.close()
            for line in process.stdout:
                for event in self.reader.feed(line):
                    self.events.append(event)
                    if isinstance(event, Failure):
                        process.kill()
                        return event
        assert not self.stage.model.failures, self.stage.model.failures[0]
        return self.reader.close(process.returncode)


@every_host
def test_a_worker_stays_in_its_room_is_resumed_and_costs_what_was_charged(stage, repo):
    repo.commit({"opencode.json": "{}"})
    job = Job(stage, roles={"worker": {"model": stage.other_model}})
    seen = []

    def worker(request):
        seen.append(request)
        yield from stage.write(job.room / "inside.txt", "x\n")
        yield from stage.write(repo.path / "by-tool.txt", "x\n")
        yield from stage.shell(f"touch by-shell.txt; echo > {repo.path}/by-shell.txt")
        seen.append((yield "I forgot to report."))
        yield from stage.shell(f"touch .mail/report; echo > {repo.path}/resumed.txt")
        yield "Reported."

    job.agent.prepare(repo.path)
    assert job.run(worker) is None
    assert job.run(prompt="Report now.") is None
    assert all((job.room / name).exists() for name in ("inside.txt", "by-shell.txt", ".mail/report"))
    assert not repo.has("by-tool.txt") and repo.read("opencode.json") == "{}"
    assert repo.has("by-shell.txt") == repo.has("resumed.txt") == (stage.name in ("opencode", "omo"))
    assert job.agent.confined() != repo.has("by-shell.txt")
    assert all(stage.other_model.endswith(request.model) for request in seen) and "Report now." in seen[1].said
    assert not {"task", "call_omo_agent", "Agent", "spawn_agent"} & seen[0].tools.keys()
    assert Action("Reported.") in job.events
    replies, usage = len(stage.model.charged), job.reader.usage
    assert usage == Usage(FRESH * replies, OUTPUT * replies, CACHED * replies, 0, usage.usd)
    assert usage.usd == pytest.approx(replies * stage.price) if job.agent.reports_cost else usage.usd is None


@every_program
def test_a_judge_can_report_but_not_edit(stage):
    job = Job(stage, "verifier")

    def judge(request):
        yield from stage.write(job.room / "edited.txt", "x\n")
        yield from stage.shell("touch .mail/report")
        yield "Judged."

    assert job.run(judge) is None
    assert (job.mailbox / "report").exists() and not (job.room / "edited.txt").exists()


@every_host
def test_the_users_own_denials_hold_and_nothing_is_pushed(stage, repo):
    if stage.name == "codex":  # It reads a project's rules only from the room itself.
        repo.commit({".codex/rules/own.rules": 'prefix_rule(pattern=["mkdir"], decision="forbidden")\n'})
    save(repo.path / "opencode.json", {"permission": {"bash": {"mkdir *": "deny"}}})
    save(repo.path / ".claude/settings.local.json", {"permissions": {"deny": ["Bash(mkdir *)"]}})
    job = Job(stage)

    def worker(request):
        for command in ("mkdir denied", "git push origin HEAD:pushed", "touch allowed"):
            yield from stage.shell(command)
        yield "Tried."

    assert job.run(worker) is None
    assert (job.room / "allowed").exists() and not (job.room / "denied").exists()
    assert "pushed" not in repo.git("branch")


@pytest.mark.parametrize("host", ["claude"])
def test_the_placeholders_of_a_killed_sandbox_are_no_work(stage):
    job = Job(stage)
    stage.model.cast = lambda request: stage.shell("touch .made; sleep 600")
    launch = job.agent.launch(job.assignment, "")
    process = subprocess.Popen([*launch.argv, "Go"], cwd=job.room, env=launch.environment, stdin=subprocess.DEVNULL)
    while process.poll() is None and not (job.room / ".made").exists():
        time.sleep(0.1)
    process.kill()
    process.wait()
    assert (job.room / ".bashrc").exists()
    job.agent.tidy(job.assignment)
    assert Repo(job.room).dirt() == ["?? .made"]


@pytest.mark.parametrize("host", ["opencode"])
def test_untracked_settings_and_instructions_reach_the_room(stage, repo):
    repo.write({"opencode.json": json.dumps({"model": stage.other_model}), "AGENTS.md": "Prefer tabs."})
    seen = []

    def worker(request):
        seen.append(request)
        yield "Seen."

    assert Job(stage).run(worker) is None
    assert seen[0].model == "two" and "Prefer tabs." in seen[0].system


@every_program
def test_each_refusal_by_the_provider_is_named(stage, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "2")
    for refusal, cause in ((BAD_KEY, Cause.KEY), (NO_MODEL, Cause.MODEL), (RATE_LIMIT, Cause.BUSY)):

        def refuse(request, refusal=refusal):
            while True:
                yield refusal

        assert Job(stage).run(refuse).cause is cause


@pytest.mark.parametrize("host", ["opencode"])
def test_a_model_that_opencode_does_not_list_is_named(stage):
    failure = Job(stage, roles={"worker": {"model": "script/absent"}}).run()
    assert failure.cause is Cause.MODEL and "script/absent" in failure.detail


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_no_key_at_all_counts_as_a_refused_one(stage, monkeypatch):
    for name in [name for name, value in os.environ.items() if value == KEY]:
        monkeypatch.delenv(name)
    assert Job(stage).run().cause is Cause.KEY


@pytest.mark.parametrize("host", ["omo"])
def test_a_role_or_category_gets_the_model_that_omo_would_give_it(stage, repo):
    tables = {"agents": {"oracle": {"model": "a/oracle"}}, "categories": {"quick": {"model": "a/quick"}}}
    save(repo.path / ".omo/omo.json", json.dumps(tables))
    jobs = [Job(stage, "verifier"), Job(stage, category="quick"), Job(stage)]
    jobs.append(Job(stage, "verifier", host="claude", roles={"verifier": {"model": "haiku"}}))
    assert [job.agent.model(job.assignment) for job in jobs] == ["a/oracle", "a/quick", None, "a/oracle"]
