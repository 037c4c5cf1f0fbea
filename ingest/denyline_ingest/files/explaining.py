"""Making a report from some files alone: what bears on it is imported into a store that is then thrown away."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from denyline_core.common.errors import BadInputError
from denyline_core.common.times import Span, utc_now
from denyline_core.diagnosis.causes.tools.printed_identity import about_the_caller
from denyline_core.diagnosis.reasons import Reason
from denyline_core.diagnosis.triage import triage, triage_the_rest
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.tools import as_not_stored
from denyline_core.models.report import Incident, Report, Undecided
from denyline_ingest.files import readers
from denyline_ingest.files.excerpts.taking import take_excerpts
from denyline_ingest.files.importing import Imported, import_files
from denyline_ingest.files.readers import Source
from denyline_queries.db.store import Store
from denyline_queries.reports.deciding_gaps import bearing_on
from denyline_queries.reports.report import report
from denyline_queries.tables import clusters

MAX_TRIAGED = 10


def explain_files(
    files: Sequence[Source], cluster: str | None, span: Span, progress: Callable[[int], None] = lambda _: None
) -> Report:
    now = utc_now()
    with tempfile.TemporaryDirectory(prefix="denyline-") as folder, Store(Path(folder)) as store:
        store.give_up_durability()
        excerpts = take_excerpts(files, cluster, span, now, Path(folder), progress)
        imported = import_files(store, excerpts.files, cluster, now, progress)
        with store.read() as db:
            in_files = clusters.all_clusters(db)
            found = report(db, in_files, span, utc_now())
    totals = found.totals.model_copy(update={"granted": found.totals.granted + excerpts.grants_left_out})
    found = found.model_copy(update={"totals": totals})
    while_reading = Span(now, utc_now())
    incidents = [as_not_stored(_undated_if_from(while_reading, incident)) for incident in found.incidents]
    incidents = [_with_printed_caller(incident, files) for incident in incidents]
    undecided = _undecided(files, imported, found, ClusterCommands(in_files[0].site)) if in_files else []
    # "No incident" in logs or state is an answer that any source could change.
    is_about_errors = incidents or (undecided and not found.totals.has_logs)
    gaps = bearing_on(incidents, found.gaps) if is_about_errors else found.gaps
    return found.model_copy(update={"incidents": incidents, "undecided": undecided, "gaps": gaps})


def _undated_if_from(while_reading: Span, incident: Incident) -> Incident:
    """Pasted state counts as seen now, which says nothing of when its fault began."""
    if not while_reading.start <= incident.first_seen <= while_reading.end:
        return incident
    evidence = [line.model_copy(update={"time_unknown": line.at >= while_reading.start}) for line in incident.evidence]
    return incident.model_copy(update={"time_unknown": True, "evidence": evidence})


def _with_printed_caller(incident: Incident, files: Sequence[Source]) -> Incident:
    """Among several files, an identity may be that of another job."""
    if incident.cause != Reason.CLIENT_UNAUTHORIZED or len(files) != 1:
        return incident
    summary = f"{incident.summary} {about_the_caller(_head_of(files[0]))}".strip()
    return incident.model_copy(update={"summary": summary})


def _undecided(
    files: Sequence[Source], imported: Imported, found: Report, commands: ClusterCommands
) -> list[Undecided]:
    """The errors that no incident explains. If nothing at all was understood, also the files that show no error."""
    unknown = {*imported.skipped, *imported.without_events}
    # An export's other streams, such as the scheduler's, are not what anyone asks about.
    strange = [file for file in files if file.name in unknown and not file.export][:MAX_TRIAGED]
    answers = [triage(file.name, _head_of(file), commands) for file in strange]
    if not found.incidents:
        understood = [file for file in files if file.name not in unknown][:MAX_TRIAGED]
        answers += [triage_the_rest(file.name, _head_of(file), commands) for file in understood]
    with_errors = [answer for answer in answers if answer.seen]
    if imported.stored:
        return with_errors
    return with_errors or answers[:1]


def _head_of(source: Source) -> str:
    try:
        with readers.opened(source) as (file, _):
            return file.head
    except (OSError, BadInputError):
        return ""  # A gap already says why it was skipped.
