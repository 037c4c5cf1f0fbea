from denyline_ingest.files import plain
from tests.harness import explain, only_incident
from tests.ingest.exports import FORMS, essence
from tests.ingest.samples import SPREAD


def test_a_record_that_spans_two_blocks_is_kept_whole(log, events, monkeypatch):
    monkeypatch.setattr(plain, "BATCH_CHARACTERS", 2000)
    monkeypatch.setattr("denyline_ingest.files.decoding.READ_BYTES", 1000)
    assert essence(explain(FORMS["tail --format json"](events))) == essence(explain(log))


def test_an_error_at_the_edge_of_a_batch_counts_once(monkeypatch):
    monkeypatch.setattr(plain, "MAX_ROWS", 7)
    monkeypatch.setattr("denyline_ingest.files.decoding.BLOCK_CHARACTERS", 64)
    monkeypatch.setattr("denyline_ingest.files.decoding.READ_BYTES", 64)
    assert only_incident(f"{SPREAD['a klog block']}\n" * 20).denials == 20
