"""Excerpts give the same report on every recorded case and every story.

This takes a minute, so pytest runs it only when the file is named: make test-excerpts.
"""

import pytest

from denyline.demo.scribe import Scribe
from denyline_ingest.files.excerpts import passes, taking
from tests.core.diagnosis.causes.stories import STORIES
from tests.ingest.files.excerpts.comparing import assert_same_report
from tests.recorded.test_recorded import CASES


@pytest.fixture(autouse=True)
def excerpts_always_pay(monkeypatch):
    monkeypatch.setattr(taking, "MIN_BYTES", 0)
    monkeypatch.setattr(taking, "MAX_SHARE_READ_WHOLE", 1)
    monkeypatch.setattr(passes, "MAX_NOTABLE_SHARE", 1)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_recorded_case(case, store, monkeypatch):
    _, excerpts = assert_same_report(sorted(case.glob("*.xz")), store, monkeypatch)
    assert all(file.excerpt for file in excerpts.files)


@pytest.mark.parametrize("cause", STORIES)
def test_a_story(cause, store, tmp_path, monkeypatch):
    log = Scribe()
    STORIES[cause](log, alike=False)
    assert_same_report(log.save(tmp_path / "logs"), store, monkeypatch)
