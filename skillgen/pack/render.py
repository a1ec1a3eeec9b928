"""The pack's text files, checked against the Agent Skills spec and what the hosts do with a skill's text."""

import re

import yaml

from skillgen.config import Config
from skillgen.errors import SkillgenError
from skillgen.rules import SKILLS
from skillgen.templating import Templates

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.S)
_EXPANDED = re.compile(r"\$(?:\d|ARGUMENTS|SESSION_ID|TIMESTAMP|\{user_message\})|(?<![\w`])@[^\s`,.]|!`")
_KEYWORDS = re.compile(r"\b(?:ultrawork|ulw|hyperplan|hpp|team[\s_-]?mode)\b", re.I)


def render_pack(config: Config | None = None, *, helper: str = "skillgen") -> dict[str, str]:
    """Each file's text by its path under the pack folder. `helper` is the command that the skills call."""
    config = config or Config()
    if config.host not in ("omo", "opencode"):
        raise SkillgenError(f"no host is named {config.host}; use omo or opencode")
    templates = Templates(config, helper)
    files = {}
    for skill in SKILLS:
        name = f"{config.prefix}-{skill}"
        text = templates.render(skill, name=name, route=config.route("worker"))
        files[f"{name}/SKILL.md"] = text = re.sub(r"\n{3,}", "\n\n", text).rstrip() + "\n"
        if problem := _problem(text, name, dispatches=skill == "apply"):
            raise SkillgenError(f"{name}/SKILL.md:{problem}, in skillgen.yaml or the override {skill}.md.j2")
    for role, choice in config.roles.items():
        if "model" in choice:
            text = templates.render("agent.md.j2", role=role, model=choice["model"])
            files[f"../agents/{config.prefix}-{role}.md"] = text
    for name in templates.overrides:  # Briefs are rendered during a run; a broken override should not wait until then.
        templates.check(name)
    return files


def _problem(text: str, name: str, dispatches: bool) -> str | None:
    def line(match: re.Match[str]) -> int:
        return text.count("\n", 0, match.start()) + 1

    if len(name) > 64 or not re.fullmatch(r"(?!openspec-|opsx-)[a-z0-9]+(?:-[a-z0-9]+)*", name):
        return "2: a name is up to 64 lowercase letters, digits and hyphens, and not OpenSpec's; change the prefix"
    if not 1 <= len(yaml.safe_load(text.split("\n---\n")[0])["description"]) <= 1024:
        return "3: a description holds 1 to 1,024 characters; change it"
    if match := _EXPANDED.search(text):
        return f"{line(match)}: a slash command would expand or run {match[0]}; reword it"
    if match := _KEYWORDS.search(_CODE.sub(lambda code: " " * len(code[0]), text)):
        return f'{line(match)}: the bare word "{match[0]}" switches OMO into a mode of its own; put it in backticks'
    if len(re.findall(r"\btask\(", text)) != dispatches:
        return "1: the pack holds exactly one task( call, the one in apply; name other agents in prose"
    return None
