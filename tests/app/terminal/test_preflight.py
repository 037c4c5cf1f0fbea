import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from denyline.terminal.preflight import show_preflight
from denyline.terminal.preflight_comment import as_comment
from denyline_core.common.times import HOUR, utc_now
from denyline_core.models.preflight import Affected, Concern, Preflight, StateAge
from tests.cast import CI, NOON, lately, working

GITHUB_COMMENT_LIMIT = 65_536
ACTIVE = [
    *("@org/team", "#1", "GH-1", "deadbeef", "a@b.example", "www.example.com", "https://example.com", ":tada:"),
    *("[a](b)", "![a](b)", "<img src=x>", "<!--", "&#64;a", "**a**", "$a$", "a|b", "1.", "-", "#", ">", "~~~", "\\"),
    *("`", "`" * 300, "\n", "\r", "\u2028", "\x1b[2J", " ", "    ", "word", "(", "."),
]


def answer(verdict="blocked", **fields):
    empty = {"locked_out": [], "changed": [], "findings": [], "cannot_tell": [], "known_since": None}
    return Preflight(**{"cluster": "shop", "verdict": verdict, "summary": "Why."} | empty | fields)


def everywhere(text, times=1):
    affected = [Affected(name=text, summary=text, lost=[text], gained=[text])] * times
    concerns = [Concern(summary=text, command=text)] * times
    return answer(
        cluster=text,
        summary=text,
        locked_out=affected,
        changed=affected,
        findings=concerns,
        cannot_tell=concerns,
        judged=[text] * times,
        state=[StateAge(part=text, as_of=None, needed=True, error=text)] * times,
    )


def test_the_terminal_gives_the_verdict_then_permissions_then_what_it_rests_on(capsys):
    hours_ago = utc_now() - 3 * HOUR
    result = answer(
        locked_out=[Affected(name="nodes", summary="Gone.", last_used=NOON, instances=2, lost=["view"])],
        changed=[Affected(name="dev", summary="More.", gained=["all"], gains_admin=True)],
        cannot_tell=[Concern(summary="Unseen.", command="denyline check")],
        judged=["aws_iam_role.nodes (delete)"],
        state=[
            StateAge(part="RBAC", as_of=None, needed=True),
            StateAge(part="IAM", as_of=hours_ago, needed=False, error="AccessDenied"),
        ],
    )
    show_preflight(result)
    assert [line for line in capsys.readouterr().out.splitlines() if line] == [
        "BLOCKED: Why.",
        "Locked out",
        "  - nodes (last used 2026-03-10 12:00:00 UTC, 2 instances). Gone.",
        "      Loses view",
        "Where we cannot tell",
        "  - Unseen.",
        "      denyline check",
        "Changed",
        "  - NEW ADMIN: dev (no use in view). More.",
        "      Gains all",
        "What was judged, wholly or in part",
        "  - aws_iam_role.nodes (delete)",
        "What is known of shop",
        "  - RBAC: not wholly in view. This answer depends on it.",
        f"  - IAM: as of {hours_ago:%Y-%m-%d %H:%M:%S} UTC (3 hours ago). Reading it fails: AccessDenied",
    ]


@given(st.lists(st.sampled_from(ACTIVE), min_size=1, max_size=6).map("".join).filter(str.strip))
@example(" ".join(ACTIVE))
@example("1. @a")
@example("a\n\n# @b")
def test_names_stay_text_in_a_comment(text):
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(as_comment(everywhere(text), NOON))
    kinds = {re.sub("_(open|close)$", "", block.type) for block in blocks}
    assert kinds == {"heading", "paragraph", "bullet_list", "list_item", "inline", "code_block"}
    assert sum(block.type == "heading_open" for block in blocks) == 7
    spans = [span for block in blocks for span in block.children or ()]
    assert {span.type for span in spans} <= {"text", "code_inline"}
    # GitHub looks for mentions, references, links and emoji in all that is not code.
    outside_code = " ".join(span.content for span in spans if span.type == "text")
    assert not re.search(r"[@#/$<&]|www\.\w|GH-\d|deadbeef|:\w+:", outside_code)


@pytest.mark.parametrize("text", ["role/a", "😀" * 5_000, "` " * 5_000, "`" * 5_000], ids=range(4))
def test_a_comment_fits_and_every_section_says_what_was_cut(text):
    comment = as_comment(everywhere(text, times=1_001 if text == "role/a" else 20), NOON)
    assert len(comment.encode()) < GITHUB_COMMENT_LIMIT
    assert len(re.findall(r"Cut to fit: [1-9]\d* of (?:20|1,001) ", comment)) == 6


def test_a_comment_drops_permissions_before_it_drops_a_principal():
    principals = [Affected(name=f"role/{number}", summary="Gone.", lost=["x" * 100] * 20) for number in range(30)]
    comment = as_comment(answer(locked_out=principals), NOON)
    assert "`role/29`" in comment
    assert "30 of 30 are shown, without details" in comment


def test_markdown_exits_as_the_terminal_does(denyline, log):
    working(log, CI, when=lately)
    log.save(denyline.folder / "logs")
    denyline.run("import", "logs")
    markdown = ("preflight", "--format", "markdown")
    plan = (*markdown, "--terraform-plan", "-")
    assert denyline.run(*plan, stdin='{"resource_changes": []}').stdout.startswith("## ✅ PASS")
    assert denyline.run(*plan, stdin='{"errored": true}', status=1).stdout.startswith("## ⚠️ CANNOT TELL")
    assert "lock out `role/ci`" in denyline.run(*markdown, "--auth-mode", "API", status=1).stdout
    assert "not a Terraform plan" in denyline.run(*plan, "--auth-mode", "API", stdin="null", status=2).stderr
    assert "either --json or" in denyline.run(*markdown, "--json", status=2).stderr


def test_an_empty_store_does_not_advise_pulling_a_cluster_named_default(denyline):
    advice = denyline.run("preflight", "--auth-mode", "API", status=1).stdout
    assert set(re.findall(r"denyline check --cluster (\S+)", advice)) == {'"${CLUSTER:?}"'}
