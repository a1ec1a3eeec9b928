"""No secret reaches the branch, from a file or from an agent's words."""

import pytest
from crew import ANYTHING, Crew, graph_plan, independent
from scratch import RECORD

from skillgen.engine.secrets import is_secret_file, masked


@pytest.mark.parametrize("choice", ["without", "commit"])
def test_a_new_file_that_is_named_like_a_secret_is_a_question(repo, choice):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: app/", "verify: `grep -q ok app/main`"]))
    first = crew.writes({"app/main": "bad", "app/.env": "private"})
    crew.workers["T1"] = crew.in_turn(first, crew.writes({"app/main": "ok"}))
    question = crew.go()
    assert "app/.env" in question["question"]["text"] and not repo.stores("private")
    crew.answer(question, choice, "secret")
    crew.finish()
    assert repo.stores("private") == (choice == "commit") and repo.read("app/.env") == "private"


def test_a_secrets_name_that_the_plan_gives_is_committed_unasked(repo):
    crew = Crew(repo, graph_plan(independent(1), T1=["files: tests/server.key, .env.example"]))
    crew.workers["T1"] = crew.writes({"tests/server.key": "", ".env.example": ""})
    crew.finish()
    assert not repo.dirt()


def test_a_blocked_tasks_secret_stays_out_of_the_stash(repo):
    crew = Crew(repo, ANYTHING, "caps: {attempts: 1}")
    crew.workers["1.1"] = crew.writes({"app.py": "", "id_ed25519": "private"}, "blocked")
    crew.finish(ending="halted")
    assert repo.dirt() == ["?? id_ed25519"] and not repo.stores("private")


def test_the_record_holds_no_output_no_summary_and_no_machine_path(repo):
    crew = Crew(repo, independent(1), "checks: ['cat secret; ! grep -qs bad t1.txt']", {"secret": "hunter2"})
    words = ("--ran", "login hunter2", "0", "--departure", "hunter2", "--finding", "P2: see https://me:hunter2@db.test")
    crew.workers["T1"] = crew.in_turn(crew.writes({"t1.txt": "ok bad"}), crew.writes({"t1.txt": "ok"}, "done", *words))
    crew.finish()
    assert "hunter2" in crew.briefs("T1")[1] and "https://me:[masked]@db.test" in repo.read(RECORD)
    for private in ("hunter2", "says done", str(repo.path)):
        assert private not in repo.read(RECORD) + repo.git("log")


def test_a_follow_up_task_is_masked(repo):
    crew = Crew(repo, independent(4))
    crew.judges["verifier"] = crew.in_turn(
        crew.says("fail", "--finding", "P1: PASSWORD=hunter2 leaks"), crew.says("pass")
    )
    crew.finish()
    assert "F1" in crew.ticked() and not repo.stores("hunter2")


def test_a_line_that_the_user_scrubs_is_never_written_again(repo):
    crew = Crew(repo, independent(2))
    crew.workers["T1"] = crew.writes({"t1.txt": "ok"}, "done", "--finding", "P3: ask Alice")
    crew.do(crew.next())
    action = crew.next()
    repo.sh(f"sed -i /Alice/d {RECORD} && git commit -qa --amend --no-edit")
    crew.do(action)
    crew.finish()
    assert "Alice" not in repo.git("log", "--patch")


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + "Xy9" * 12,
        "sk-ant-api03-" + "Xy9" * 12,
        "AKIA" + "XY9Z" * 4,
        "Authorization: Bearer abcXy9abcdef1234",
        "redis://:Xy9@cache:6379",
        "postgres://app:p@ssXy9@db/app",
        "postgres://app:ab/Xy9@db/app",
        "https://Xy9abcdef0123456789abcd@git.test/repo",
        '{"api_key": "Xy9abc"}',
        "SECRET_KEY = 'Xy9 abc def'",
        "aws_secret_access_key = wJalr/Xy9+abcdEFGH",
        "mysql --password Xy9abc",
        "curl -u admin:Xy9abc https://db.test",
        "eyJhbGciOiJIUzI1.eyJzdWIiOiIXy9.abc",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nXy9\n-----END OPENSSH PRIVATE KEY-----",
    ],
)
def test_tokens_keys_and_passwords_are_masked(text):
    result = masked(f"before {text} after")
    assert "xy9" not in result.lower() and result.startswith("before ") and result.endswith(" after")


@pytest.mark.parametrize(
    "text",
    [
        "the token is parsed twice in auth/token.py:120",
        "see https://example.com:8080/a@b and ssh://git@example.com/repo",
        "commit 5b8e7eb5b8e7eb5b8e7eb5b8e7eb5b8e7eb5b8e7 broke test_password_reset_needs_a_token",
        "basic validation of --password is missing, and TOKEN=$TOKEN is fine",
    ],
)
def test_plain_words_stay(text):
    assert masked(text) == text


@pytest.mark.parametrize("unit", ["a", "aB1", "eyJ-", "://a:", "token=", "token'", "-----BEGIN ", "bearer a", "-u a"])
def test_masking_ends_on_text_that_nearly_matches_everywhere(unit):
    assert masked(unit * (100_000 // len(unit)) + " end").endswith(" end")


def test_which_names_are_those_of_secrets():
    secrets = [".env", "a/.env.local", "prod.env", "keys/ID_RSA", "tls.pem", "credentials.json", ".npmrc"]
    others = [".env.example", "id_rsa.pub", "secrets.py", "env.d.ts", "keyboard.js", "docs/secrets.md"]
    assert [name for name in secrets + others if is_secret_file(name)] == secrets
