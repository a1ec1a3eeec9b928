"""A shell script as the agent of `skillgen run`. Task T1 is done by writing "ok" into t1.txt."""

import json
import subprocess
import time

from crew import Crew
from scratch import PLAN, validator

import skillgen

WRITE = "echo ok > $FILE"

_SCRIPT = """
LOG={log} TASK=$SKILLGEN_TASKS FILE=${{SKILLGEN_TASKS,,}}.txt
until_there() {{ for _ in $(seq 600); do test -e "$1" && return; sleep 0.05; done; touch $LOG/waited-in-vain; }}
first_time() {{ mkdir "$LOG/$SKILLGEN_ROLE-$TASK.once" 2>/dev/null; }}
cat >> $LOG/$SKILLGEN_JOB.brief
echo "$SKILLGEN_ROLE $TASK" >> $LOG/starts
more=()
case $SKILLGEN_ROLE in
  worker) outcome=done; touch $LOG/$TASK.started
    {worker}
    ;;
  editor) outcome=done
    {editor}
    ;;
  *) outcome=pass
    {judge}
    ;;
esac
skillgen report $SKILLGEN_CHANGE $SKILLGEN_JOB --outcome $outcome --summary "$SKILLGEN_JOB is over" "${{more[@]}}"
"""


class Agents:
    """`worker`, `judge` and `editor` are bash, run in the job's room before it reports `$outcome`."""

    def __init__(self, repo, plan=None, config="", files=None, confirm="start"):
        self.repo, self.chat = repo, Crew(repo, plan, config, files, confirm)
        self.log = repo.path.parent / "agents"
        self.log.mkdir(exist_ok=True)
        self.worker, self.judge, self.editor = WRITE, ":", ":"

    @property
    def command(self):
        script = _SCRIPT.format(log=self.log, worker=self.worker, judge=self.judge, editor=self.editor)
        (self.log / "agent.sh").write_text(script)
        return f"bash {self.log}/agent.sh"

    def run(self, *flags, ending="done", yes=True):
        result = self.repo.run("run", "demo", "--command", self.command, "--json", *(["--yes"] if yes else []), *flags)
        action = json.loads(result.out)
        validator("next").validate(action)
        self.said = result.err
        assert action.get("action", "error") == ending, result.text
        assert result.code == {"done": 0, "ask": 3}.get(ending, 1)
        assert not (self.log / "waited-in-vain").exists()
        return action

    def watch(self, reactions):
        """Run to the end from Python. The user runs a shell command when a message first holds its words."""

        def react(progress):
            for words in [words for words in reactions if words in progress.message]:
                self.repo.sh(reactions.pop(words))

        action = skillgen.run_change(self.repo.path / PLAN, command=self.command, yes=True, on_progress=react)
        assert action["action"] == "done" and not reactions, action

    def start(self, *flags):
        """As a process of its own."""
        command = ["skillgen", "run", "demo", "--yes", "--command", self.command, *flags]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.repo.path, text=True, start_new_session=True, **streams)

    def wait_for(self, name):
        for _ in range(1200):
            if (self.log / name).exists():
                return self.log / name
            time.sleep(0.05)
        raise AssertionError(f"{name} never appeared")

    def starts(self, role="worker"):
        lines = (self.log / "starts").read_text().splitlines() if (self.log / "starts").exists() else []
        return sorted(line.partition(" ")[2] for line in lines if line.startswith(f"{role} "))

    def brief(self, job):
        return (self.log / f"{job}.brief").read_text()
