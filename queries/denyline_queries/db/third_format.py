"""The part of the third migration that reads long documents. One statement over all would run out of memory."""

import json
from collections import defaultdict
from typing import NamedTuple

from pydantic import TypeAdapter

from denyline_core.diagnosis.episodes import Episode
from denyline_queries.db import bodies
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import as_frame

_SQL = SqlFile(__name__)
_EPISODE = TypeAdapter(Episode)
_EPISODES_AT_A_TIME = 1000
_WRITES_AT_A_TIME = 64


class _Write(NamedTuple):
    row_id: int
    cluster: str
    head: str
    body: str | None
    data: str | None


class _EpisodeColumns(NamedTuple):
    row_id: int
    username: str
    groups: str
    sessions: str
    pulled: bool
    is_node: bool
    is_own_read: bool


def finish(db: Session) -> None:
    for table in ("main.episodes", "pulled_only.episodes"):
        _fill_columns_of_episodes(db, table)
    _take_writes_apart(db)


def _fill_columns_of_episodes(db: Session, table: str) -> None:
    row_ids = db.column(_SQL["episodes"].on(table))
    for start in range(0, len(row_ids), _EPISODES_AT_A_TIME):
        some = row_ids[start : start + _EPISODES_AT_A_TIME]
        columns = db.rows(_columns_of, _SQL["episodes_between"].on(table), first=some[0], last=some[-1])
        db.run(_SQL["set_columns_of_episodes"].on(table), filled=as_frame(columns))


def _columns_of(row_id: int, doc: str) -> _EpisodeColumns:
    episode = _EPISODE.validate_json(doc)
    groups, sessions = "\n".join(episode.groups), "\n".join(episode.sessions)
    return _EpisodeColumns(
        row_id, episode.username, groups, sessions, episode.pulled, episode.is_node, episode.is_own_read
    )


def _take_writes_apart(db: Session) -> None:
    row_ids = db.column(_SQL["writes_of_aws_auth"])
    db.run(_SQL["create_heads"])
    for start in range(0, len(row_ids), _WRITES_AT_A_TIME):
        some = row_ids[start : start + _WRITES_AT_A_TIME]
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
