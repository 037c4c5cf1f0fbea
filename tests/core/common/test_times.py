import pytest

from denyline_core.common.errors import BadInputError
from denyline_core.common.times import ALWAYS, BEGINNING, Span, parse_moment, parse_span, stamp_and_age
from tests.cast import NOON, at


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        (" 6H ", at(-360)),
        ("2026-03-10", at(-720)),
        ("20260310", at(-720)),
        ("2026-03-10 12:00", NOON),
        ("2026-03-10t12:00:00z", NOON),
        ("2026-03-10T14:00:00+02:00", NOON),
        ("2026-03-10T14:00:00 02:00", NOON),
        ("1773144000000", NOON),
        ("1901-01-01", BEGINNING),
    ],
)
def test_a_time_is_read_as_people_type_it(text, moment):
    assert parse_moment(text, NOON) == moment


@pytest.mark.parametrize("text", ["yesterday", "6", "999999w", "2026-02-30"])
def test_what_is_no_time_is_refused_with_examples(text):
    with pytest.raises(BadInputError, match="Use 6h, 7d"):
        parse_moment(text, NOON)


def test_a_span_may_be_open_but_not_backwards():
    assert parse_span(None, None, NOON) == ALWAYS
    with pytest.raises(BadInputError, match="is after until"):
        parse_span("1h", "2h", NOON)


def spans(*minutes):
    return [Span(at(start), at(end)) for start, end in minutes]


@pytest.mark.parametrize(
    ("covered", "holes"),
    [
        (spans(), spans((0, 60))),
        (spans((-5, 30), (30, 70)), spans()),
        (spans((40, 50), (10, 30), (15, 20)), spans((0, 10), (30, 40), (50, 60))),
        (spans((70, 80), (90, 95)), spans((0, 60))),
    ],
)
def test_the_holes_of_a_span_are_what_nothing_covers(covered, holes):
    assert Span(at(0), at(60)).without(covered) == holes


@pytest.mark.parametrize(("minutes", "age"), [(0.5, "30 seconds ago"), (46, "46 minutes ago"), (-5, "in 5 minutes")])
def test_a_moment_is_written_in_utc_with_its_age(minutes, age):
    assert stamp_and_age(NOON, at(minutes)) == f"2026-03-10 12:00:00 UTC ({age})"
