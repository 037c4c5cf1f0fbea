from denyline_web.mcp.answers import MAX_CHARACTERS, as_answer, as_text


def test_what_is_cut_is_said():
    answer = as_answer({"gaps": ["gap"] * 50, "summary": "x" * 5000, "verdict": "cannot-tell"})
    assert answer["cut"] == [
        "data.gaps: only the first 10 of 50 are given.",
        "data.summary: clipped to 1,000 characters.",
    ]
    assert (len(answer["data"]["gaps"]), len(answer["data"]["summary"])) == (10, 1000)
    assert as_answer({"gaps": ["gap"] * 10, "summary": "x" * 1000})["cut"] == []


def test_a_command_is_whole_or_absent():
    short, long = "echo\t" + "a" * 3000, "echo " + "b" * 30_000
    answer = as_answer({"fix": [{"command": short}, {"command": long}]})
    assert answer["data"]["fix"] == [{"command": short}, {"command": None}]
    assert answer["cut"][0].startswith("data.fix.command: null where it is too long")


def test_a_large_page_fits_and_keeps_every_item_and_its_cursor():
    item = {"name": "n" * 2000, "people": [{"name": "p" * 2000, "groups": ["g" * 2000] * 20}] * 20}
    answer = as_answer({"items": [item] * 20, "next": "c" * 900})
    assert len(as_text(answer)) <= MAX_CHARACTERS
    assert (len(answer["data"]["items"]), answer["data"]["next"]) == (20, "c" * 900)


def test_invisible_characters_are_spelled_out():
    assert as_answer({"text": "a\u202eb\U000e0041\nc"})["data"]["text"] == "a\\u202eb\\U000e0041\nc"
