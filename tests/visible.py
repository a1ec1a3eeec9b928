"""What a user has in their checkout, and can see of a run."""


def with_users_work(repo):
    repo.write({"staged.txt": "1", "README.md": "edited\r\n", "idea.txt": "untracked"})
    repo.git("add", "staged.txt")
    repo.write({"staged.txt": "2"})


def outcome(repo):
    """All that a user can see of a run, apart from times and hashes."""
    files = [path for path in repo.path.rglob("*") if path.is_file() and not {".git", ".skillgen"} & set(path.parts)]
    return {
        "files": {str(path.relative_to(repo.path)): path.read_bytes() for path in files if path.suffix != ".jsonl"},
        "subjects": repo.subjects(),
        "dirt": repo.dirt(),
        "staged": repo.git("diff", "--cached"),
        "stashes": repo.git("stash", "list", "--format=%s", "--patch"),
        "locks": [path.name for path in (repo.path / ".git").rglob("*.lock") if "skillgen" not in path.parts],
    }


def assert_alike(outcomes):
    """The last is that of the undisturbed command."""
    for number, each in enumerate(outcomes):
        for key, expected in outcomes[-1].items():
            assert each[key] == expected, f"in state {number}, {key} is {each[key]}, not {expected}"
