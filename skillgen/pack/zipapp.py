"""The vendored helper: skillgen and the pure-Python libraries that it runs on, as one repeatable zip.

It must stay under 500 KB, at which pre-commit's sample config refuses a new file. skillgen/launcher/ reads it.
"""

import ast
import io
import re
import zipfile
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.files import data_folder, digest, resource
from skillgen.launcher.importer import LISTING, SOURCES

type Files = dict[str, bytes]  # Contents by their path in a zip.

_PACKAGE = Path(__file__).parent.parent
_MODULE_BY_LIBRARY = {
    "click": "click",
    "jinja2": "jinja2",
    "markdown-it-py": "markdown_it",
    "markupsafe": "markupsafe",
    "mdurl": "mdurl",
    "pyyaml": "yaml",
}
_DATA = ("skillgen/templates/", "skillgen/examples/")
_UNUSED = ("click/testing.py", "jinja2/ext.py", "jinja2/nativetypes.py", "markdown_it/cli/")


def make_zipapp(present: bytes | None) -> bytes:
    """The zip. A `present` one with the same skillgen is kept, so teammates' library versions cause no drift."""
    package = _files(_PACKAGE, "*.py", "skillgen")  # In a wheel, the data folders are inside it too.
    sources = {name: content for name, content in package.items() if not name.startswith(_DATA)}
    members = {
        "__main__.py": resource("templates/zipapp/__main__.py").encode(),
        "skillgen.py": resource("templates/zipapp/skillgen.py").encode(),
        "schemas/config.json": resource("schemas/config.json").encode(),
        **_files(data_folder() / "templates", "*.j2", "templates"),
        **_files(_PACKAGE / "launcher", "*.py", "skillgen_launcher"),
    }
    stamp = f"skillgen-{digest(*sorted((sources | members).items()))}"  # An empty member, named after our own files.
    if present and stamp in zipfile.ZipFile(io.BytesIO(present)).namelist():
        return present

    members[stamp] = b""
    members |= _licences("opsx-skillgen")
    for library in _MODULE_BY_LIBRARY:
        sources |= _library_sources(library)
        members |= _licences(library)
    members[LISTING] = "\n".join(sorted(sources)).encode()
    members[SOURCES] = _zipped(sources, zipfile.ZIP_STORED)
    return _zipped(members, zipfile.ZIP_DEFLATED)


def _zipped(files: Files, compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)  # It has a fixed date, and gets one system and mode wherever it is built.
            entry.create_system = 3
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, compression, compresslevel=9)
    return buffer.getvalue()


def _library_sources(library: str) -> Files:
    """Its modules, without comments, docstrings and asserts."""
    module = _MODULE_BY_LIBRARY[library]
    spec = find_spec(module)
    if not spec or not spec.origin:
        raise SkillgenError(f"{library} is not installed; reinstall skillgen")
    files = _files(Path(spec.origin).parent, "*.py", module)
    used = [name for name in files if not name.startswith(_UNUSED)]
    return {name: ast.unparse(ast.parse(files[name], optimize=2)).encode() for name in used}


def _files(folder: Path, pattern: str, prefix: str) -> Files:
    files = {}
    for path in folder.rglob(pattern):
        files[f"{prefix}/{path.relative_to(folder).as_posix()}"] = path.read_bytes().replace(b"\r\n", b"\n")
    return files


def _licences(library: str) -> Files:
    installed = distribution(library).files or []
    licences = [file for file in installed if re.match(r"LICEN[CS]E|COPYING", file.name)]
    if not licences:
        raise SkillgenError(f"the installed {library} has no licence file to vendor with it; reinstall it with pip")
    return {f"licences/{library}/{file.name}": file.read_binary() for file in licences}
