"""A real temporary repository, and skillgen's command line run in it."""

import contextlib
import functools
import io
import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jsonschema

from skillgen import cli

ROOT = Path(__file__).parent.parent
CHANGE = "openspec/changes/demo"
PLAN = f"{CHANGE}/tasks.md"
RECORD = f"{CHANGE}/skillgen-record.jsonl"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


@functools.cache
def validator(name):
    return jsonschema.Draft202012Validator(json.loads((ROOT / f"schemas/{name}.json").read_text()))


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q")
        repo.commit({"README.md": "A project.\n"})
        return repo

    def sh(self, command, check=True):
        done = subprocess.run(command, shell=True, cwd=self.path, capture_output=True, text=True)
        assert not (check and done.returncode), f"{command}\n{done.stdout}{done.stderr}"
        return Result(done.returncode, done.stdout, done.stderr)

    def git(self, *arguments):
        return self.sh(shlex.join(["git", "-c", "core.quotePath=false", *arguments])).out.rstrip("\n")

    def write(self, files):
        """A content of None deletes the file."""
        for name, content in files.items():
            if content is None:
                (self.path / name).unlink(missing_ok=True)
                continue
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new)})

    def has(self, name):
        return (self.path / name).exists()

    def commit(self, files=None, message="setup"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.path / ".git/hooks" / name).chmod(0o755)

    def dirt(self):
        return self.git("status", "--porcelain", "-uall").splitlines()

    def subjects(self):
        return [line for line in self.git("log", "--reverse", "--format=%s").splitlines() if line != "setup"]

    def committed(self, revision="HEAD"):
        return set(self.git("show", "--name-only", "--no-renames", "--format=", revision).splitlines())

    def stores(self, text):
        """Whether any object of the repository holds it, on a branch or not."""
        return not self.sh(f"git cat-file --batch-all-objects --batch | grep -aq '{text}'", check=False).code

    def run(self, *arguments, stdin=b""):
        """In this process, which is several times faster than starting one."""
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.path),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.object(sys, "argv", ["skillgen", *arguments]),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        ):
            try:
                cli.run()
            except SystemExit as exit:
                code = exit.code or 0
        return Result(code, out.getvalue(), err.getvalue())

    def ok(self, *arguments):
        result = self.run(*arguments)
        assert result.code == 0, result.text
        return result.out

    def refused(self, *arguments, code=1):
        result = self.run(*arguments)
        assert result.code == code, result.text
        assert result.text.splitlines()[-1].startswith("status: ")
        return result.text

    def json(self, command, *arguments, stdin=b""):
        """Whatever a test reads as JSON is also held to its schema."""
        result = self.run(command, *arguments, "--json", stdin=stdin)
        assert not result.err
        data = json.loads(result.out)
        validator(command if (ROOT / f"schemas/{command}.json").exists() else "reply").validate(data)
        if "error" in data:
            validator("error").validate(data)
            assert result.code
        return data
