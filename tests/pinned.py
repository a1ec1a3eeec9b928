"""Whole checkouts as a release left them, each kept as one JSON file: its files and refs, its index and its objects."""

import hashlib
import json
import subprocess
import zlib
from pathlib import Path

from crew import Crew
from scratch import Repo

STORED = Path(__file__).with_name("stored")


def unpack(version, name, folder):
    """It gives a crew for that checkout."""
    sample = json.loads((STORED / version / "checkouts" / f"{name}.json").read_bytes())
    repo = Repo(folder / name)
    repo.path.mkdir()
    repo.git("init", "-q")
    repo.write({path: "".join(lines).replace("/project", str(repo.path)) for path, lines in sample["files"].items()})
    _write_objects(repo, ".git/objects", sample["objects"])
    if "store" in sample:
        _write_objects(repo, sample["store"]["folder"], sample["store"]["objects"])
    index = "\n".join(sample["index"]).encode()
    subprocess.run(["git", "update-index", "--index-info"], input=index, cwd=repo.path, check=True)
    return Crew(repo)


def _write_objects(repo, folder, objects):
    """Each is kept as `git cat-file -p` prints it."""
    for id, (kind, text) in objects.items():
        body = b"".join(map(_tree_entry, text.splitlines())) if kind == "tree" else text.encode()
        content = f"{kind} {len(body)}\0".encode() + body
        assert hashlib.sha1(content).hexdigest() == id
        repo.write({f"{folder}/{id[:2]}/{id[2:]}": zlib.compress(content)})


def _tree_entry(row):
    details, name = row.split("\t")
    mode, _, id = details.split()
    return f"{mode.lstrip('0')} {name}\0".encode() + bytes.fromhex(id)
