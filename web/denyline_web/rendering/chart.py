"""Works out where everything lies on the timeline chart, which `timeline.html` draws as SVG.

Positions across are in percent, so that the chart fits any width. Positions down are in pixels. From the top: a band
for each rollout, a mark for each change, the bars of refused requests, the bars of granted ones, and the time axis.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from markupsafe import Markup

from denyline_core.common import arn
from denyline_core.common.times import INSTANT, MINUTE, Span, epoch_ms, utc_now
from denyline_core.common.words import listing
from denyline_core.history.rollouts import FAILED
from denyline_core.models.report import Incident
from denyline_queries.reports.attribution import AttributedTimeline, Share
from denyline_queries.reports.changes import ClusterChange
from denyline_queries.reports.timeline import Bucket, RolloutBand
from denyline_web.rendering.holes import Hole, holes_in
from denyline_web.rendering.ranges import Range, ranges
from denyline_web.rendering.ticks import ticks
from denyline_web.rendering.view import View

ROW_HEIGHT = 22
REFUSED_HEIGHT = 104
GRANTED_HEIGHT = 40
MIN_BAR_HEIGHT = 2
MIN_BAND_WIDTH = 0.5
# With more bands than these, their labels would cover each other.
MAX_BAND_ROWS = 4
# The share of the width that one letter takes at most, on a screen that is wide enough to show a band's label.
LETTER_WIDTH = 0.85
# The label of a tick that is nearer to an edge would be cut.
TICK_MARGIN = 4

_NOTHING = Markup()


class Style(StrEnum):
    """The classes in style.css."""

    FAILED = "failed"
    RUNNING = "running"
    DONE = "done"
    HURT = "warning"
    UNKNOWN = "info"
    CHANGE = "change"
    TRIGGER = "trigger"
    REPAIR = "repair"
    ALL_UNREAD = "hole"
    SOME_UNREAD = "partial"


@dataclass(frozen=True)
class Shape:
    x: float
    width: float = 0
    y: float = 0
    style: Style | None = None
    label: str = ""
    tip: str = ""
    link: str = ""


@dataclass(frozen=True)
class Column(Shape):
    """One bucket of time. Its rectangles come as SVG, since a template is slow to escape a chart's 3,000 numbers."""

    rectangles: Markup = _NOTHING


@dataclass(frozen=True)
class Band(Shape):
    """A rollout. Its label starts at `label_x`, or ends there."""

    label_x: float = 0
    label_ends: bool = False


class Chart:
    """`incidents` mark the changes and rollouts that they name."""

    def __init__(self, timeline: AttributedTimeline, incidents: Sequence[Incident], view: View) -> None:
        self.timeline = timeline
        self._view = view
        self._step = timedelta(seconds=timeline.step_seconds)
        self._axis = Span(timeline.buckets[0].start, timeline.buckets[-1].start + self._step)
        self._key_changes = _triggers_and_repairs(incidents)
        self._hurt = {(incident.cluster, rollout.id) for incident in incidents for rollout in incident.rollouts}
        self._holes = holes_in(timeline.gaps)
        self._shares: dict[datetime, list[Share]] = defaultdict(list)
        for share in timeline.shares:
            self._shares[share.start].append(share)

        self.has_named_bands = len(timeline.rollouts) <= MAX_BAND_ROWS
        self.has_errors = any(share.errors for share in timeline.shares)
        self.refused = sum(bucket.denied + bucket.forbidden for bucket in timeline.buckets)
        self.since_ms = epoch_ms(self._axis.start)
        self.until_ms = epoch_ms(self._axis.end)
        self.most_refused = max(bucket.denied + bucket.forbidden for bucket in timeline.buckets)
        self.most_granted = max(bucket.granted for bucket in timeline.buckets)
        self.marks_y = ROW_HEIGHT * min(len(timeline.rollouts), MAX_BAND_ROWS) + 10
        self.refused_y = self.marks_y + 28 + REFUSED_HEIGHT
        self.granted_y = self.refused_y + 24 + GRANTED_HEIGHT

    @property
    def bands(self) -> list[Band]:
        return [self._band(number, rollout) for number, rollout in enumerate(self.timeline.rollouts)]

    @property
    def marks(self) -> list[Shape]:
        """Triggers and repairs come last, so that they are drawn on top."""
        changes = sorted(self.timeline.changes, key=lambda change: change.id in self._key_changes)
        return [self._mark(change) for change in changes]

    @property
    def columns(self) -> list[Column]:
        return [self._column(bucket) for bucket in self.timeline.buckets]

    @property
    def holes(self) -> list[Shape]:
        """Where the authenticator log was not read, so that the lack of a bar is not taken for all clear."""
        return [self._hole(hole) for hole in self._holes]

    @property
    def ticks(self) -> list[Shape]:
        shapes = [Shape(x=self._x(moment), label=label) for moment, label in ticks(self._axis, self._view.zone)]
        return [shape for shape in shapes if TICK_MARGIN < shape.x < 100 - TICK_MARGIN]

    def ranges(self, incident: Incident | None) -> list[Range]:
        return ranges(self._view, utc_now(), incident)

    def _hole(self, hole: Hole) -> Shape:
        x = self._x(hole.span.start)
        is_of_all = len(hole.clusters) == len(self.timeline.clusters)
        return Shape(x=x, width=self._x(hole.span.end) - x, style=Style.ALL_UNREAD if is_of_all else Style.SOME_UNREAD)

    def _x(self, moment: datetime) -> float:
        share = (moment - self._axis.start) / self._axis.length
        return round(min(max(share, 0), 1) * 100, 3)

    def _band(self, number: int, rollout: RolloutBand) -> Band:
        is_hurt = (rollout.cluster, rollout.id) in self._hurt
        title = f"{rollout.title}: {rollout.status}"
        if is_hurt and rollout.status not in FAILED:
            title += ", hurt"
        if len(self.timeline.clusters) > 1:
            title = f"{rollout.cluster}: {title}"
        x = self._x(rollout.started)
        width = max(self._x(rollout.ended) - x, MIN_BAND_WIDTH)
        label_x, label_ends = _place_of_label(title, x, width)
        return Band(
            x=x,
            width=width,
            label_x=label_x,
            label_ends=label_ends,
            y=ROW_HEIGHT * (number % MAX_BAND_ROWS),
            style=_band_style(rollout, is_hurt),
            label=title,
            tip=f"{title}\nfrom {self._view.time(rollout.started)}; {self._end_of(rollout)}",
            link=self._view.link("/rollouts", rollout.id, cluster=rollout.cluster),
        )

    def _end_of(self, rollout: RolloutBand) -> str:
        if rollout.is_running:
            return "it has not ended"
        if rollout.end_is_estimated:
            return "its end is estimated"
        return f"until {self._view.time(rollout.ended)}"

    def _mark(self, change: ClusterChange) -> Shape:
        x = self._x(change.at)
        tip = f"{change.summary}\n{self._view.time(change.at)}"
        if change.id not in self._key_changes:
            link = self._view.link("/changes", since=change.at - MINUTE, until=change.at + MINUTE)
            return Shape(x=x, style=Style.CHANGE, tip=tip, link=link)
        style, incident = self._key_changes[change.id]
        return Shape(x=x, style=style, tip=tip, link=self._view.link("/incidents", incident.id))

    def _column(self, bucket: Bucket) -> Column:
        span = Span(bucket.start, bucket.start + self._step)
        tip = [
            self._view.time(span.start),
            f"{bucket.denied:,} denied · {bucket.forbidden:,} forbidden · {bucket.granted:,} granted",
        ]
        incident_id = None
        if shares := self._shares.get(bucket.start):
            tip.append(_who(shares))
            incident_id = _main_incident(bucket, shares)
        if unread := self._unread_in(span):
            tip.append(f"No authenticator log of {listing(unread)}")
        if incident_id:
            link = self._view.link("/incidents", incident_id)
        else:
            link = self._view.link("/events", since=span.start, until=span.end)
        x = self._x(span.start)
        width = round(self._x(span.end) - x, 3)
        return Column(x=x, width=width, tip="\n".join(tip), link=link, rectangles=self._rectangles(bucket, x, width))

    def _rectangles(self, bucket: Bucket, x: float, width: float) -> Markup:
        """One that takes the pointer for the whole column, and one for each bar. They hold no text of a log."""
        top = self.marks_y + 8
        rectangles = [_rectangle("column", x, width, top, self.granted_y - top)]
        denied = _bar_height(bucket.denied, self.most_refused, REFUSED_HEIGHT)
        forbidden = _bar_height(bucket.forbidden, self.most_refused, REFUSED_HEIGHT)
        granted = _bar_height(bucket.granted, self.most_granted, GRANTED_HEIGHT)
        bar_x, bar_width = round(x + width * 0.1, 3), round(width * 0.8, 3)
        for style, height, base in (
            ("denied", denied, self.refused_y),
            ("striped", forbidden, self.refused_y - denied),
            ("granted", granted, self.granted_y),
        ):
            if height:
                rectangles.append(_rectangle(style, bar_x, bar_width, round(base - height, 1), height))
        return Markup("\n".join(rectangles))

    def _unread_in(self, span: Span) -> list[str]:
        inside = Span(span.start + INSTANT, span.end - INSTANT)
        return sorted({cluster for hole in self._holes if hole.span.overlaps(inside) for cluster in hole.clusters})


def _rectangle(style: str, x: float, width: float, y: float, height: float) -> str:
    return f'<rect class="{style}" x="{x}%" width="{width}%" y="{y}" height="{height}"/>'


def _main_incident(bucket: Bucket, shares: Sequence[Share]) -> str | None:
    """The one that holds more than half of the bar, if any does."""
    sizes = Counter[str]()
    for share in shares:
        sizes[share.incident] += share.denied + share.forbidden + share.errors
    incident_id, size = sizes.most_common(1)[0]
    return incident_id if 2 * size > bucket.denied + bucket.forbidden else None


def _who(shares: Sequence[Share]) -> str:
    return listing(arn.short_names(share.principal or "an unnamed caller" for share in shares))


def _place_of_label(label: str, x: float, width: float) -> tuple[float, bool]:
    """Inside the band if it fits, or else beside it. Where neither has room, it runs towards the wider side."""
    needed = len(label) * LETTER_WIDTH
    end = x + width
    if needed <= width:
        return x, False
    if needed <= 100 - end:
        return end, False
    if needed <= x:
        return x, True
    return (x, False) if x < 100 - end else (end, True)


def _triggers_and_repairs(incidents: Sequence[Incident]) -> dict[str, tuple[Style, Incident]]:
    """By the id of the change. One that repaired an incident and caused another shows as a trigger."""
    found = {}
    for incident in incidents:
        if incident.resolved_by:
            found[incident.resolved_by.id] = (Style.REPAIR, incident)
    for incident in incidents:
        if incident.trigger:
            found[incident.trigger.id] = (Style.TRIGGER, incident)
    return found


def _band_style(rollout: RolloutBand, is_hurt: bool) -> Style:
    if rollout.status in FAILED:
        return Style.FAILED
    if is_hurt:
        return Style.HURT
    if rollout.is_running:
        return Style.RUNNING
    if rollout.status == "Successful":
        return Style.DONE
    return Style.UNKNOWN


def _bar_height(value: int, peak: int, full_height: int) -> float:
    """One denial must show beside a thousand."""
    if value == 0:
        return 0
    return max(round(value / peak * full_height, 1), MIN_BAR_HEIGHT)
