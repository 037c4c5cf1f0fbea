"""The part of the third migration that reads each write of aws-auth. One statement over all would run out of memory."""

import json
from collections import defaultdict
from typing import NamedTuple

from denyline_queries.db import bodies
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

_SQL = SqlFile(__name__)
_WRITES_AT_A_TIME = 64


class _Write(NamedTuple):
    position: int
    cluster: str
    head: str
    body: str | None
    data: str | None


def finish(db: Session) -> None:
    positions = db.column(_SQL["writes_of_aws_auth"])
    db.run(_SQL["create_heads"])
    for start in range(0, len(positions), _WRITES_AT_A_TIME):
        some = positions[start : start + _WRITES_AT_A_TIME]
        writes = db.rows(_Write, _SQL["taken_apart"], first=some[0], last=some[-1])
        _add_bodies(db, writes)
        db.insert("heads", [write._replace(data="") for write in writes])
    db.run(_SQL["set_heads"])
    db.run(_SQL["set_columns_from_heads"])
    db.run(_SQL["drop_heads"])


def _add_bodies(db: Session, writes: list[_Write]) -> None:
    by_cluster: defaultdict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for write in writes:
        if write.body and write.data:
            by_cluster[write.cluster][write.body] = json.loads(write.data)
    for cluster, own in by_cluster.items():
        bodies.add(db, cluster, own)
