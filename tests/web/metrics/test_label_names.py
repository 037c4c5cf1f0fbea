import re

from hypothesis import given
from hypothesis import strategies as st

from denyline_web.metrics.label_names import label_names


def test_a_key_becomes_snake_case():
    assert label_names(["team", "costCenter", "example.com/Tier"]) == {
        "team": "label_team",
        "costCenter": "label_cost_center",
        "example.com/Tier": "label_example_com_tier",
    }


def test_a_key_that_needs_no_change_keeps_its_name():
    assert label_names(["Team", "team"]) == {"team": "label_team", "Team": "label_team_64d20921"}
    names = label_names(["Team", "team", "team_64d20921"])
    assert (names["team_64d20921"], names["Team"]) == ("label_team_64d20921", "label_team_64d20921_")


@given(st.lists(st.text("aA_.é\n", max_size=2), min_size=8, unique=True))
def test_names_are_valid_and_distinct_in_any_order(keys):
    names = label_names(keys)
    assert len(set(names.values())) == len(keys)
    assert all(re.fullmatch(r"label_[a-z0-9_]*", name) for name in names.values())
    assert label_names(reversed(keys)) == names
