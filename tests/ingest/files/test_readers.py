import gzip
import json

import pytest

from denyline.demo.scribe import Scribe
from denyline_core.common.errors import TooLargeError
from denyline_ingest.files import printed_events
from denyline_ingest.files.chunks import OpenedFile
from tests.harness import explain
from tests.ingest.exports import FORMS, essence, powershell_list


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answer_as_the_plain_logs(plain_report, events, form):
    assert essence(explain(FORMS[form](events))) == essence(plain_report)


@pytest.mark.parametrize(
    "save",
    [
        lambda es: json.dumps({"events": es, "NextToken": "more"}),
        lambda es: FORMS["filter-log-events as text"](es) + "NEXTTOKEN\tmore\n",
        lambda es: FORMS["Insights CSV"]((es * 100)[:1000]),
        lambda es: FORMS["get-query-results"](es).replace(
            '"Complete"', '"Complete", "statistics": {"recordsMatched": 900.0}'
        ),
    ],
)
def test_an_export_that_was_cut_at_its_limit_is_reported(events, save):
    assert any("incomplete" in gap.summary for gap in explain(save(events)).gaps)


@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text, compresslevel=0)], ids=["JSON", "gzip"])
def test_a_cut_file_costs_only_its_end(events, pack):
    whole = FORMS["filter-log-events"](events).replace('"searchedLogStreams"', f'"padding": "{"x" * 5000}", "last"')
    report = explain(pack(whole.encode())[:-200])
    assert (report.totals.denied, report.totals.audit_401) == (4, 4)
    assert any("cut or damaged" in gap.summary for gap in report.gaps)


def test_a_file_that_a_browser_unpacked_is_read_despite_its_name(log, events):
    assert explain(Scribe(), **{"events.json.gz": FORMS["filter-log-events"](events)}).totals == explain(log).totals


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: b"x" * (18 << 20), "line of over 16 MiB"),
        (lambda: b"[" * 100_000, "nests deeper"),
        (lambda: b'{"events":[{"message":"' + b"x" * (18 << 20), "JSON value of over 16 MiB"),
        (lambda: gzip.compress(gzip.compress((b"x" * 1000 + b"\n") * 100_000)), "expands more than"),
    ],
)
def test_input_past_a_limit_is_refused(make, limit):
    with pytest.raises(TooLargeError, match=limit):
        explain(make())


def test_a_trimmed_powershell_list_keeps_its_events(log, events):
    report = explain("\n".join(powershell_list(event, trimmed=True) for event in events))
    assert report.totals == explain(log).totals


def test_an_edit_whose_indentation_was_trimmed_away_has_unknown_content():
    printed = [
        "Timestamp : 1741083067250",
        r'Message   : {"kind":"Event","auditID":"a1","responseObject":{"data":{"mapRoles":"- rolearn: a\n',
        '            username: b"}}}',
    ]
    file = OpenedFile("", iter(["\n".join(printed)]), print)
    (chunk,) = printed_events.read(file)
    assert json.loads(json.loads(chunk.lines["line"][0])["@message"])["responseObject"] is None
