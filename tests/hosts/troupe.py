"""Scripted agents that know only what the host shows them: the skill, the helper's text and their briefs."""

import json
import re
from pathlib import Path


def bash(command):
    request = yield [("bash", {"command": command, "description": "Run it", "timeout": 600_000})]
    return request.results[0]


def write(path, content):
    yield [("write", {"filePath": str(path), "content": content})]


def arguments_in(line):
    return {key: json.loads(value) for key, value in re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\[\]|false)', line)}


class Troupe:
    """`do_work(text)` is what the main agent does for a `work` action; `before_report(role)` runs in each job."""

    def __init__(self, project, do_work=None, before_report=lambda role: None):
        self.project, self.do_work, self.before_report = Path(project), do_work, before_report
        self.calls, self.jobs, self.endings, self.transcript = [], [], [], []

    def __call__(self, request):
        assert "<ultrawork-mode>" not in request.said + request.system
        brief = re.search(r"Read and follow `([^`]+)`", request.said)
        return self.job(request, brief[1]) if brief else self.main(request)

    def main(self, request):
        [command] = set(re.findall(r"^`(.* (?:next|archive) CHANGE[^`]*)`$", request.said, re.M))
        for _ in range(60):
            output = yield from bash(command.replace("CHANGE", "demo"))
            self.transcript.append(output)
            status = output.strip().rpartition("status: ")[2]
            if status == "dispatch":
                common = arguments_in(re.search(r"^Make .*", output, re.M)[0])
                calls = [common | arguments_in(line) for line in re.findall(r"^- .*", output, re.M)]
                assert all(call.keys() <= request.tools["task"]["parameters"]["properties"].keys() for call in calls)
                self.calls += calls
                results = (yield [("task", call) for call in calls]).results
                if lacking := [call for call, result in zip(calls, results, strict=True) if "absent" in result]:
                    stand_in = arguments_in(re.search(r"^If the host has no such agent.*", output, re.M)[0])
                    results = (yield [("task", call | stand_in) for call in lacking]).results
                assert all("I have reported" in result for result in results), results
            elif status == "ask":  # `opencode run` has no question tool, so this stands in for the user too.
                yield from bash(re.search(r"^- [^\n]*?: (\S*(?:skillgen|python3) .*)", output, re.M)[1])
            elif status == "work":
                yield from self.do_work(output)
            else:
                break
        self.endings.append(output)
        yield "Finished."

    def job(self, request, path):
        shown = (yield [("read", {"filePath": path})]).results[0]
        brief = Path(path).read_text()
        role = re.match(r"# Job \w+: (\S+)", brief)[1]
        assert f"{role} for demo" in shown
        self.jobs.append({"role": role, "model": request.model, "tools": set(request.tools), "said": request.said})
        if role == "worker":
            name = re.search(r"`(\w+)\.py`", brief)[1]
            yield from write(self.project / f"tests/test_{name}.py", f"import {name}\nassert {name}.READY\n")
            assert "Recorded" in (yield from bash(re.search(r"^.* red demo \w+$", brief, re.M)[0]))
            yield from write(self.project / f"{name}.py", "READY = True\n")
        self.before_report(role)
        command = re.search(r"^(.* report demo \w+) ", brief, re.M)[1]
        outcome = "done" if role == "worker" else "pass"
        assert "Recorded" in (yield from bash(f"{command} --outcome {outcome} --summary 'As asked'"))
        yield "I have reported."


def plan(graph):
    """Tasks of the kind that the troupe's workers can do."""
    text = "<!-- deps: -->\n\n"
    for id, needs in graph.items():
        name = f"part_{id.lower()}"
        text += f"- [ ] {id}: Write {name} (depends: {', '.join(needs) or 'none'})\n  - files: {name}.py, tests/test_{name}.py\n"
        text += f"  - verify: `PYTHONPATH=. python3 tests/test_{name}.py`\n  - covers: Readiness\n"
    return text
