"""What the main agent reads."""

import shlex

from measure import project, random_graph


def bytes_read(folder):
    yield "helper", "apply skill", "helper output", "calls", "total", "largest skill"
    for name, flag in (("installed", "--no-vendor"), ("vendored", "--vendor")):
        crew = project(folder / name, random_graph(10), "checks: ['true']", confirm="start")
        repo = crew.repo
        repo.ok("build", flag)
        repo.commit()
        skills = {path.parent.name: path.stat().st_size for path in repo.path.glob(".opencode/skills/*/SKILL.md")}
        helper = "skillgen" if name == "installed" else "python3 .opencode/skills/skillgen-apply/scripts/skillgen.pyz"
        outputs = []
        while not outputs or not outputs[-1].endswith("status: done\n"):
            outputs.append(repo.sh(f"{helper} next demo").text)
            action = crew.next()
            if action["action"] == "ask":
                outputs.append(
                    repo.sh(
                        shlex.join([*helper.split(), *action["question"]["options"][0]["command"].split()[1:]])
                    ).text
                )
            elif action["action"] == "dispatch":
                crew.do(action)
        skill, output = skills["skillgen-apply"], len("".join(outputs).encode())
        yield name, f"{skill:,}", f"{output:,}", len(outputs), f"{skill + output:,}", f"{max(skills.values()):,}"
