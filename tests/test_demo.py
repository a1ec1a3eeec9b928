"""`skillgen demo`. The README's tour runs it too, and tests/test_installing.py does from a wheel and a git URL."""

import os
from pathlib import Path

from scratch import Repo


def test_it_needs_no_identity_and_one_real_check_fails_before_its_retry(repo, tmp_path):
    repo.hook("pre-commit", "exit 1")
    settings = f"[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[core]\nhooksPath = {repo.path}/.git/hooks\n"
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(settings)
    printed = repo.sh(f"TMPDIR={tmp_path} skillgen demo").out
    [folder] = tmp_path.glob("skillgen-demo-*")
    demo = Repo(folder)
    assert "SCRIPT, not a model" in printed and "`python3 -m unittest tests.test_ranking` exited with 1" in printed
    assert demo.sh("echo b a c d | python3 -m wordcount").out == "words: 4\ntop: a (1), b (1), c (1)\nminutes: 1\n"
    status = demo.json("status", "add-stats")
    assert [(task["state"], task["attempts"]) for task in status["tasks"]] == [("done", n) for n in (1, 1, 2, 1)]
    transcripts = [demo.read(log["path"]) for log in status["logs"] if log["role"] == "worker" and "T3" in log["tasks"]]
    assert ["test_ranking.py" in text for text in transcripts] == [True, False]
    assert not demo.dirt() and not repo.dirt()


def test_a_folder_with_anything_in_it_is_left_alone(repo):
    assert "is not empty" in repo.refused("demo", ".")
    assert not repo.dirt()
