"""The shortcuts in reading aws-auth give what the YAML parser gives for the whole text."""

from random import Random

from denyline_core.cluster import aws_auth, plain_rows, row_by_row, section_yaml
from denyline_core.cluster.sections import Sections, length_of, pieces_of

KEYS = ["rolearn", "userarn", "username", '"rolearn"', '"username"']
VALUES = [
    *("arn:aws:iam::111122223333:role/ci", "system:node:{{EC2PrivateDNSName}}", "deployers", "a-b", "a:b", "falsely"),
    *('"quoted"', '""', '"true"', '"a # b"', '"{{SessionName}}"', '"a - b"'),
]
ODD_VALUES = [
    *("y", "N", "On", "OFF", "yes", "TRUE", "tRue", "a}", "a{", "a-"),
    *("no", "False", "null", "NULL", "~", "12", "1e5", "0x1F", "", "a:", "a: b", "a # b", "{{SessionName}}", "[a, b]"),
    *("&one a", "*one", "|+\n    text\n", ">", '"open', 'shut"', "'single'", '"a\\"b"', "[", "]", "!!str 5", "é"),
]
SLIPS = [
    *(
        "\n",
        "\n\n",
        " ",
        "\t",
        "\r",
        "\r\n",
        "\x85",
        "\u2028",
        "\ufeff",
        "\x00",
        "#",
        "\n# note\n",
        "\n---\n",
        "\n...\n",
    ),
    *(
        "-",
        "- ",
        "\n- ",
        "\n-\n",
        "\n- text\n",
        "\n- - a\n",
        ":",
        ",",
        "? ",
        "%",
        '"',
        "'",
        "{",
        "}",
        "\n  <<: {a: b}\n",
    ),
]


def some_value(random):
    return random.choice(ODD_VALUES if random.random() < 0.08 else VALUES)


def some_row(random):
    fields = [f"{random.choice(KEYS)}: {some_value(random)}" for _ in range(random.randint(1, 2))]
    for _ in range(random.choice([0, 1, 1, 2])):
        indent = random.choice(["  ", "    "])
        listed = "".join(f"\n{indent}- {some_value(random)}" for _ in range(random.randint(0, 2)))
        fields.append(random.choice([f"groups:{listed}", f'"groups":{listed}', f"groups: {some_value(random)}"]))
    random.shuffle(fields)
    return "- " + "\n  ".join(fields) + "\n"


def some_text(random):
    text = random.choice(["", "", "# rows\n\n"]) + "".join(some_row(random) for _ in range(random.randint(0, 3)))
    for _ in range(random.choice([0, 0, 1, 2])):
        position = random.randint(0, len(text))
        text = text[:position] + random.choice(SLIPS) + text[position + random.randint(0, 1) :]
    return text.removesuffix(random.choice(["", "\n"]))


def compare(text, section):
    """Returns whether the text could be read row by row."""
    pieces = pieces_of(text)
    assert (Sections({section: pieces})[section], length_of(pieces)) == (text, len(text))
    shortcut = row_by_row.read(section, pieces)
    assert shortcut is None or shortcut == section_yaml.read(section, text), text
    return shortcut is not None


def test_a_section_that_is_read_row_by_row_reads_as_it_does_at_once():
    random = Random(1)
    shortcuts = sum(compare(some_text(random), random.choice(aws_auth.SECTIONS[:2])) for _ in range(1500))
    assert 400 < shortcuts < 1200


def test_the_rows_of_eksctl_and_of_terraform_need_no_parser():
    plain = plain_rows.PlainRow({"rolearn": "arn:a", "username": "ci:{{SessionName}}"}, ("team",))
    assert plain_rows.read("groups:\n  - team\n  rolearn: arn:a\n  username: ci:{{SessionName}}\n") == plain
    assert plain_rows.read('"groups":\n  - "team"\n  "rolearn": "arn:a"\n  "username": "ci:{{SessionName}}"') == plain


def test_versions_share_the_rows_that_they_have_in_common():
    first = aws_auth.parse({"mapRoles": "- rolearn: arn:a\n- rolearn: arn:b\n"})
    second = aws_auth.parse({"mapRoles": '[{"rolearn": "arn:b"}]'})
    assert second.rows[0] is first.rows[1]
