"""Each format of the store has a fixture, with the answers that it gave. `write_format.py` writes the newest."""

import json
import lzma
from pathlib import Path

import duckdb
import pytest

from denyline_core.diagnosis.incident_key import IncidentKey
from denyline_queries.db.store import FILE_NAME, Store
from denyline_queries.tables import episodes, outbox
from tests.cast import CI, at
from tests.harness import client_for, report_of, store_story

FORMATS = sorted((Path(__file__).parent / "formats").glob("*.duckdb.xz"))


def holds(answer, earlier):
    """Fields may have been added since."""
    if isinstance(earlier, dict):
        return all(holds(answer[key], value) for key, value in earlier.items())
    if isinstance(earlier, list):
        return len(answer) == len(earlier) and all(map(holds, answer, earlier))
    return answer == earlier


def test_every_migration_has_a_fixture():
    migrations = (Path(__file__).parents[2] / "queries" / "denyline_queries" / "db" / "migrations").iterdir()
    assert [path.name[:4] for path in FORMATS] == sorted(path.name[:4] for path in migrations)


@pytest.mark.parametrize("fixture", FORMATS, ids=lambda path: path.name[:4])
def test_a_released_store_opens_whole_and_takes_new_events(fixture, tmp_path, log):
    (tmp_path / FILE_NAME).write_bytes(lzma.decompress(fixture.read_bytes()))
    with Store(tmp_path) as store:
        for path, earlier in json.loads(fixture.with_name(f"{fixture.name[:4]}.json").read_text()).items():
            assert holds(client_for(store).get(path).json(), earlier), path
        with store.read() as db:
            assert outbox.next_for(db, "webhook").message.event == "incident.opened"
        before = {incident.id for incident in report_of(store).incidents}
        log.describe_entry("newcomer", at(-9000), "STANDARD", [])
        log.grant(at(1), CI)
        store_story(store, log)
        assert {incident.id for incident in report_of(store).incidents} == before


@pytest.mark.parametrize(
    "key",
    [
        IncidentKey.of_trigger("mapping-removed", "14bbdc17-c069"),
        IncidentKey.of_rollout("nodes-never-called", "update-1"),
        IncidentKey.of_principal("token-expired", ""),
        IncidentKey.of_principal("no-permission", "made by hand"),
    ],
    ids=lambda key: key.text,
)
def test_an_episode_of_the_first_format_gets_the_cause_and_trigger_of_its_key(key, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(lzma.decompress(FORMATS[0].read_bytes()))
    with duckdb.connect(tmp_path / FILE_NAME) as released:
        released.execute("UPDATE episodes SET key = ?", [key.text])
    with Store(tmp_path) as store, store.read() as db:
        assert {episodes.key_of(db, "shop", incident.id) for incident in report_of(store).incidents} == {key}


def test_the_episodes_of_the_second_format_get_their_columns(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(lzma.decompress(FORMATS[1].read_bytes()))
    with Store(tmp_path) as store, store.read() as db:
        rows = db.cursor.execute("SELECT rowid, username, sessions, is_node FROM episodes").fetchall()
        stored = [episodes.in_rows(db, [row_id])[0] for row_id, *_ in rows]
    assert [row[1:] for row in rows] == [(one.username, "\n".join(one.sessions), one.is_node) for one in stored]
    assert {one.is_node for one in stored} == {True, False}
