"""Comparing the report on excerpts with that of a store into which the whole files were imported."""

from denyline_core.common.times import ALWAYS, utc_now
from denyline_ingest.files import explaining
from denyline_ingest.files.excerpts import taking
from denyline_ingest.files.importing import import_files
from tests.harness import report_of, sources_of


def assert_same_report(paths, store, monkeypatch, span=ALWAYS):
    """Returns the report, and the excerpts that it was made from."""
    taken = []

    def take_excerpts(*arguments):
        taken.append(taking.take_excerpts(*arguments))
        return taken[0]

    monkeypatch.setattr(explaining, "take_excerpts", take_excerpts)
    # What is said differently of files is left as a store says it.
    monkeypatch.setattr(explaining, "_undated_if_from", lambda _, incident: incident)
    monkeypatch.setattr(explaining, "_with_printed_caller", lambda incident, _: incident)
    monkeypatch.setattr(explaining, "as_not_stored", lambda incident: incident)
    monkeypatch.setattr(explaining, "bearing_on", lambda _, gaps: gaps)
    now = utc_now()
    monkeypatch.setattr(explaining, "utc_now", lambda: now)
    report = explaining.explain_files(sources_of(paths), None, span)
    import_files(store, sources_of(paths), None, now)
    assert report.model_dump(exclude={"undecided"}) == report_of(store, span).model_dump(exclude={"undecided"})
    return report, taken[0]
