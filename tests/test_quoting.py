"""What we print must mean the same in sh and in PowerShell, which is some hosts' shell on Windows."""

import json
import random
import re
import shutil
import subprocess
import sys

import pytest

from skillgen.files import quoted

ORDINARY = [
    *("add-stats", "T1", "1.10", "010", "1kb", "0x10", "--only", "--", "-a.b", "--a=b c", "a,b", "@a", "~", "#a", ""),
    *("my project/a.md", "it's", "it’s; echo no", "'", "$HOME", "`a`", "a\\b", "C:\\my dir\\", 'say "hi"', "计划", "*"),
    *("--%", "a\nb", "{a}", "(a)", "a&b|c", "it's $5", "./it's \"b\" ‘$(echo no)’"),
]  # fmt: skip


def arguments_seen(shell, texts):
    echo = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    command = " ".join(map(quoted, [*echo, *texts]))
    return json.loads(subprocess.run([shell, "-c", command], capture_output=True, check=True).stdout)


def random_texts(start):
    chance = random.Random(1)
    return [start + "".join(chance.choices("ab -.'’\"“$`\\!;,@()\n", k=5)) for _ in range(200)]


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_any_text_reaches_a_program_whole_from_a_posix_shell(shell):
    texts = [*ORDINARY, *random_texts("")]
    assert arguments_seen(shell, texts) == texts


def test_text_reaches_a_program_whole_from_powershell(pwsh):
    texts = [text for text in ORDINARY if text != "--%"] + random_texts(
        "a"
    )  # PowerShell drops --% however it is spelt.
    assert arguments_seen("pwsh", texts) == texts


def test_powershell_starts_the_vendored_helper_as_the_skills_spell_it(pwsh, repo):
    repo.ok("build", "--vendor")
    skill = repo.read(".opencode/skills/skillgen-apply/SKILL.md")
    helper = re.search(r'python3 ".*?pyz"', skill)[0]
    done = subprocess.run(
        ["pwsh", "-c", f"{helper} status"], cwd=repo.path / ".opencode", capture_output=True, text=True
    )
    assert "0 active changes" in done.stdout


def test_plain_words_are_left_plain():
    assert [quoted(text) for text in ("src/a.py", "--only", "a b", "it's")] == [
        "src/a.py",
        "--only",
        "'a b'",
        '"it\'s"',
    ]


@pytest.fixture
def pwsh(need, monkeypatch):
    need(shutil.which("pwsh"), "needs PowerShell (pwsh) on PATH")
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    monkeypatch.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
