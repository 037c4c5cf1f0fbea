import json

import pytest

from denyline_core.cluster import aws_auth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.fixes.section_text import rewrite

IAM = "arn:aws:iam::111122223333:role/"
NEW = Row("mapRoles", "rolearn", IAM + "new", "{{SessionName}}", ("yes",))
PLAIN = f"# ours\n- rolearn: {IAM}a\n  username: a  # stays\n- rolearn: {IAM}b\n  groups: [x]\n"
AS_JSON = json.dumps([{"rolearn": IAM + "a", "username": "a"}, {"rolearn": IAM + "b", "groups": ["x"]}])
ANCHORED = f"- rolearn: {IAM}b\n  groups: &g [x]\n- rolearn: {IAM}a\n  groups: *g\n"


def rows_in(text):
    return list(aws_auth.parse({"mapRoles": text}).rows)


@pytest.mark.parametrize(
    ("text", "keeps_old_lines"),
    [
        (PLAIN, True),
        (PLAIN.rstrip(), True),
        (PLAIN.replace("\n", "\r\n"), True),
        (PLAIN.replace("\n", "\n    "), True),
        (AS_JSON, False),
        (ANCHORED, False),
        ("", False),
        ("[]\n", False),
    ],
)
def test_any_way_of_writing_a_section_ends_with_the_wanted_rows(text, keeps_old_lines):
    wanted = [*(row for row in rows_in(text) if row.arn != IAM + "b"), NEW]
    new = rewrite("mapRoles", text, wanted)
    assert (rows_in(new.text), new.keeps_old_lines) == (wanted, keeps_old_lines)


def test_comments_stay():
    assert rewrite("mapRoles", PLAIN, [*rows_in(PLAIN), NEW]).text.startswith(PLAIN)
