"""A project's overrides: finding them, and naming their mistakes before a run meets them."""

from collections.abc import Collection
from pathlib import Path

import jinja2
from jinja2 import nodes
lazy from jinja2.meta import find_undeclared_variables

from skillgen.config import Config
from skillgen.errors import SkillgenError, nearest
from skillgen.files import resource
from skillgen.project import CONFIG, read_text, shown
from skillgen.rules import ROLES, SKILLS

SUFFIX = ".md.j2"
# Each file that a project may override, with the path under templates/ of the one that it extends.
BUNDLED = {
    **{f"{skill}{SUFFIX}": f"skills/{skill}{SUFFIX}" for skill in SKILLS},
    **{f"{role}{SUFFIX}": f"briefs/{role}{SUFFIX}" for role in ROLES},
}


def find_overrides(config: Config) -> dict[str, Path]:
    """Each override by its file's name."""
    if config.overrides is None:
        return {}
    folder = config.home / config.overrides
    if not folder.is_dir():
        raise SkillgenError(f"{CONFIG}: overrides names {config.overrides}, which is no folder; create or correct it")
    found = {}
    for path in sorted(folder.iterdir()):
        if path.name in BUNDLED:
            found[path.name] = path
        elif path.suffix in (".j2", ".jinja") or f"{path.name}.j2" in BUNDLED:
            hint = nearest(path.name, BUNDLED)
            raise SkillgenError(f"{shown(path)}:1: no template has this name{hint}; name it after a skill or a role")
    return found


def extended_source(path: Path, environment: jinja2.Environment) -> str:
    """The override as a template that extends the bundled one. Jinja would silently drop all but its known blocks."""
    source = read_text(path)
    blocks: set[str] = set()
    for parent in _lineage(BUNDLED[path.name], environment):
        blocks.update(block.name for block in parent.find_all(nodes.Block))
    choices = ", ".join(sorted(blocks))
    for node in environment.parse(source).body:
        where = f"{shown(path)}:{node.lineno}"
        if isinstance(node, nodes.Block):
            if node.name not in blocks:
                hint = nearest(node.name, blocks)
                raise SkillgenError(f"{where}: no block is named {node.name}{hint}; use one of {choices}")
        elif not _is_blank(node):
            raise SkillgenError(f"{where}: only blocks count in an override; move this into one of {choices}")
    return f'{{% extends "{BUNDLED[path.name]}" %}}{source}'


def check_names(path: Path, environment: jinja2.Environment, settings: Collection[str]) -> None:
    """Refuse a name that the bundled template is not given, or a key of `config` that is not among `settings`."""
    override = environment.parse(read_text(path))
    known = {"super", *environment.globals}
    for parent in _lineage(BUNDLED[path.name], environment):
        known |= find_undeclared_variables(parent)
    unknown = find_undeclared_variables(override) - known
    for variable in override.find_all(nodes.Name):
        if variable.name in unknown:
            raise _undefined(variable.name, variable.lineno, known)
    for lookup in override.find_all(nodes.Getattr):
        is_of_config = isinstance(lookup.node, nodes.Name) and lookup.node.name == "config"
        if is_of_config and lookup.attr not in settings and not hasattr(dict, lookup.attr):
            raise _undefined(lookup.attr, lookup.lineno, settings)


def _undefined(name: str, line: int, known: Collection[str]) -> jinja2.TemplateSyntaxError:
    return jinja2.TemplateSyntaxError(f"{name} is undefined{nearest(name, known)}", line)


def _is_blank(node: nodes.Node) -> bool:
    if not isinstance(node, nodes.Output):
        return False
    return all(isinstance(part, nodes.TemplateData) and not part.data.strip() for part in node.nodes)


def _lineage(name: str, environment: jinja2.Environment) -> list[nodes.Template]:
    """A bundled template, and those that it extends."""
    template = environment.parse(resource(f"templates/{name}"))
    extends = template.find(nodes.Extends)
    if not extends:
        return [template]
    return [template, *_lineage(extends.template.as_const(), environment)]
