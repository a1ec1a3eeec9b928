import re

import pytest
from crew import Crew, graph_plan, independent
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scratch import CHANGE, PLAN

import skillgen
from skillgen.reports.markup import code, prose

CLOSES = r"(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +`? ?(\S+/\S+)?(#|GH-|issues/)\d"
HOSTILE = [
    *("@octocat", "@org/team", "Fixes #12", "closes org/repo#3", "resolves: GH-4", "fix @", "`fixes #5`", "fix `#6`"),
    *("Closes https://github.com/o/r/issues/7", "<img src=x>", "<!--", "</details>", "&#64;octocat", "&commat;me"),
    *(
        "![a](b)",
        "[a](b)",
        "[a]: b",
        "```",
        "`",
        "\\",
        "\\`<b>`",
        "*",
        "__",
        "\n\n# ",
        "\n---\n",
        "1. ",
        "> ",
        "\x1b[2J",
        " ",
    ),
]


def assert_inert(markdown, allowed):
    """Outside code there is no mention or reference, and nowhere, as in a commit message, words that close an issue."""
    blocks = MarkdownIt().parse(markdown)
    inline = [child for block in blocks for child in block.children or ()]
    assert {token.type.removesuffix("_open").removesuffix("_close") for token in (*blocks, *inline)} <= allowed
    text = "".join(token.content if token.type == "text" else " " for token in inline)
    assert not re.search(r"@\w|#\d|\bGH-\d", text)
    assert not re.search(CLOSES, markdown) and "\x1b" not in markdown


@given(st.lists(st.sampled_from(HOSTILE), max_size=6).map("".join))
def test_any_text_stays_text(text):
    assert_inert(f"{prose(text)} {code('x' + text)}", {"paragraph", "inline", "text", "code_inline"})


@pytest.mark.parametrize("text", ["a_b * 2 < [c] & _d_ \\ $e$ | ~f~", "1. Ask @ann about #2", "- 添加 <T>", "+ x"])
def test_text_is_shown_as_it_was_typed(text):
    [paragraph] = [token for token in MarkdownIt().parse(prose(text)) if token.children]
    assert "".join(each.content for each in paragraph.children).replace("\N{WORD JOINER}", "") == text


def test_a_bare_link_cannot_swallow_the_start_of_a_code_span():
    assert prose("See http://a.example/`<img>`") == "See http://a.example/ `<img>`"


def test_a_hostile_change_mentions_nobody_closes_nothing_and_opens_no_html(repo, documents):
    titles = [text for text in HOSTILE if "\n" not in text and text != "<!--"]
    plan = "".join(f"- [ ] T{number}: Do {title}\n" for number, title in enumerate(titles, 1))
    repo.commit({**documents, PLAN: plan, f"{CHANGE}/proposal.md": "## Why\n" + "\n\n".join(HOSTILE[:17])})
    repo.edit(f"{CHANGE}/specs/basket/spec.md", "Sharing", "<b>@octocat</b> fixes #1")
    markdown = repo.ok("summary", "demo")
    assert_inert(
        markdown,
        {"paragraph", "inline", "text", "code_inline", "heading", "bullet_list", "list_item", "strong", "fence"},
    )
    assert "octocat" in markdown and markdown.count("\n```") == 2


def test_it_gives_a_reviewer_the_evidence_and_none_of_the_private_words(repo, documents, monkeypatch):
    plan = graph_plan(
        {"T1": [], "T2": ["T1"], "T3": ["T1"], "T4": []},
        T1=["files: t1.txt", "verify: `grep -q ok t1.txt`", "covers: Sharing"],
        T2=["files: t2.txt", "verify: `true`"],
    )
    crew = Crew(repo, plan, "checks: [test -f README.md]\n", documents)
    crew.workers["T4"] = crew.says("needs-user")
    crew.judges["verifier"] = crew.says("pass", "--finding", "P2: it is slow")
    repo.ok("note", "demo", "Private words")
    crew.answer(crew.go(), "defer")
    crew.finish()
    markdown = repo.ok("summary", "demo")
    for line in (
        "The change `demo` has 3 of 4 tasks done.",
        "Families shop together",
        "- **Sharing** (added, in `basket`)\n  - [x] T1 Write part T1 (passed `grep -q ok t1.txt`",
        "## Other tasks\n\n- [x] T2 Write part T2 (reviewed)",
        "- [ ] T4 Write part T4 (left to a person)",
        "- `test -f README.md` passed with each task",
        "- Verifier: passed.",
        "- Reviewed, but no command was seen to depend on the work: T2",
        "P2: it is slow",
        "## Cost\n\nJobs: ",
        "```mermaid\nflowchart LR",
    ):
        assert line in markdown
    assert "Private" not in markdown and "says" not in markdown and "status:" not in markdown
    assert repo.json("summary", "demo")["markdown"] == markdown

    repo.edit(f"{CHANGE}/specs/basket/spec.md", "be shared", "be sold")
    monkeypatch.chdir(repo.path)
    summary = skillgen.summarize_change("demo")
    assert summary.verdicts == {"verifier": "outdated"} and "edited after the tick: T1\n" in summary.markdown


def test_a_huge_change_still_fits_a_pull_request(repo):
    repo.commit({PLAN: graph_plan(independent(1000)).replace("Write part", "写" * 150)})
    markdown = repo.ok("summary", "demo")
    assert len(markdown.encode()) < 65_536 and "0 of 1000 tasks" in markdown and re.search(r"- and \d+ more", markdown)
