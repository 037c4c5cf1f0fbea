import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from denyline.demo.story import Story
from denyline_core.common.times import MINUTE
from denyline_ingest.files.importing import import_files
from denyline_queries.db.store import Store
from tests.cast import NOON
from tests.harness import report_of, sources_of


def verdicts(order):
    """The demo, told across a midnight, with each log in two parts."""
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "store")) as store:
        files = Story(NOON - 630 * MINUTE).tell().save(Path(folder))
        parts = [files[4:]]
        for path in files[:2]:
            lines = path.read_text().splitlines(keepends=True)
            halves = [path.with_suffix(f".{number}") for number in (1, 2)]
            for half, own in zip(halves, (lines[: len(lines) // 4 * 2], lines[len(lines) // 4 * 2 :]), strict=True):
                half.write_text("".join(own))
            parts += [[half] for half in halves]
        parts += [[path] for path in files[2:4]]
        for batch in (
            [[parts[index] for index in order]] if order == sorted(order) else [[parts[index]] for index in order]
        ):
            import_files(store, sources_of([path for part in batch for path in part]), "shop", NOON)
        report = report_of(store)
    return report.totals, sorted((incident.model_dump(exclude={"id"}) for incident in report.incidents), key=str)


@pytest.fixture(scope="module")
def all_at_once():
    return verdicts(list(range(7)))


@settings(max_examples=5)
@given(st.permutations(range(7)))
def test_the_order_of_arrival_changes_nothing(all_at_once, order):
    assert verdicts(list(order)) == all_at_once
