"""Scripted agents that know only what the host shows them: the skill, the helper's text and their briefs."""

import json
import re
import threading
from typing import NamedTuple

from hosts.model import Request
from scratch import Repo


class Played(NamedTuple):
    role: str
    request: Request  # Its first.


def plan(graph):
    """Tasks of the kind that the troupe's workers can do."""
    text = "<!-- deps: -->\n\n"
    for id, needs in graph.items():
        name = f"part_{id.lower()}"
        text += f"- [ ] {id}: Write {name} (depends: {', '.join(needs) or 'none'})\n"
        text += f"  - files: {name}.py, tests/test_{name}.py\n"
        text += f"  - verify: `PYTHONPATH=. python3 tests/test_{name}.py`\n  - covers: Readiness\n"
    return text


def side_by_side(count):
    return {f"T{number}": [] for number in range(1, count + 1)}


def role_in(brief):
    return re.search(r"# Job \w+: (\S+)", brief)[1]


def do_work(stage, brief):
    if role_in(brief) == "worker":
        root = re.search(r"The project is in `(.*?)`", brief)[1]
        name = re.search(r"\bpart_\w+", brief)[0]
        yield from stage.write(f"{root}/tests/test_{name}.py", f"import {name}\nassert {name}.READY\n")
        yield from stage.write(f"{root}/{name}.py", "READY = True\n")


def report(stage, brief):
    command = re.search(r"^(.* report demo \w+) ", brief, re.M)[1]
    outcome = "done" if role_in(brief) == "worker" else "pass"
    output = yield from stage.shell(f"{command} --outcome {outcome} --summary 'As asked'")
    assert "status: ok" in output, output
    yield "I have reported."


def arguments_in(line):
    return {key: json.loads(value) for key, value in re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\[\]|false)', line)}


class Troupe:
    """The agents of a chat. The first `together` workers can report only if all of them are running at once."""

    def __init__(self, stage, together=1, do_chore=None):
        self.stage, self.do_chore = stage, do_chore
        self.barrier, self.places = threading.Barrier(together, timeout=180), threading.Semaphore(together)
        self.calls, self.jobs, self.endings = [], [], []
        stage.model.cast = self.cast

    def cast(self, request):
        assert "<ultrawork-mode>" not in request.said + request.system
        brief = re.search(r"Read and follow `([^`]+)`", request.said)
        return self.job(request, brief[1]) if brief else self.main(request)

    def main(self, request):
        [command] = set(re.findall(r"^`(.* (?:next|archive) CHANGE[^`]*)`$", request.said, re.M))
        command = command.replace("CHANGE", "demo")
        for _ in range(60):
            output = yield from self.stage.shell(command)
            status = re.findall(r"^status: (\w+)", output, re.M)[-1]
            if status == "dispatch":
                yield from self.dispatch(output)
            elif status == "ask":  # The user takes the first option, in a terminal of their own.
                Repo(self.stage.project).sh(re.search(r"^- [^\n]*?: ((?:skillgen|python3) .*)", output, re.M)[1])
            elif status == "work":
                yield from self.do_chore(output)
            else:
                break
        self.endings.append(output.strip())
        yield "Finished."

    def dispatch(self, output):
        shared = arguments_in(re.search(r"^Make .*", output, re.M)[0])
        calls = [shared | arguments_in(line) for line in re.findall(r"^- .*", output, re.M)]
        self.calls += calls
        results = yield from self.stage.dispatch(calls)
        lacking = [call for call, result in zip(calls, results, strict=True) if "absent" in result]
        if lacking:
            stand_in = arguments_in(re.search(r"^If the host has no such agent.*", output, re.M)[0])
            results = yield from self.stage.dispatch([call | stand_in for call in lacking])
        assert all("I have reported" in result for result in results), results

    def job(self, request, path):
        brief = yield from self.stage.shell(f"cat '{path}'")
        self.jobs.append(Played(role_in(brief), request))
        yield from do_work(self.stage, brief)
        if role_in(brief) == "worker" and self.places.acquire(blocking=False):
            self.barrier.wait()
        yield from report(self.stage, brief)
