"""Sandboxed Jinja for skills and briefs, with a project's overrides laid over the bundled templates."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
lazy import traceback

import jinja2
from jinja2.bccache import Bucket
from jinja2.sandbox import ImmutableSandboxedEnvironment

from skillgen import __version__, rules
from skillgen.config import Config
from skillgen.errors import SkillgenError
from skillgen.files import resource
from skillgen.hosts import NAMES
from skillgen.launcher.cache import private_folder
from skillgen.overrides import BUNDLED, SUFFIX, check_names, extended_source, find_overrides
from skillgen.project import shown


class Templates:
    def __init__(self, config: Config, helper: str, **shared: object) -> None:
        self.environment = ImmutableSandboxedEnvironment(
            loader=jinja2.FunctionLoader(self._load),
            bytecode_cache=_compiled_templates(),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self.environment.filters.update(fenced=_fenced, quoted=_as_json)
        # A template gets plain values only: a Path would give it the whole file system.
        self._settings = {key: value for key, value in vars(config).items() if key != "home"}
        constants = {key: value for key, value in vars(rules).items() if key.isupper()}
        self.environment.globals.update(constants, config=self._settings, helper=helper, **shared)
        self.environment.globals.update({name: name == config.host for name in NAMES})
        self.overrides = find_overrides(config)

    def render(self, name: str, /, **values: object) -> str:
        """`name` is a skill, a role, or a path under templates/."""
        file = name if name.endswith(".j2") else name + SUFFIX
        if file not in self.overrides:
            return self.environment.get_template(BUNDLED.get(file, file)).render(values)
        with self._blaming(file):
            return self.environment.get_template(file).render(values)

    def check(self, file: str) -> None:
        """Refuse an override that does not compile, or that uses a name which its template lacks."""
        with self._blaming(file):
            self.environment.get_template(file)
            check_names(self.overrides[file], self.environment, self._settings)

    @contextmanager
    def _blaming(self, override: str) -> Iterator[None]:
        try:
            yield
        except SkillgenError:
            raise
        except Exception as error:  # A user's template can raise anything.
            where = f"{shown(self.overrides[override])}:{_line_of(error, override)}"
            raise SkillgenError(f"{where}: {error}; correct the override") from None

    def _load(self, name: str) -> tuple[str, str, None] | None:
        """A template's source, and its name for tracebacks."""
        if name in self.overrides:
            return extended_source(self.overrides[name], self.environment), name, None
        if ".." in name:
            return None
        try:
            return resource(f"templates/{name}"), name, None
        except OSError:
            raise SkillgenError(f"an override names the template {name}, which does not exist; remove that") from None


class _OptionalCache(jinja2.FileSystemBytecodeCache):
    """Jinja checks each entry against its source. One that is damaged, or cannot be written, only costs time."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # Entries are pickles, which fail in many ways.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled_templates() -> jinja2.BytecodeCache | None:
    folder = private_folder(f"templates/{__version__}")
    return _OptionalCache(folder) if folder else None


def _line_of(error: Exception, template: str) -> int:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return error.lineno
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == template]
    return (frames[-1].lineno or 1) if frames else 1


def _as_json(value: object) -> str:
    """JSON is also YAML that keeps any text as text."""
    return json.dumps(value, ensure_ascii=False)


def _fenced(text: str) -> str:
    """Text in a code fence that nothing inside it can close."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text.rstrip()}\n{fence}"
