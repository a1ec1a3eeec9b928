"""Sandboxed Jinja for skills and briefs, with a project's overrides laid over the bundled templates."""

import json
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from skillgen import rules
from skillgen.config import Config
from skillgen.errors import SkillgenError, nearest
from skillgen.files import resource
from skillgen.project import CONFIG, read_text, shown

SUFFIX = ".md.j2"
TEMPLATES = {f"{name}{SUFFIX}": "skills" for name in rules.SKILLS} | {
    f"{name}{SUFFIX}": "briefs" for name in rules.ROLES
}


class Templates:
    def __init__(self, config: Config, helper: str) -> None:
        self.environment = ImmutableSandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._load),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self.environment.filters.update(fenced=_fenced, quoted=lambda text: json.dumps(text, ensure_ascii=False))
        # A template gets plain values only: a Path would give it the whole file system.
        self._settings = {key: value for key, value in vars(config).items() if key != "home"}
        constants = {key: value for key, value in vars(rules).items() if key.isupper()}
        self.environment.globals.update(constants, config=self._settings, helper=helper, omo=config.host == "omo")
        self.overrides = _find_overrides(config)

    def render(self, name: str, /, **values: object) -> str:
        """`name` is a skill, a role, or a path under templates/."""
        file = name if name.endswith(".j2") else name + SUFFIX
        with self._blaming(file):
            return self.environment.get_template(file if file in self.overrides else _bundled(file)).render(values)

    def check(self, file: str) -> None:
        """Refuse an override that does not compile, or that uses a name which its template lacks."""
        with self._blaming(file):
            self.environment.get_template(file)
            tree = self.environment.parse(read_text(self.overrides[file]))
            known = {"super", *self.environment.globals}
            for parent in self._lineage(_bundled(file)):
                known |= meta.find_undeclared_variables(parent)
            unknown = meta.find_undeclared_variables(tree) - known
            wrong = [(node.name, node.lineno, known) for node in tree.find_all(nodes.Name) if node.name in unknown]
            for key in tree.find_all(nodes.Getattr):
                if getattr(key.node, "name", "") == "config" and key.attr not in {*self._settings, *dir(dict)}:
                    wrong.append((key.attr, key.lineno, set(self._settings)))
            for name, line, names in wrong:
                raise jinja2.TemplateSyntaxError(f"{name} is undefined{nearest(name, names)}", line)

    @contextmanager
    def _blaming(self, file: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A user's template can raise anything.
            if file not in self.overrides or isinstance(error, SkillgenError):
                raise
            frames = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
            line = getattr(error, "lineno", None) or (frames[-1] if frames else 1)
            raise SkillgenError(f"{shown(self.overrides[file])}:{line}: {error}; correct the override") from None

    def _load(self, name: str) -> tuple[str, str, None] | None:
        if name not in self.overrides:
            try:
                return None if ".." in name else (resource(f"templates/{name}"), name, None)
            except OSError:
                raise SkillgenError(
                    f"an override names the template {name}, which does not exist; remove that"
                ) from None
        source = read_text(self.overrides[name])
        known = sorted({block.name for tree in self._lineage(_bundled(name)) for block in tree.find_all(nodes.Block)})
        for node in self.environment.parse(source).body:
            where = f"{shown(self.overrides[name])}:{node.lineno}"
            if isinstance(node, nodes.Block) and node.name not in known:
                hint = nearest(node.name, known)
                raise SkillgenError(f"{where}: no block is named {node.name}{hint}; use one of {', '.join(known)}")
            blank = isinstance(node, nodes.Output) and not any(
                getattr(part, "data", "?").strip() for part in node.nodes
            )
            if not blank and not isinstance(node, nodes.Block):
                raise SkillgenError(
                    f"{where}: only blocks count in an override; move this into one of {', '.join(known)}"
                )
        return f'{{% extends "{_bundled(name)}" %}}{source}', name, None

    def _lineage(self, name: str) -> Iterator[nodes.Template]:
        """A bundled template, and those that it extends."""
        yield (tree := self.environment.parse(resource(f"templates/{name}")))
        for parent in tree.find_all(nodes.Extends):
            yield from self._lineage(parent.template.as_const())


def _bundled(file: str) -> str:
    return f"{TEMPLATES[file]}/{file}" if file in TEMPLATES else file


def _find_overrides(config: Config) -> dict[str, Path]:
    if config.overrides is None:
        return {}
    folder = config.home / config.overrides
    if not folder.is_dir():
        raise SkillgenError(f"{CONFIG}: overrides names {config.overrides}, which is no folder; create or correct it")
    paths = sorted(folder.iterdir())
    found = {path.name: path for path in paths if path.suffix in (".j2", ".jinja") or f"{path.name}.j2" in TEMPLATES}
    for name, path in found.items():
        if name not in TEMPLATES:
            hint = nearest(name, TEMPLATES)
            raise SkillgenError(f"{shown(path)}:1: no template has this name{hint}; name it after a skill or a role")
    return found


def _fenced(text: str) -> str:
    """Text in a code fence that nothing inside it can close."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text.rstrip()}\n{fence}"
