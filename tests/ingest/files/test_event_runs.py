import json
import random

import polars as pl
import pytest

from denyline_ingest.files import event_runs, json_documents
from denyline_ingest.files.chunks import OpenedFile
from denyline_ingest.parsers.common.records import frame_of
from tests.harness import explain
from tests.ingest.exports import essence

EVENTS = [
    {
        "logStreamName": "authenticator-1",
        "timestamp": 1_772_323_200_000 + number,
        "message": f'{{"events": [{{"n": {number}}}, {{"timestamp": "\u00e9\\n"}}]}}\n',
        "ingestionTime": 1_772_323_200_900,
        "eventId": f"{number:056}",
    }
    for number in range(12)
]
WITHOUT_IDS = [{"timestamp": event["timestamp"], "message": event["message"]} for event in EVENTS]
ORDINARY = {
    "pretty": json.dumps({"events": EVENTS, "searchedLogStreams": []}, indent=4),
    "compact": json.dumps({"events": EVENTS}, separators=(",", ":"), ensure_ascii=False),
    "pages": json.dumps({"events": EVENTS[:6], "nextToken": "a"}) + json.dumps({"events": EVENTS[6:]}),
    "sorted, from Windows": json.dumps({"events": EVENTS}, indent=2, sort_keys=True).replace("\n", "\r\n"),
    "a bare list": json.dumps(EVENTS),
    "get-log-events": json.dumps({"events": WITHOUT_IDS}),
    "in an envelope": json.dumps({"logGroup": "/aws/eks/shop/cluster", "logStream": "s", "logEvents": WITHOUT_IDS}),
    "a long stream name": json.dumps({"events": [event | {"logStreamName": "s" * 600} for event in EVENTS]}),
}
ODD_FIELDS = [
    {"message": ""},
    {"message": {"a": 1}},
    {"message": "half a pair \ud83d"},
    {"timestamp": 1_772_323_200},
    {"timestamp": "2026-03-01T00:00:00Z"},
    {"timestamp": 10**30},
    {"eventId": 7},
    {"eventId": ""},
    {"logStreamName": ""},
    {"logStreamName": None},
    {"level": "info"},
]
ODD = [
    *(json.dumps({"events": [*EVENTS[:6], EVENTS[6] | fields, *EVENTS[7:]]}) for fields in ODD_FIELDS),
    json.dumps({"other": EVENTS}),
    json.dumps({"events": [EVENTS]}),
    json.dumps({"messageType": "CONTROL_MESSAGE", "logEvents": EVENTS}),
    '{"events": [{}, "a string that ends in the next item ' + json.dumps(EVENTS)[1:].replace('"', "", 10) + "}",
    '{"events": [{}, "}, ' + json.dumps(EVENTS)[1:] + "}",
    '{"events": {"a": {}, ' + json.dumps(EVENTS)[1:-1] + "}}",
]


@pytest.fixture(autouse=True)
def _short_runs(monkeypatch):
    monkeypatch.setattr(event_runs, "MIN_RUN", 1)


def read(text, part_length):
    """The lines with their clusters, and the notices. Then how many of the lines were decoded in bulk."""
    parts = (text[start : start + part_length] for start in range(0, len(text), part_length))
    rows, notices, in_bulk = [], [], 0
    for chunk in json_documents.read(OpenedFile(text, parts, notices.append)):
        lines = pl.concat([*chunk.contents.frames, frame_of(chunk.contents.lines)])
        rows += [(chunk.cluster, *row) for row in lines.rows()]
        notices += chunk.contents.notices
        in_bulk += lines.height - len(chunk.contents.lines)
    return (rows, notices), in_bulk


def read_value_by_value(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(event_runs, "find", lambda _: ())
        return read(text, len(text))[0]


@pytest.mark.parametrize("form", ORDINARY)
def test_ordinary_events_are_decoded_in_bulk(form):
    result, in_bulk = read(ORDINARY[form], 100_000)
    assert result == read_value_by_value(ORDINARY[form])
    assert len(result[0]) == len(EVENTS)
    assert in_bulk >= len(EVENTS) - 1


@pytest.mark.parametrize("number", range(len(ODD)))
def test_odd_events_and_events_in_odd_places_read_as_they_do_value_by_value(number):
    assert read(ODD[number], 100_000)[0] == read_value_by_value(ODD[number])


@pytest.mark.parametrize("form", ORDINARY)
def test_a_damaged_file_reads_as_it_does_value_by_value(form):
    chance, whole = random.Random(form), ORDINARY[form]
    for _ in range(15):
        place = chance.randrange(1, len(whole))
        rest = chance.choice(["", whole[place:], whole[place + chance.randrange(1, 300) :]])
        text = whole[:place] + chance.choice(["", *'"{}[],\\\n\0']) + rest
        assert read(text, chance.randrange(500, 5000))[0] == read_value_by_value(text), text


def test_events_decoded_in_bulk_are_stored_once_by_their_ids(log, events):
    events = [{key: value for key, value in event.items() if key != "at"} for event in events]
    overlapping = json.dumps({"events": events}, indent=4) + json.dumps({"events": events[2:]}, indent=4)
    assert essence(explain(overlapping)) == essence(explain(log))
