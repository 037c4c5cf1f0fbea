from denyline.terminal.report import totals_line
from denyline_core.models.report import Totals


def test_status_words_its_totals_as_explain_does():
    totals = Totals(granted=429, denied=539, audit_401=539, audit_403=61)
    assert totals_line(totals) == f"Read: {totals.in_words}; 0 lines did not parse."
