from threading import Thread

import duckdb
import pytest

from denyline_core.common.errors import UnreachableError
from denyline_queries.db.store import FILE_NAME, Store

pytestmark = pytest.mark.creates_stores


def test_a_store_from_a_newer_release_is_refused_and_left_alone(tmp_path):
    Store(tmp_path).close()
    with duckdb.connect(tmp_path / FILE_NAME) as db:
        db.execute("INSERT INTO store_versions VALUES (999)")
    with pytest.raises(UnreachableError, match="format 999"):
        Store(tmp_path)


def test_memory_is_released_only_between_sessions_and_the_limit_comes_back(tmp_path):
    def ask(query):
        with store.read() as db:
            return db.cursor.execute(query).fetchall()[0][0]

    with Store(tmp_path) as store, store.write() as db:
        db.cursor.execute("CREATE TABLE noise AS SELECT hash(range) AS number FROM range(4_000_000)")
    blocks = "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'BASE_TABLE'"
    with Store(tmp_path) as store:
        limit = ask("SELECT current_setting('memory_limit')")
        total = ask("SELECT sum(number) FROM noise")
        held = ask(blocks)
        with store.read():
            store.release_memory()
        assert ask(blocks) == held
        with store.read():
            waiting = Thread(target=store.release_memory, args=(60,))
            waiting.start()
        waiting.join()
        assert ask(blocks) < held * 0.6
        assert ask("SELECT current_setting('memory_limit')") == limit
        assert ask("SELECT sum(number) FROM noise") == total
