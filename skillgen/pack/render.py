"""The pack's text files, checked against the Agent Skills spec and what the host does with a skill's text."""

import re

import yaml

from skillgen.config import Config
from skillgen.errors import SkillgenError
from skillgen.hosts import host_named
from skillgen.hosts.setup import Setup
from skillgen.pack.prettier import shielded
from skillgen.rules import SKILLS
from skillgen.templating import Templates

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_NAME = re.compile(r"(?!openspec-|opsx-)[a-z0-9]+(?:-[a-z0-9]+)*")


def render_pack(config: Config | None = None, *, helper: str = "skillgen") -> dict[str, str]:
    """Each file's text by its path under the pack folder. `helper` is the command that the skills call."""
    config = config or Config()
    host = host_named(config.host)
    setup = host.setup()
    wording = setup.wording(config)
    route = next(iter(host.call(config, "worker", None, "", "").items()))  # For overrides of apply's fallback.
    templates = Templates(config, helper, host=wording, categories=host.categories, route=route)
    files = {}
    for skill in SKILLS:
        name = f"{config.prefix}-{skill}"
        text = shielded(re.sub(r"\n{3,}", "\n\n", templates.render(skill, name=name)))
        problem = _spec_problem(text, name) or _hazard(text, setup) or _call_problem(text, skill, wording.tool)
        if problem:
            raise SkillgenError(f"{name}/SKILL.md:{problem}, in skillgen.yaml or the override {skill}.md.j2")
        files[f"{name}/SKILL.md"] = text
    for role, choice in config.roles.items():
        name = f"{config.prefix}-{role}"
        definition = setup.agent_definition(name, role, choice["model"]) if "model" in choice else None
        if definition:
            files[f"../agents/{name}.md"] = shielded(definition)
    for name in templates.overrides:  # Briefs are rendered during a run; a broken override should not wait until then.
        templates.check(name)
    return files


def _spec_problem(text: str, name: str) -> str | None:
    if len(name) > 64 or not _NAME.fullmatch(name):
        return "2: a name is up to 64 lowercase letters, digits and hyphens, and not OpenSpec's; change the prefix"
    front_matter = yaml.safe_load(text.split("\n---\n")[0])
    if not 1 <= len(front_matter["description"]) <= 1024:
        return "4: a description holds 1 to 1,024 characters; change it"
    return None


def _hazard(text: str, setup: Setup) -> str | None:
    prose = _CODE.sub(lambda code: " " * len(code[0]), text)
    for hazard in setup.hazards:
        found = hazard.pattern.search(prose if hazard.safe_in_code else text)
        if found:
            line = text.count("\n", 0, found.start()) + 1
            return f"{line}: {hazard.problem.format(found[0])}"
    return None


def _call_problem(text: str, skill: str, tool: str) -> str | None:
    calls = len(re.findall(rf"\b{tool}\(", text))
    if calls != (1 if skill == "apply" else 0):
        return f"1: the pack holds exactly one {tool}( call, the one in apply; name other agents in prose"
    return None
