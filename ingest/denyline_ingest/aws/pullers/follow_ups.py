"""Pulling the evidence that is too plentiful to pull always, and that a known refusal makes worth asking for."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl

from denyline_core.common.times import BEGINNING, DAY, HOUR, MINUTE, Span, utc_now
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.reasons import Reason
from denyline_ingest.aws import trail
from denyline_ingest.aws.clients import Aws
from denyline_ingest.aws.cloudwatch import selections
from denyline_ingest.aws.cloudwatch.cost import ReadCost
from denyline_ingest.aws.pullers.attempts import Attempts
from denyline_ingest.aws.pullers.cluster_store import ClusterStore
from denyline_ingest.aws.pullers.coverage import OVERLAP
from denyline_ingest.aws.pullers.log_reader import LogReader
from denyline_ingest.aws.target import Target
from denyline_ingest.parsers.documents.refused_calls import WEB_IDENTITY_CALL

# Of each kind, in one pull.
MAX_FOLLOW_UPS = 5
FOLLOW_UP_PAGES = 20
# How far before a 403 its last success is looked for, in steps.
LOOK_BACKS = (OVERLAP, 2 * HOUR, DAY, 8 * DAY)
WEB_IDENTITY_WINDOW = 5 * MINUTE


class FollowUpPuller:
    def __init__(self, aws: Aws, target: Target, store: ClusterStore, attempts: Attempts, reader: LogReader) -> None:
        self._aws = aws
        self._target = target
        self._store = store
        self._attempts = attempts
        self._reader = reader
        # By an episode's signal.
        self._asked_at: dict[object, datetime] = {}

    def pull(self) -> None:
        unresolved = self._store.unresolved_episodes(Family.FORBIDDEN, Family.POD)
        if not self._target.whole_audit_log:
            forbidden = [episode for episode in unresolved if episode.family == Family.FORBIDDEN]
            for episode in self._next_in_turn(filter(_may_have_been_granted, forbidden)):
                with self._attempts.at("audit", record_success=False):
                    self._pull_allowed_requests(episode)
        of_pods = [episode for episode in unresolved if episode.family == Family.POD]
        for episode in self._next_in_turn(filter(self._lacks_token_claims, of_pods)):
            with self._attempts.at("cloudtrail"):
                self._pull_web_identity_calls(episode)

    def _last_asked(self, episode: Episode) -> datetime:
        return self._asked_at.get(episode.signal, BEGINNING)

    def _next_in_turn(self, episodes: Iterable[Episode]) -> list[Episode]:
        return sorted(episodes, key=self._last_asked)[:MAX_FOLLOW_UPS]

    def _pull_allowed_requests(self, refused: Episode) -> None:
        """Earlier ones name the binding that is gone, and a later one shows that it is back."""
        now = utc_now()
        if refused.signal not in self._asked_at:
            self._look_back_for_a_success(refused)
        later = Span(max(refused.last_seen, self._last_asked(refused) - OVERLAP), now)
        if later.start < later.end:
            self._read_successes(refused, later, ReadCost(max_pages=FOLLOW_UP_PAGES))
        self._asked_at[refused.signal] = now

    def _look_back_for_a_success(self, refused: Episode) -> None:
        end = refused.denied_since
        for look_back in LOOK_BACKS:
            window = Span(refused.denied_since - look_back, end)
            cost = ReadCost(max_pages=FOLLOW_UP_PAGES)
            stored = self._read_successes(refused, window, cost)
            has_known_success = refused.success_at is not None and refused.success_at >= window.start
            if stored or has_known_success or cost.is_over_budget:
                return
            end = window.start

    def _read_successes(self, refused: Episode, window: Span, cost: ReadCost) -> int:
        selection = selections.allowed_requests(self._target, refused)
        is_same_request = (
            (pl.col("principal") == refused.principal)
            & (pl.col("verb") == refused.verb)
            & (pl.col("api_group") == refused.api_group)
            & (pl.col("resource") == refused.resource)
        )
        return self._reader.read("audit", selection, window, cost, keep_audit=is_same_request, covers_source=False)

    def _lacks_token_claims(self, episode: Episode) -> bool:
        """A pod's log does not say what its token claimed. CloudTrail does, but may not have had the call yet."""
        if episode.reason != Reason.IRSA_TRUST_MISMATCH or episode.provider:
            return False
        return self._last_asked(episode) < episode.last_seen + trail.LATENESS

    def _pull_web_identity_calls(self, refused: Episode) -> None:
        """Successes share the event's name and cannot be filtered out, so ask only for a few minutes."""
        # CloudTrail is minutes behind, so its newest calls are not there yet.
        newest_delivered = min(refused.last_seen, utc_now() - OVERLAP)
        end = max(refused.first_seen, newest_delivered) + MINUTE
        client = self._aws.client(self._target.login, "cloudtrail")
        events = trail.look_up(client, [WEB_IDENTITY_CALL], Span(end - WEB_IDENTITY_WINDOW, end))
        # The trail also holds the calls of the account's other clusters.
        issuer = self._oidc_issuer()
        events.contents.errors = [error for error in events.contents.errors if error.provider.endswith(issuer)]
        self._store.save_trail(events, subject=WEB_IDENTITY_CALL)
        self._asked_at[refused.signal] = utc_now()

    def _oidc_issuer(self) -> str:
        settings = self._store.history().settings
        if settings is None:
            return ""
        return settings.issuer.removeprefix("https://")


def _may_have_been_granted(forbidden: Episode) -> bool:
    """A scanner's requests are not worth a search: those without a login, and those for a path and not a resource."""
    return forbidden.username != "system:anonymous" and not forbidden.resource.startswith("/")
