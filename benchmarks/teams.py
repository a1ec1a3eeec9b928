"""`summary` and `verify` on a finished change of 200 tasks."""

import subprocess

from measure import OPENSPEC, fastest, project, random_graph
from scratch import PLAN


def finished_change(folder):
    crew = project(folder / "repo", random_graph(200), "checks: []\nmax_parallel: 32")
    crew.finish()
    repo = crew.repo
    yield "history", "OpenSpec", "`summary`", "of OpenSpec", "200 commands alone", "`verify --strict` adds"
    yield _row(repo)
    _add_commits(repo, 10_000)
    yield _row(repo)


def _row(repo):
    script = "".join(f"bash -c '{each}'\n" for each in repo.read(PLAN).split("`")[1::2])
    commands = {"listing": OPENSPEC, "summary": ["skillgen", "summary", "demo"]}
    commands |= {"alone": ["sh", "-ec", script], "verify": ["skillgen", "verify", "--strict"]}
    times = fastest(commands, repo, runs=7)
    return (
        f"{int(repo.git('rev-list', '--count', 'HEAD')):,} commits",
        f"{times['listing']:.0f} ms",
        f"{times['summary']:.0f} ms",
        f"{times['summary'] / times['listing']:.2f}",
        f"{times['alone']:.0f} ms",
        f"{times['verify'] - times['alone']:.0f} ms",
    )


def _add_commits(repo, count):
    ref = repo.git("symbolic-ref", "HEAD")
    stream = [f"reset {ref}\nfrom {repo.git('rev-parse', 'HEAD')}\n"]
    for number in range(count):
        stream.append(f"commit {ref}\ncommitter A <a@example.com> {number} +0000\ndata 0\n")
        stream.append(f"M 100644 inline log.txt\ndata <<END\n{number}\nEND\n")
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=repo.path, check=True)
    repo.git("reset", "-q", "--hard")
