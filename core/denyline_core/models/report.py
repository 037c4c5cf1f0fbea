"""The report, as `explain --json` and the API give it. Its fields are a public promise: only add to them."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict

from denyline_core.common.words import count, listing

AboutAccess = Literal["likely", "no", "unknown"]
Confidence = Literal["confirmed", "likely", "unknown"]
Severity = Literal["critical", "warning", "info"]
Status = Literal["open", "quiet", "resolved"]
FixFormat = Literal["cli", "terraform", "eksctl", "cloudformation", "manifest"]

SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")
STATUSES: tuple[Status, ...] = ("open", "quiet", "resolved")


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Totals(Model):
    granted: int = 0
    denied: int = 0
    audit_401: int = 0
    audit_403: int = 0
    unparsed: int = 0

    @property
    def has_logs(self) -> bool:
        return any((self.granted, self.denied, self.audit_401, self.audit_403))

    @property
    def in_words(self) -> str:
        """Without the zeros, which may only mean that a log is missing."""
        counts = {
            "grant": self.granted,
            "denial": self.denied,
            "audit 401": self.audit_401,
            "audit 403": self.audit_403,
        }
        return listing([count(number, noun) for noun, number in counts.items() if number], most=len(counts))


class Gap(Model):
    """A source that is off, refused, late or capped. With a start and an end, a stretch of time without data."""

    source: str
    summary: str
    cluster: str | None = None
    start: datetime | None = None
    end: datetime | None = None


class Principal(Model):
    name: str
    denials: int
    sessions: list[str]
    session_count: int


class ChangeReport(Model):
    id: str
    at: datetime
    kind: str
    actor: str
    session: str
    user_agent: str
    summary: str
    diff: str


class LatentFault(Model):
    cause: str
    summary: str


class Phase(StrEnum):
    """What a step of a fix is for, in the order in which steps are run."""

    # What was and was not checked. There is nothing to do.
    NOTE = "note"
    # Find something out. It changes nothing.
    LOOK = "look"
    PREPARE = "prepare"
    BACK_UP = "back-up"
    REPAIR = "repair"
    VERIFY = "verify"
    FOLLOW_UP = "follow-up"


class FixStep(Model):
    summary: str
    command: str = ""
    phase: Phase = Phase.LOOK
    # A person must decide on it, or do it by hand. A script leaves it out.
    needs_decision: bool = False

    @property
    def is_undecided_repair(self) -> bool:
        return self.phase is Phase.REPAIR and self.needs_decision


class Evidence(Model):
    at: datetime
    source: str
    text: str
    # The line has no time, so `at` is when it was pasted or imported.
    time_unknown: bool = False


class TiedRollout(Model):
    id: str
    nodegroup: str | None
    status: str
    started: datetime
    kind: str
    inferred: bool = False

    @property
    def title(self) -> str:
        if self.nodegroup:
            return f"{self.kind} of {self.nodegroup}"
        return self.kind


class Incident(Model):
    id: str
    cluster: str
    cause: str
    title: str
    confidence: Confidence
    severity: Severity
    status: Status
    first_seen: datetime
    last_seen: datetime
    resolved_at: datetime | None
    denials: int
    summary: str
    principals: list[Principal]
    trigger: ChangeReport | None
    resolved_by: ChangeReport | None
    related_changes: list[ChangeReport]
    latent: list[LatentFault]
    rollouts: list[TiedRollout]
    fix: list[FixStep]
    evidence: list[Evidence]
    # Its lines have no time, so `first_seen` and `last_seen` are when they were pasted or imported.
    time_unknown: bool = False

    @property
    def failure(self) -> str:
        """The word for what `denials` counts. A pod's error, such as a failed DNS look-up, need not be a denial."""
        return "error" if any(line.source == "workload" for line in self.evidence) else "denial"


class ClusterFault(LatentFault):
    """A latent fault that nothing has tripped over yet."""

    cluster: str
    principal: str | None = None
    fix: list[FixStep] = []
    # Nodes or a mapped principal would be refused at their next call or upgrade.
    blocking: bool = False


class Undecided(Model):
    """A file or a paste that was not understood. It is no sign that access works."""

    file: str
    # The line that looks most like an error. Empty if none does.
    seen: str
    about_access: AboutAccess
    summary: str
    # The one command that collects what would decide.
    collect: FixStep


class Report(Model):
    totals: Totals
    gaps: list[Gap]
    incidents: list[Incident]
    latent: list[ClusterFault] = []
    truncated: bool = False
    undecided: list[Undecided] = []

    @property
    def why_no_incident(self) -> str:
        """Empty where incidents, or text that was not understood, are the answer."""
        if self.incidents or self.undecided:
            return ""
        if self.totals.has_logs:
            return "No incident in what was read."
        return "There are no logs to judge by, which is not the same as no denials."
