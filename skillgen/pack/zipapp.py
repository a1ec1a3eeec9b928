"""The vendored helper: skillgen and the pure-Python libraries that it runs on, as one repeatable zip."""

import ast
import io
import re
import zipfile
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.files import data_folder, resource

_LIBRARIES = {
    "click": "click",
    "jinja2": "jinja2",
    "markdown-it-py": "markdown_it",
    "markupsafe": "markupsafe",
    "mdurl": "mdurl",
    "pyyaml": "yaml",
}
# Without these, the zip stays under the 500 KB at which pre-commit's sample config refuses a new file.
_UNUSED = ("click/testing.py", "jinja2/ext.py", "jinja2/nativetypes.py", "markdown_it/cli/", "markdown_it/tree.py")


def make_zipapp(present: bytes | None) -> bytes:
    """The zip. A `present` one with the same skillgen is kept, so teammates' library versions cause no drift."""
    package = Path(__file__).parent.parent
    own = {"__main__.py": resource("templates/zipapp_main.py").encode()}
    own |= _files(package, "*.py", "skillgen") | _files(data_folder() / "templates", "*.j2", "templates")
    own["schemas/config.json"] = resource("schemas/config.json").encode()
    if present:
        with zipfile.ZipFile(io.BytesIO(present)) as old:
            if own == {name: old.read(name) for name in old.namelist() if name in own}:
                return present

    members = own | _licences("opsx-skillgen")
    for name, module in _LIBRARIES.items():
        spec = find_spec(module)
        if not spec or not spec.origin:
            raise SkillgenError(f"{name} is not installed; reinstall skillgen")
        members |= _files(Path(spec.origin).parent, "*.py", module) | _licences(name)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(each for each in members.items() if not each[0].startswith(_UNUSED)):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, _stripped(name, content), zipfile.ZIP_DEFLATED, compresslevel=9)
    return buffer.getvalue()


def _stripped(name: str, content: bytes) -> bytes:
    if not name.endswith(".py") or name.startswith(("skillgen/", "__main__")):
        return content
    return ast.unparse(ast.parse(content, optimize=2)).encode()


def _files(folder: Path, pattern: str, prefix: str) -> dict[str, bytes]:
    return {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path.read_bytes().replace(b"\r\n", b"\n")
        for path in folder.rglob(pattern)
    }


def _licences(name: str) -> dict[str, bytes]:
    files = [file for file in distribution(name).files or () if re.match(r"LICEN[CS]E|COPYING", file.name)]
    if not files:
        raise SkillgenError(f"the installed {name} has no licence file to vendor with it; reinstall it with pip")
    return {f"licences/{name}/{file.name}": file.read_binary() for file in files}
