"""Mutes hold back alerts until they expire. Incidents still show everywhere else."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from denyline_core.common import arn, service_accounts
from denyline_core.common.errors import BadInputError, NotFoundError
from denyline_core.common.times import DAY, MINUTE, parse_duration, parse_moment
from denyline_core.common.words import count
from denyline_core.diagnosis.causes import check_cause
from denyline_core.models.report import Incident, Model
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables import clusters

_SQL = SqlFile(__name__)

LONGEST = 400 * DAY
MAX_AUTHOR = 100


class MuteRequest(Model):
    """Every part that is given must match."""

    reason: str
    # A length such as 4h or 7d, or a time.
    expires: str
    cluster: str | None = None
    principal: str | None = None
    cause: str | None = None
    # Who asks. It is recorded beside how they signed in, since a token names nobody.
    author: str | None = None


class Mute(Model):
    id: str
    reason: str
    created: datetime
    expires: datetime
    author: str
    cluster: str | None
    principal: str | None
    cause: str | None

    def covers(self, cluster: str, cause: str, principal: str) -> bool:
        if self.cluster not in (None, cluster):
            return False
        if self.cause not in (None, cause):
            return False
        return not self.principal or _is_name_of(self.principal, principal)

    def covers_all_of(self, cluster: str) -> bool:
        return self.covers(cluster, cause="", principal="")


class MatchedMute(Mute):
    """A mute, with what it matches among the stored incidents."""

    principals: list[str]
    # The open incidents that it mutes, alone or with other mutes.
    incidents: list[str]
    # The open incidents that it matches, and that still alert because they also hit others.
    still_alerting: list[str]
    summary: str


class _Denied(NamedTuple):
    """Who is denied in one incident."""

    id: str
    cluster: str
    cause: str
    is_open: bool
    principals: list[str]


def add(db: Session, request: MuteRequest, requester: str, now: datetime) -> Mute:
    """The same request twice in a row, as from a double click, gives the same mute."""
    request = _trimmed(request)
    length = _length(request.expires, now)
    _check(request, length)
    cluster = clusters.only(db, request.cluster).name if request.cluster else None
    mute = Mute(
        id=secrets.token_hex(4),
        reason=request.reason,
        created=now,
        expires=now + length,
        author=f"{request.author} ({requester})" if request.author else requester,
        cluster=cluster,
        principal=request.principal or None,
        cause=request.cause or None,
    )
    for earlier in active(db, now):
        if _repeats(mute, earlier):
            return earlier
    db.run(_SQL["add"], id=mute.id, created=mute.created, expires=mute.expires, doc=mute.model_dump_json())
    return mute


def with_matches(db: Session, chosen: Sequence[Mute], now: datetime) -> list[MatchedMute]:
    if not chosen:
        return []
    incidents = db.rows(_Denied, _SQL["denied"])
    all_mutes = active(db, now)
    return [_matched(mute, incidents, all_mutes) for mute in chosen]


def remove(db: Session, mute_id: str) -> None:
    if not db.column(_SQL["remove"], id=mute_id):
        raise NotFoundError(f"There is no mute {mute_id!r}.")


def active(db: Session, now: datetime) -> list[Mute]:
    return [Mute.model_validate_json(doc) for doc in db.column(_SQL["active"], now=now)]


def is_muted(incident: Incident, mutes: Sequence[Mute]) -> bool:
    """Only if all its principals are. Muting one noisy principal must not hide an outage that also hits others."""
    principals = [principal.name for principal in incident.principals]
    return _are_all_covered(incident.cluster, incident.cause, principals, mutes)


def _are_all_covered(cluster: str, cause: str, principals: Sequence[str], mutes: Sequence[Mute]) -> bool:
    return all(any(mute.covers(cluster, cause, principal) for mute in mutes) for principal in principals or [""])


def _is_name_of(given: str, principal: str) -> bool:
    """People give an ARN in any form, the short form that alerts show, or a bare name."""
    given = given.strip()
    if not principal:
        return False
    if arn.identity(given) == arn.identity(principal):
        return True
    if namespace := service_accounts.namespace_of(principal):
        name = principal.rpartition(":")[2]
        return given in (name, f"{namespace}/{name}", f"{namespace}:{name}")
    # IAM ignores the case of a name, and Kubernetes does not.
    parsed = arn.parse(arn.canonical(principal))
    if not parsed.resource:
        return False
    return given.lower() in (arn.short(principal).lower(), f"{parsed.kind}/{parsed.name}".lower(), parsed.name.lower())


def _matched(mute: Mute, incidents: Sequence[_Denied], all_mutes: Sequence[Mute]) -> MatchedMute:
    principals = set()
    muted = []
    still_alerting = []
    for incident in incidents:
        covered = {name for name in incident.principals or [""] if mute.covers(incident.cluster, incident.cause, name)}
        principals |= covered
        if not (covered and incident.is_open):
            continue
        if _are_all_covered(incident.cluster, incident.cause, incident.principals, all_mutes):
            muted.append(incident.id)
        else:
            still_alerting.append(incident.id)
    return MatchedMute(
        **mute.model_dump(),
        principals=sorted(principals - {""}),
        incidents=muted,
        still_alerting=still_alerting,
        summary=_summary(mute, bool(principals), len(muted), len(still_alerting)),
    )


def _summary(mute: Mute, has_matched: bool, muted: int, still_alerting: int) -> str:
    if not has_matched:
        advice = " Check the principal's name." if mute.principal else ""
        return f"It matches no incident so far.{advice}"
    summary = f"It mutes {count(muted, 'open incident')}." if muted else "It mutes no open incident."
    if still_alerting:
        summary += f" Alerts go on for {count(still_alerting, 'open incident')} in which others are denied too."
    return summary


def _trimmed(request: MuteRequest) -> MuteRequest:
    return MuteRequest(**{name: text.strip() for name, text in request.model_dump(exclude_none=True).items()})


def _repeats(mute: Mute, earlier: Mute) -> bool:
    varying = {"id", "created", "expires"}
    is_alike = mute.model_dump(exclude=varying) == earlier.model_dump(exclude=varying)
    return is_alike and abs(mute.expires - earlier.expires) < MINUTE


def _length(expires: str, now: datetime) -> timedelta:
    length = parse_duration(expires)
    if length is None:
        return parse_moment(expires, now) - now
    return length


def _check(request: MuteRequest, length: timedelta) -> None:
    if not any((request.cluster, request.principal, request.cause)):
        raise BadInputError("Say what to mute: a principal, a cause or a cluster.")
    if request.cause:
        check_cause(request.cause)
    if len(request.author or "") > MAX_AUTHOR:
        raise BadInputError(f"Give a name of at most {MAX_AUTHOR} characters.")
    if not request.reason:
        raise BadInputError("Give a reason, for whoever finds this mute.")
    if not timedelta(0) < length <= LONGEST:
        raise BadInputError(f"A mute must expire in the future, and within {LONGEST.days} days.")
