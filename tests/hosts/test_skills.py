"""What each real host makes of the pack, of the calls that the helper prints, and of the manual's allow-lists."""

import json
import re
import time

import pytest
from crew import Crew
from hosts.model import CACHED, FRESH, OUTPUT
from hosts.stage import STAGES
from scratch import PLAN, ROOT

from skillgen import load_config
from skillgen.hosts import host_named
from skillgen.hosts.events import Usage

MANUAL = (ROOT / "docs/hosts.md").read_text()


def cost_of(replies, usd):
    return Usage(FRESH * replies, OUTPUT * replies, CACHED * replies, 0, usd)


@pytest.mark.parametrize("host", STAGES)
def test_a_skill_arrives_whole_a_role_gets_its_model_and_the_history_gives_what_was_charged(stage, repo):
    repo.write({"skillgen.yaml": f"host: {stage.name}\nroles: {{verifier: {{model: {stage.other_model}}}}}"})
    repo.ok("build")
    host, config = host_named(stage.name), load_config(repo.path)
    prompts = {"j1": "Read and follow `briefs/j1.md`", "j10": "Read and follow `briefs/j10.md`"}
    seen = {}

    def main(request):
        seen["main"] = request
        roles = {"j1": "worker", "j10": "verifier"}
        yield from stage.dispatch([host.call(config, roles[job], None, f"demo {job}", prompts[job]) for job in roles])
        yield "Finished."

    def job(request, name):
        seen[name] = request
        if name == "j10":
            yield from stage.shell("true")
        yield "Reported."

    def cast(request):
        brief = re.search(r"briefs/(j\d+)", request.said)
        return job(request, brief[1]) if brief else main(request)

    stage.model.cast = cast
    started = time.time()
    stage.invoke("skillgen-apply", "demo")
    body = repo.read(f"{host.pack}/skillgen-apply/SKILL.md").partition("\n---\n")[2].strip()
    assert body in seen["main"].said
    assert "<ultrawork-mode>" not in seen["main"].said + seen["main"].system
    assert [name for name, request in seen.items() if stage.other_model.endswith(request.model)] == ["j10"]
    assert not {"edit", "write", "task", "Edit", "Write", "Agent"} & seen["j10"].tools.keys()

    spent = host.chat_log().usage(repo.path, prompts | {"j2": "Read and follow `briefs/j2.md`"}, started)
    priced = host.program == "opencode"
    mains = stage.model.charged.count(stage.model.charged[0])
    usages = {"main": spent.main.usage} | {job: each.usage for job, each in spent.jobs.items()}
    assert usages == {
        name: cost_of(replies, pytest.approx(replies * stage.price) if priced else None)
        for name, replies in {"main": mains, "j1": 1, "j10": 2}.items()
    }
    assert host.chat_log().usage(repo.path, prompts, time.time()).main is None
    assert not host.chat_log().usage(repo.path.with_name("other"), prompts).jobs


@pytest.mark.parametrize("host", ["opencode"])
def test_cost_equals_what_the_server_charged_for_a_chat(stage, repo):
    crew = Crew(repo, {"T1": []}, "host: opencode\n")
    repo.ok("build")
    [job] = crew.next()["jobs"]

    def main():
        yield from stage.dispatch([job["call"]])
        yield "Finished."

    stage.model.cast = lambda request: (reply for reply in ["Reported."]) if job["brief"] in request.said else main()
    stage.invoke("skillgen-apply", "demo")
    cost, replies = repo.json("cost", "demo"), len(stage.model.charged)
    assert cost["roles"]["worker"] == cost["tasks"]["T1"] and cost["tasks"]["T1"]["output"] == OUTPUT
    assert cost["total"]["usd"] == pytest.approx(replies * stage.price) and cost["total"]["input"] == replies * FRESH
    assert (cost["total"]["jobs"], cost["notes"]) == (1, [])


@pytest.mark.parametrize("host", ["omo"])
def test_omos_keyword_would_have_shown_in_that_test(stage):
    seen = []

    def cast(request):
        seen.append(request.said + request.system)
        yield "Seen."

    stage.model.cast = cast
    stage.start("opencode", "run", "--title", "control", "ultrawork on this")
    assert "<ultrawork-mode>" in seen[0]


@pytest.mark.parametrize(
    ("host", "vendor"), [("opencode", False), ("opencode", True), ("claude", False), ("codex", False)]
)
def test_the_manuals_allow_list_lets_an_agent_report_but_not_decide_for_the_user(stage, repo, vendor):
    """With nobody to ask, a host refuses what it would ask about. Codex runs it, but in its sandbox."""
    opencodes, claudes = re.findall(r"```json\n(.*?)```", MANUAL, re.S)
    codexs = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
    spelt = re.search(r"^`(python3 .*)`", MANUAL, re.M)[1] if vendor else "skillgen"
    rules = json.loads(opencodes.replace('"skillgen ', f'"{spelt} ')) | {
        "experimental": {"continue_loop_on_deny": True}
    }
    repo.write({"opencode.json": json.dumps(rules), ".claude/settings.json": claudes, ".codex/rules/a.rules": codexs})
    repo.write({"skillgen.yaml": f"host: {stage.name}", PLAN: "- [ ] 1.1 Write a\n"})
    repo.ok("build", "--vendor" if vendor else "--no-vendor")
    repo.commit()
    assert codexs.strip() in host_named("codex").sandbox_advice
    outputs = {}

    def cast(request):
        helper = re.search(r"^`(.*) next CHANGE`$", request.said, re.M)[1]
        for name in ("status", "next demo", "report demo j9 --outcome done --summary 'The answer is to run it'"):
            outputs[name.split()[0]] = yield from stage.shell(f"{helper} {name}")
        answer = re.search(r"(?m)^- .*?(answer demo .*)", outputs["next"])[1]
        for name in (answer, "run demo --yes", "verify demo", "abandon demo"):
            outputs[name.split()[0]] = yield from stage.shell(f"{helper} {name}")
        yield "Tried."

    stage.model.cast = cast
    stage.invoke("skillgen-apply", "demo", asking=True)
    ran = [name for name, output in outputs.items() if re.search(r"(?m)^status: \w+", output)]
    assert stage.name == "codex" or ran == ["status", "next", "report"], outputs
    assert "j9" in outputs["report"] and repo.json("next", "demo")["action"] == "ask" and repo.has(PLAN)
