"""The digest: a short account of a period, led by what needs action."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote, urlencode

from denyline_core.cluster.site import label
from denyline_core.common import arn
from denyline_core.common.times import BEGINNING, INSTANT, Span, as_utc, stamp
from denyline_core.common.words import count, duration, listing
from denyline_core.history.rollouts import Rollout
from denyline_core.models.messages import Digest, DigestLine, DigestSection, Message
from denyline_core.models.report import ClusterFault, Gap, Incident
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.reports import gaps, incidents, latent, period_sight, sight, totals
from denyline_queries.reports.access.new_admins import NewAdmin, new_admins
from denyline_queries.reports.freshness import LATE_AFTER
from denyline_queries.reports.incidents import IncidentFilter
from denyline_queries.tables import rollouts
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.rollouts import ClusterRollout

_SQL = SqlFile(__name__)

MAX_COUNTED = 5000
MAX_LISTED = 200
MAX_LINES = 10
MAX_ROLLOUTS = 1000
# Worse means at least this many denials, and twice those of the period before.
WORSE_FROM = 10


# The denials of each of an incident's principals, most first.
_Tally = Counter[str]


class _PrincipalDenials(NamedTuple):
    incident: str
    principal: str
    denials: int


class _Trend(NamedTuple):
    """An incident's denials in the period before, and in this one."""

    incident: Incident
    before: int
    tally: _Tally

    @property
    def now(self) -> int:
        return self.tally.total()

    @property
    def is_worse(self) -> bool:
        return self.now >= max(WORSE_FROM, 2 * self.before)


@dataclass
class _Triage:
    """The period's incidents, each under the one heading that it is listed under."""

    new: list[_Trend] = field(default_factory=list)
    worse: list[_Trend] = field(default_factory=list)
    still_open: list[_Trend] = field(default_factory=list)
    gone_quiet: list[_Trend] = field(default_factory=list)
    resolved: list[_Trend] = field(default_factory=list)
    chronic: list[_Trend] = field(default_factory=list)


def digest(
    db: Session, clusters: Sequence[Cluster], span: Span, now: datetime, filters: Sequence[tuple[str, str]] = ()
) -> Digest:
    """`filters` are the query parameters that chose the clusters, for the link."""
    names = [cluster.name for cluster in clusters]
    ranked = incidents.ranked(db, IncidentFilter(names, span), MAX_COUNTED)
    triage = _triage(db, names, ranked, span)
    upgrades = [found for found in rollouts.within(db, names, span, MAX_ROLLOUTS) if _is_news(found.rollout)]
    faults = latent.faults(db, clusters, now)
    admins = [admin for cluster in clusters for admin in new_admins(db, cluster, span)]
    found_gaps = gaps.find_gaps(db, clusters, span, now)

    sections = [
        _section("New incidents", [_incident_line(trend) for trend in triage.new]),
        _section("Worse than before", [_trend_line(trend) for trend in triage.worse]),
        _section("Still open", [_incident_line(trend) for trend in triage.still_open]),
        _section("Gone quiet", [_incident_line(trend) for trend in triage.gone_quiet]),
        _section("Resolved", [_incident_line(trend) for trend in triage.resolved]),
        _section("New admins", [_admin_line(admin) for admin in admins]),
        _section("Rollouts", [_rollout_line(upgrade) for upgrade in upgrades]),
        _section("Latent faults", [_fault_line(fault) for fault in faults]),
        _section("What we could not see", [_gap_line(gap) for gap in found_gaps]),
        _section("Chronic noise", _chronic_lines(triage.chronic)),
    ]
    news = _news(_incident_news(triage, stopped_counting=len(ranked) == MAX_COUNTED), admins)
    return Digest(
        since=span.start,
        until=span.end,
        headline=_headline(db, clusters, span, now, news),
        sections=[section for section in sections if section.lines],
        totals=totals.within(db, names, span),
        totals_before=totals.within(db, names, _period_before(span)),
        incidents=ranked[:MAX_LISTED],
        rollouts=[upgrade.rollout.tie() for upgrade in upgrades[:MAX_LISTED]],
        latent=faults,
        gaps=found_gaps,
        link=_link(span, filters),
    )


def as_message(report: Digest, now: datetime) -> Message:
    return Message(
        event="digest",
        key=f"digest-{report.until:%Y%m%dT%H%M%S}",
        at=now,
        title=f"denyline digest: the {duration(report.until - report.since)} to {stamp(report.until)}",
        text=report.headline,
        link=report.link,
        digest=report,
    )


def _period_before(span: Span) -> Span:
    """As long as the span, but no earlier than BEGINNING."""
    length = min(span.length, span.start - BEGINNING)
    return Span(span.start - length, max(BEGINNING, span.start - INSTANT))


def _triage(db: Session, clusters: Sequence[str], ranked: Sequence[Incident], span: Span) -> _Triage:
    tallies_before = _tallies(db, clusters, _period_before(span))
    tallies = _tallies(db, clusters, span)
    triage = _Triage()
    for incident in ranked:
        trend = _Trend(incident, tallies_before[incident.id].total(), tallies[incident.id])
        # What came after the period does not change its account.
        had_ended = (incident.resolved_at or incident.last_seen) <= span.end
        if incident.status == "resolved" and had_ended:
            triage.resolved.append(trend)
        elif incident.first_seen >= span.start:
            triage.new.append(trend)
        elif trend.is_worse:
            triage.worse.append(trend)
        elif incident.severity == "info":
            triage.chronic.append(trend)
        elif incident.status == "quiet" and had_ended:
            triage.gone_quiet.append(trend)
        else:
            triage.still_open.append(trend)
    return triage


def _tallies(db: Session, clusters: Sequence[str], span: Span) -> defaultdict[str, _Tally]:
    """By incident."""
    tallies: defaultdict[str, _Tally] = defaultdict(Counter)
    rows = db.rows(_PrincipalDenials, _SQL["denials_by_principal"], clusters=clusters, since=span.start, until=span.end)
    for row in rows:
        tallies[row.incident][row.principal] = row.denials
    return tallies


def _is_news(rollout: Rollout) -> bool:
    """A wave of new nodes that no upgrade explains is everyday scaling, unless it failed."""
    return not rollout.inferred or rollout.status == "Failed"


def _link(span: Span, filters: Sequence[tuple[str, str]]) -> str:
    period = [(name, f"{as_utc(at):%Y-%m-%dT%H:%M:%SZ}") for name, at in (("since", span.start), ("until", span.end))]
    return f"/digest?{urlencode([*period, *filters], safe=':')}"


def _headline(db: Session, clusters: Sequence[Cluster], span: Span, now: datetime, news: str) -> str:
    """What could not be seen comes first, and only a period that was seen whole is called quiet."""
    seen = sight.judge(db, clusters, now)
    if not seen.has_clusters:
        return " ".join(["Nothing was read.", *(spot.summary for spot in seen.blind_spots)])

    period = period_sight.judge(db, [cluster.name for cluster in clusters], span)
    # Today's faults say nothing of a period that ended earlier.
    faults = seen.faults if now - span.end <= LATE_AFTER else []
    warnings = [spot.summary for spot in faults]
    named = {cluster for spot in faults for cluster in spot.clusters}
    if unseen := [cluster for cluster in period.unseen if cluster not in named]:
        warnings.append(f"No authenticator log of {listing(unseen, sight.MAX_NAMED)} was seen in this period.")

    is_quiet = period.is_whole and not warnings
    no_news = "A quiet period: no new incident." if is_quiet else "No new incident in what was read."
    share = f"The authenticator log was read for {period.percent_seen}% of the time."
    lead = ["Denials may have gone unseen.", *warnings] if warnings else []
    return " ".join([*lead, news or no_news, share])


def _news(of_incidents: str, admins: Sequence[NewAdmin]) -> str:
    if not admins:
        return of_incidents
    return f"{of_incidents or 'No new incident in what was read.'} {count(len(admins), 'new admin')}."


def _incident_news(triage: _Triage, *, stopped_counting: bool) -> str:
    counts = {
        "new": len(triage.new),
        "worse": len(triage.worse),
        "still open": len(triage.still_open),
        "gone quiet": len(triage.gone_quiet),
        "resolved": len(triage.resolved),
    }
    parts = [f"{number:,} {word}" for word, number in counts.items() if number]
    if not parts:
        return ""
    news = listing(parts, most=len(counts))
    if stopped_counting:
        news = f"at least {news}"
    if triage.chronic:
        news += f", not counting {count(len(triage.chronic), 'chronic incident')}"
    return f"Incidents: {news}."


def _section(title: str, lines: list[DigestLine]) -> DigestSection:
    shown = lines[:MAX_LINES]
    if len(lines) > MAX_LINES:
        shown.append(DigestLine(text=f"and {len(lines) - MAX_LINES:,} more", link="/"))
    return DigestSection(title=title, lines=shown)


def _incident_line(trend: _Trend, denials: str = "") -> DigestLine:
    incident = trend.incident
    text = f"{label(incident.cluster)}, {incident.severity}: {incident.title}"
    if incident.denials:
        text += f" ({_who([trend], most=10)}), {denials or _denials_in_period(trend)}."
    else:
        text += f". {incident.summary}"
    if incident.trigger:
        text += f" {incident.trigger.summary} at {stamp(incident.trigger.at)}."
    return DigestLine(text=text, link=f"/incidents/{incident.id}")


def _trend_line(trend: _Trend) -> DigestLine:
    return _incident_line(trend, f"from {trend.before:,} to {trend.now:,} denials")


def _chronic_lines(chronic: Sequence[_Trend]) -> list[DigestLine]:
    """One line for all that went on, and one for all that were not seen to."""
    by_course = {
        "went on as before": [trend for trend in chronic if trend.now],
        "had no denial in what was read": [trend for trend in chronic if not trend.now],
    }
    return [
        DigestLine(text=f"{count(len(trends), 'chronic incident')} {course}: {_who(trends, most=5)}.", link="/")
        for course, trends in by_course.items()
        if trends
    ]


def _rollout_line(upgrade: ClusterRollout) -> DigestLine:
    cluster, rollout = upgrade
    outcome = rollout.status
    if rollout.problems:
        outcome += f" ({rollout.problems[0].code})"
    text = f"{label(cluster)}: {rollout.title}, from {stamp(rollout.started)}: {outcome}."
    return DigestLine(text=text, link=f"/rollouts/{quote(rollout.id, safe='')}")


def _admin_line(admin: NewAdmin) -> DigestLine:
    text = f"{label(admin.cluster)}: {arn.short(admin.name)} is now an admin: {admin.through}."
    return DigestLine(text=text, link=f"/review?admins=true&cluster={quote(admin.cluster)}")


def _fault_line(fault: ClusterFault) -> DigestLine:
    return DigestLine(text=f"{label(fault.cluster)}: {fault.summary}", link="/")


def _gap_line(gap: Gap) -> DigestLine:
    return DigestLine(text=f"{label(gap.cluster) if gap.cluster else 'denyline'}: {gap.source}: {gap.summary}")


def _denials_in_period(trend: _Trend) -> str:
    denials = count(trend.now, trend.incident.failure)
    if trend.now == trend.incident.denials:
        return denials
    return f"{denials} in this period, {trend.incident.denials:,} in all"


def _who(affected: Sequence[_Trend], most: int) -> str:
    """Those who were denied in the period. For an incident with no denial in it, those who were before."""
    names = []
    for trend in affected:
        denied = list(trend.tally) or [principal.name for principal in trend.incident.principals]
        names += [name for name in denied if name]
    return listing(arn.short_names(names), most) or "unnamed callers"
