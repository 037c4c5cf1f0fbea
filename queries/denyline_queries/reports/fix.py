"""An incident's fix as a script or as code. Its plan is not stored, so the incident is assembled again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from denyline_core.common.errors import NotFoundError
from denyline_core.common.times import END
from denyline_core.fixes.code import CodeFormat, as_code
from denyline_core.fixes.plan import FixPlan
from denyline_core.fixes.script import as_script, prose
from denyline_core.fixes.tools import Writer
from denyline_core.incidents.assembling import Assembled
from denyline_core.incidents.fix import CHANGED_SINCE
from denyline_core.models.report import FixFormat, FixStep, Incident, Model, Phase
from denyline_queries.assembly import live
from denyline_queries.assembly.incidents import assemble
from denyline_queries.assembly.samples import samples_of
from denyline_queries.db.session import Session
from denyline_queries.reports import incidents
from denyline_queries.tables import clusters, episodes

SCRIPT: Literal["cli"] = "cli"

_NOT_WORKED_OUT_AGAIN = (
    "This fix could not be worked out again: the incident's denials have expired, or no longer give its verdict. "
    "These are the steps that were stored with it, and they may be out of date."
)


class WrittenFix(Model):
    incident: str
    cluster: str
    format: FixFormat
    # For a format that is not among `formats`, only a comment that says why there is no code.
    text: str
    # Only the script, unless the fix has checked edits. The form of the tool that wrote the object is first.
    formats: list[FixFormat]
    steps: list[FixStep]


@dataclass(frozen=True)
class CurrentFix:
    # With the steps that suit what the store holds now.
    incident: Incident
    plan: FixPlan | None = None
    writer: Writer | None = None

    @property
    def formats(self) -> list[FixFormat]:
        if self.plan is None:
            return [SCRIPT]
        preferred = self.writer.format if self.writer else None
        formats: list[FixFormat] = [SCRIPT, *(format.value for format in CodeFormat)]
        return sorted(formats, key=lambda format: format != preferred)

    def written_as(self, format: FixFormat) -> WrittenFix:
        return WrittenFix(
            incident=self.incident.id,
            cluster=self.incident.cluster,
            format=format,
            text=self.text(format),
            formats=self.formats,
            steps=self.incident.fix,
        )

    def text(self, format: FixFormat) -> str:
        incident = self.incident
        title = f"{incident.title} on {incident.cluster} (incident {incident.id}, {incident.status})"
        if format == SCRIPT:
            return as_script(title, incident.fix)
        preface = "".join(f"{line}\n" for text in (title, *self._cautions()) for line in prose(text))
        return f"{preface}\n{as_code(self.plan, CodeFormat(format))}" if self.plan else preface

    def _cautions(self) -> Iterator[str]:
        """Code holds only the edits, so what the steps say about those goes above it."""
        steps = self.incident.fix
        yield from (step.summary for step in steps if step.phase is Phase.NOTE)
        if self.plan is None:
            yield f"There is no code, since this fix has no checked edits. See: denyline fix {self.incident.id}"
            return
        if any(step.summary.startswith(CHANGED_SINCE) for step in steps):
            yield "Do not apply this as it is. It shows each object as it was then, and would undo later changes."
        yield from (f"Look first: {step.summary}" for step in steps if step.phase is Phase.LOOK)
        if self.writer:
            yield f"{self.writer.name} writes this too. Unless its source has this change, its next run may undo it."
        if any(step.is_undecided_repair for step in steps):
            yield "This repair needs your decision. Unlike the script, the code below holds all of it."


def by_id(db: Session, incident_id: str, cluster: str | None = None) -> CurrentFix:
    incident = incidents.by_id(db, incident_id)
    if cluster and clusters.only(db, cluster).name != incident.cluster:
        raise NotFoundError(f"The incident {incident.id} is of the cluster {incident.cluster}, and not of {cluster}.")
    return of_incident(db, incident)


def of_incident(db: Session, stored: Incident) -> CurrentFix:
    again = _assembled_again(db, stored)
    if again is None or again.incident.cause != stored.cause:
        undecided = [step.model_copy(update={"needs_decision": step.phase is not Phase.NOTE}) for step in stored.fix]
        steps = [FixStep(summary=_NOT_WORKED_OUT_AGAIN, phase=Phase.NOTE), *undecided]
        return CurrentFix(stored.model_copy(update={"fix": steps}))
    return CurrentFix(stored.model_copy(update={"fix": again.incident.fix}), again.plan, again.writer)


def _assembled_again(db: Session, incident: Incident) -> Assembled | None:
    key = episodes.key_of(db, incident.cluster, incident.id)
    if key is None:
        return None
    cluster = clusters.only(db, incident.cluster)
    context = live.context(db, cluster, refusals_since=END)
    samples = samples_of(db, cluster.name, [incident.id])
    return next(assemble(db, context, samples, {incident.id: key}, now=live.data_span(db, cluster).end))
