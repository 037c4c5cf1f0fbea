"""The store as one cluster's pullers use it: to see what is known, and to save what they read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from denyline_core.cluster.facts import Fact
from denyline_core.cluster.rbac import RbacObject
from denyline_core.common.times import utc_now
from denyline_core.common.words import listing
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.history.history import History
from denyline_ingest.aws import trail
from denyline_ingest.aws.failures import AWS_ERRORS, is_login_failure, is_out_of_reach
from denyline_ingest.parsers.parser import Parser
from denyline_queries.db.store import Store
from denyline_queries.tables import clusters, episodes, facts, history, rbac, rollouts, sources
from denyline_queries.tables.events import reading


class ClusterStore:
    def __init__(self, store: Store, alias: str) -> None:
        self._store = store
        self._alias = alias

    def history(self) -> History:
        with self._store.read() as db:
            return history.load(db, clusters.only(db, self._alias))

    def settled_rbac(self) -> set[RbacObject]:
        with self._store.read() as db:
            return rbac.settled(db, clusters.only(db, self._alias))

    def last_read_in_iam(self) -> dict[str, datetime]:
        with self._store.read() as db:
            return facts.last_read_in_iam(db)

    def unresolved_episodes(self, *families: Family) -> list[Episode]:
        with self._store.read() as db:
            return episodes.unresolved(db, self._alias, families)

    def save_facts(self, *answers: Iterable[Fact]) -> None:
        """Run each generator and save what it gives, even if it fails halfway. Then raise the first failure."""
        failures = []
        for answer in answers:
            given: list[Fact] = []
            try:
                given.extend(answer)
            except AWS_ERRORS as error:
                failures.append(error)
            if given:
                self.save_as_of(utc_now(), given)
            if any(is_login_failure(failure) or is_out_of_reach(failure) for failure in failures):
                break  # Each of the others would wait for the same failure.
        if failures:
            raise failures[0]

    def save_as_of(self, moment: datetime, seen: Sequence[Fact]) -> None:
        """Every write that the audit log shows after this moment outranks them."""
        with self._store.write() as db:
            facts.add(db, self._alias, seen, moment)

    def save_trail(self, events: trail.TrailEvents, subject: str) -> None:
        """A notice about truncated events replaces the last one with the same `subject`."""
        # A lookup covers the whole account, so the people and tools that it shows refused may be any cluster's.
        batch = Parser(utc_now()).parse(contents=replace(events.contents, refusals=[]))
        with reading(self._store) as read:
            read.write(self._alias, batch)
        if events.truncated:
            summary = f"Only the newest {trail.MAX_EVENTS} calls of {listing(events.truncated, 10)} were read."
            with self._store.write() as db:
                sources.set_notice(db, self._alias, "cloudtrail", subject, utc_now(), summary)

    def review_rollouts(self) -> None:
        with self._store.write() as db:
            rollouts.review_if_under_way(db, self._alias, utc_now())
