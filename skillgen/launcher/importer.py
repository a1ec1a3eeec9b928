"""Importing from the vendored helper, with compiled modules kept in the user's cache folder.

The sources are in an inner zip, which compresses as one piece to three quarters of what its files would. It is opened
only for a module that is not in the cache, so the helper also works, more slowly, where it cannot write there.
"""

import marshal
import os
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import source_hash
from io import BytesIO
from types import CodeType, ModuleType
from zipimport import zipimporter
lazy from zipfile import ZipFile

from .cache import private_folder

SOURCES = "sources.zip"
LISTING = "sources.txt"


class Importer:
    def __init__(self, archive: zipimporter) -> None:
        self.get_data = archive.get_data
        self._path = os.path.abspath(archive.archive)
        self._files = set(archive.get_data(LISTING).decode().split())
        with open(self._path, "rb") as file:
            self._content = file.read()  # A pull may replace the file before a long run has imported all it needs.
        self._sources: ZipFile | None = None
        # The hash covers Python's bytecode format too.
        self._cache = private_folder(os.path.join("bytecode", source_hash(self._content).hex()))

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        file = self._file_of(name)
        if not file:
            return None
        origin = os.path.join(self._path, file)
        spec = ModuleSpec(name, self, origin=origin, is_package=file.endswith("/__init__.py"))  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        exec(self._cached(module.__name__) or self._compile(module.__name__), vars(module))

    def get_source(self, name: str) -> str:
        if not self._sources:
            self._sources = ZipFile(BytesIO(ZipFile(BytesIO(self._content)).read(SOURCES)))
        return self._sources.read(str(self._file_of(name))).decode()

    def _file_of(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if file in self._files:
                return file
        return None

    def _cached(self, name: str) -> CodeType | None:
        """An entry starts with the hash of the rest, so that one which is cut short or damaged is never run."""
        if not self._cache:
            return None
        with suppress(OSError), open(os.path.join(self._cache, name), "rb") as file:
            expected, dumped = file.read(8), file.read()
            if source_hash(dumped) == expected:
                code: CodeType = marshal.loads(dumped)
                return code
        return None

    def _compile(self, name: str) -> CodeType:
        label = f"skillgen.pyz/{self._file_of(name)}"  # Not the full path, since every clone shares the entry.
        code = compile(self.get_source(name), label, "exec", dont_inherit=True, optimize=0)
        if self._cache:
            dumped = marshal.dumps(code)
            with suppress(OSError), open(os.path.join(self._cache, name), "wb") as file:
                file.write(source_hash(dumped) + dumped)
        return code
