"""A project's OpenSpec settings, as they bear on one change: context, rules, guidance and the schema.

The vendored helper has no YAML library, so OpenSpec is asked. Its answers are kept, by the content of the files that
they rest on. A project that has set nothing costs no call.
"""

import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
lazy import shutil
lazy import tempfile

from skillgen.errors import SkillgenError
from skillgen.files import cache_folder, digest, write_atomic
from skillgen.project import read_text
from skillgen.rules import INSTALL_OPENSPEC, PLAN, RECORD
lazy from skillgen.openspec import cli as openspec

METADATA = ".openspec.yaml"
STANDARD = "spec-driven"
_STANDARD_LINE = re.compile(rf"^schema:\s*[\"']?{STANDARD}[\"']?[ \t]*(?:#.*)?$", re.M)
_OPEN_BOX = re.compile(r"\s*+(?:[-*+]|\d{1,9}[.)])\s*+\[(?:\s*+[^\]\sxX]?\s*+\](?![(\[])|\s++\])")


def config_file(root: Path) -> Path:
    """OpenSpec reads config.yml only where there is no config.yaml."""
    usual = root / "openspec/config.yaml"
    other = usual.with_suffix(".yml")
    return other if other.exists() and not usual.exists() else usual


def _uncommented(path: Path) -> str:
    lines = read_text(path).splitlines() if path.is_file() else []
    return "\n".join(line for line in lines if line.strip() and not line.lstrip().startswith("#"))


def _user_schemas() -> Path:
    data = os.environ.get("XDG_DATA_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local/share"
    return Path(data) / "openspec/schemas"


@dataclass(frozen=True)
class Artifact:
    id: str
    path: str  # In the change's folder. It may be a glob.


@dataclass(frozen=True)
class Settings:
    root: Path
    folder: Path  # The change's.

    @cached_property
    def custom(self) -> bool:
        """Whether the change follows a schema other than the one that OpenSpec ships."""
        if any((schemas / STANDARD / "schema.yaml").exists() for schemas in self._schema_folders):
            return True
        for text in (self._metadata, self._config):
            if _STANDARD_LINE.search(text):
                return False
            if re.search(r"(?m)^\W*schema\W*:", text):
                return True
        return False

    @property
    def skips_specs(self) -> bool:
        return bool(re.search(r"(?im)^skip_specs:\s*true", self._metadata))

    @property
    def context(self) -> str:
        if not self._set("context", "guidance", "rules"):
            return ""
        if not openspec.installed():  # An agent can read the YAML.
            return f"From {config_file(self.root).relative_to(self.root).as_posix()}:\n{self._config}"
        return str(self._apply.get("context", "")).strip()

    @property
    def guidance(self) -> list[str]:
        """For whoever applies the change."""
        if not self._set("guidance") or not openspec.installed():
            return []
        return list(self._apply.get("operationGuidance", ()))

    def rules(self, artifact: str) -> list[str]:
        if not self._set("rules") or not openspec.installed():
            return []
        return list(self._ask("instructions", artifact).get("rules", ()))

    def tracked(self) -> list[str]:
        """The files in the change's folder whose boxes OpenSpec counts. It refuses a schema that we cannot follow."""
        if not self.custom:
            return [PLAN]
        if not openspec.installed():
            raise SkillgenError(
                f"{self.folder.name} follows a custom OpenSpec schema, which only the OpenSpec CLI can read; "
                f"install it: {INSTALL_OPENSPEC}"
            )
        tracked = [task["description"] for task in self._apply["tasks"]]
        if PLAN in tracked:
            return tracked
        if not tracked and any(each["outputPath"] == PLAN for each in self._ask("status")["artifacts"]):
            return [PLAN]
        raise SkillgenError(
            f"the OpenSpec schema {self._apply['schemaName']} does not track {PLAN}, where skillgen keeps a change's "
            f"plan. Set `apply.tracks: {PLAN}` in that schema, or use OpenSpec's own skills for this change"
        )

    def open_elsewhere(self) -> list[str]:
        """The tracked files, other than the plan, in which OpenSpec counts an open box."""
        found = []
        for name in self.tracked():
            if name != PLAN and any(map(_OPEN_BOX.match, read_text(self.folder / name).split("\n"))):
                found.append((self.folder / name).relative_to(self.root).as_posix())
        return found

    def unwritten(self) -> list[Artifact]:
        """What a custom schema wants before apply, and the folder lacks, in the order of writing. Not the plan."""
        wanted = self._apply.get("missingPrerequisites", ())
        artifacts = self._ask("status")["artifacts"]
        return [Artifact(each["id"], each["outputPath"]) for each in artifacts if each["id"] in wanted]

    def plan_artifact(self) -> str:
        """The schema's name for the plan."""
        if self.custom:
            for artifact, paths in self._apply["contextFiles"].items():
                if any(Path(path).parts[-2:] == (self.folder.name, PLAN) for path in paths):
                    return str(artifact)
        return "tasks"

    @cached_property
    def _config(self) -> str:
        return _uncommented(config_file(self.root))

    @cached_property
    def _metadata(self) -> str:
        return _uncommented(self.folder / METADATA)

    def _set(self, *keys: str) -> bool:
        return any(key in self._config for key in keys)

    @property
    def _schema_folders(self) -> tuple[Path, Path]:
        return self.root / "openspec/schemas", _user_schemas()

    @cached_property
    def _apply(self) -> dict[str, Any]:
        return self._ask("instructions", "apply")

    @cached_property
    def _names(self) -> list[str]:
        """The files of the stand-in. Only a custom schema's answers depend on them."""
        names = {PLAN}
        if self.custom:
            names |= {path.relative_to(self.folder).as_posix() for path in self.folder.rglob("*") if path.is_file()}
        return sorted(names - {METADATA, RECORD})

    def _ask(self, *arguments: str) -> dict[str, Any]:
        sources = [config_file(self.root), self.folder / METADATA]
        for schemas in self._schema_folders:
            sources += sorted(schemas.glob("*/schema.yaml"))
        contents = [read_text(path) for path in sources if path.is_file()]
        kept = cache_folder() / "openspec" / f"{digest(self.folder.name, arguments, self._names, contents)}.json"
        if kept.is_file():
            return dict(json.loads(kept.read_bytes()))
        with tempfile.TemporaryDirectory() as scratch:
            self._stand_in(Path(scratch))
            answer = openspec.call(Path(scratch), *arguments, "--change", self.folder.name)
        errors = " ".join(openspec.complaints(answer)).replace(scratch, str(self.root))
        if errors:
            fix = f"Put that right in its {METADATA}, its schema or {config_file(self.root).name}"
            raise SkillgenError(f"OpenSpec cannot read the settings of {self.folder.name}: {errors}\n{fix}")
        write_atomic(kept, json.dumps(answer))
        return answer

    def _stand_in(self, root: Path) -> None:
        """A project with these settings, in whose change each file holds one box, named after that file.

        OpenSpec lists the boxes that it counts, but not their files. Here each box gives its file away.
        """
        folder = root / "openspec/changes" / self.folder.name
        for name in self._names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"- [ ] {name}\n", encoding="utf-8")
        for source, target in ((config_file(self.root), root / "openspec"), (self.folder / METADATA, folder)):
            if source.is_file():
                shutil.copy(source, target)
        if (self.root / "openspec/schemas").is_dir():
            shutil.copytree(self.root / "openspec/schemas", root / "openspec/schemas")
