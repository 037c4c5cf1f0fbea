"""Episodes: cut from the denials in SQL, and kept with the key of their verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import polars as pl
from pydantic import TypeAdapter

from denyline_core.episodes import Episode
from denyline_core.grouping import Filed
from denyline_core.times import BEGINNING, DAY, END, utc_now
from denyline_queries.session import Row, Session, naive

EPISODE = TypeAdapter(Episode)


def cut(db: Session, cluster: str, since: datetime, cuts: Sequence[datetime]) -> list[Episode]:
    """The episodes from `since`, which must be a midnight."""
    scope: dict[str, Any] = {"cluster": cluster, "since": since, "until": END}
    moments = pl.DataFrame({"cut": [naive(moment) for moment in (BEGINNING, *cuts)]})
    db.run("episodes.create_bounds", cuts=moments, **scope)
    found = {row.pop("n"): row for row in db.rows("episodes.bounds")}
    if not found:
        return []
    nameless = any(not row["principal"] for row in found.values())
    for detail in ("samples", "sessions", "last_successes", *(["hints"] if nameless else [])):
        for row in db.rows(f"episodes.{detail}", **scope):
            found[row.pop("n")].update(row)
    streaks = {tuple(row.values())[:-1]: row["start"] for row in db.rows("episodes.streaks", **scope)}
    episodes = []
    for episode in sorted(map(_episode, found.values()), key=lambda e: (e.first_seen, e.signal, e.groups)):
        start = streaks.setdefault((*episode.signal, episode.success_at), episode.first_seen)
        episodes.append(replace(episode, streak_start=start))
    return episodes


def _episode(row: Row) -> Episode:
    groups = {name: split_groups(row.get(name)) for name in ("groups", "success_groups")}
    return EPISODE.validate_python({name: value for name, value in row.items() if value is not None} | groups)


def split_groups(text: str | None) -> tuple[str, ...]:
    return tuple(text.split("\n")) if text else ()


def filed(rows: Iterable[Row]) -> list[Filed]:
    return [Filed(EPISODE.validate_json(row["doc"]), row["key"], frozenset([row["incident"]])) for row in rows]


def save(db: Session, cluster: str, items: Iterable[tuple[str, Filed]]) -> None:
    columns = ("family", "principal", "reason", "verb", "resource", "namespace")
    rows = [
        {name: getattr(item.episode, name) for name in (*columns, "first_seen", "last_seen", "success_at", "denials")}
        | {"cluster": cluster, "key": item.key, "incident": incident}
        | {"doc": EPISODE.dump_json(item.episode, exclude_defaults=True).decode()}
        for incident, item in items
    ]
    db.insert("episodes", rows)


def unresolved(db: Session, cluster: str, families: Sequence[str]) -> list[Episode]:
    """The latest episode of each kind in the incidents that are open, or went quiet within a day."""
    docs = db.column("episodes.unresolved", cluster=cluster, families=list(families), since=utc_now() - DAY)
    return [EPISODE.validate_json(doc) for doc in docs]
