"""How much of a cluster's state is in view, and how old that is. Latent faults can only be found in what is."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from denyline_core.access import iam_principals
from denyline_core.cluster import manifest
from denyline_core.cluster.facts import AwsAuthCopy, ClusterSettings, ExhaustedBudgets, Listing
from denyline_core.common import arn
from denyline_core.common.words import listing
from denyline_core.fixes.shell import shell
from denyline_core.history.present import access_state
from denyline_core.models.report import Model
from denyline_queries.db.session import Session
from denyline_queries.reports import usage
from denyline_queries.reports.access.present import aws_auth_as_of
from denyline_queries.tables import facts, sources
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.history import load as load_history

PartName = Literal["cluster", "nodegroups", "entries", "aws-auth", "iam", "budgets"]


class PartInView(Model):
    """A part that the authentication mode ignores is left out, and so are budgets that were never read."""

    cluster: str
    part: PartName
    in_view: Literal["all", "some", "none"]
    # When it was last read or imported. For IAM, that of the principal which was read longest ago.
    # For aws-auth, as far as the audit log was read without a gap after that.
    as_of: datetime | None
    # What is missing, and a command that supplies it.
    summary: str = ""
    command: str = ""


def parts(db: Session, clusters: Sequence[Cluster]) -> list[PartInView]:
    return [part for cluster in clusters for part in _View(db, cluster).parts()]


class _View:
    def __init__(self, db: Session, cluster: Cluster) -> None:
        self._name = cluster.name
        self._history = load_history(db, cluster)
        self._state = access_state(self._history)
        self._nodegroups = usage.existing_nodegroups(self._history)
        kinds = [
            ClusterSettings.kind,
            Listing.kind,
            AwsAuthCopy.kind,
            ExhaustedBudgets.kind,
            "nodegroup",
            "access-entry",
        ]
        self._last_seen = facts.last_seen(db, cluster.name, kinds)
        self._read_in_iam = facts.last_read_in_iam(db)
        self._audit_log = sources.coverage(db, [cluster.name])[cluster.name, sources.AUDIT]

    def parts(self) -> Iterator[PartInView]:
        yield self._settings()
        yield self._managed_groups()
        if self._state.mode != "CONFIG_MAP":
            yield self._entries()
        if self._state.mode != "API":
            yield self._aws_auth()
        yield self._iam()
        if as_of := self._seen(ExhaustedBudgets.kind):
            yield self._whole("budgets", as_of)

    def _settings(self) -> PartInView:
        as_of = self._seen(ClusterSettings.kind)
        if self._history.settings:
            return self._whole("cluster", as_of)
        return self._lacking("cluster", as_of, "The cluster's mode and logging are not in view.")

    def _managed_groups(self) -> PartInView:
        described = {group.name for group in self._nodegroups}
        as_of = self._seen("nodegroup")
        for listed in self._history.latest(Listing):
            if listed.of == "nodegroup" and described.issuperset(listed.names):
                return self._whole("nodegroups", as_of)
        summary = "The node groups are not all in view, so a node role that cannot join may be missed."
        return self._lacking("nodegroups", as_of, summary)

    def _entries(self) -> PartInView:
        as_of = self._seen("access-entry")
        all_are_described = all(entry.type for entry in self._state.entries.values())
        if self._state.entries_are_whole and all_are_described:
            return self._whole("entries", as_of)
        summary = "The access entries are not all in view, so a dead entry or an unmapped node role may be missed."
        return self._lacking("entries", as_of, summary)

    def _aws_auth(self) -> PartInView:
        command = f"{manifest.GET_COMMAND} | {shell('denyline', 'import', '-', '--cluster', self._name)}"
        if self._state.aws_auth is None:
            return self._lacking("aws-auth", None, "aws-auth is not in view, so no row was checked.", command)
        as_of = aws_auth_as_of(self._history, self._seen(AwsAuthCopy.kind), self._audit_log)
        if self._state.aws_auth_is_partial:
            return self._lacking("aws-auth", as_of, "Only some pasted rows of aws-auth are in view.", command)
        return self._whole("aws-auth", as_of)

    def _iam(self) -> PartInView:
        principals = iam_principals.relied_on(self._state, self._nodegroups)
        if not principals:
            return self._lacking("iam", None, "No role or user is in view that IAM could be asked about.")
        known = self._state.iam_arns.keys() | self._state.deleted
        read = [key for key in map(arn.identity, principals) if key in known and key in self._read_in_iam]
        as_of = min((self._read_in_iam[key] for key in read), default=None)
        unread = [principal for principal in principals if arn.identity(principal) not in known]
        if not unread:
            return self._whole("iam", as_of)

        account = self._history.site.account
        own = [principal for principal in unread if account in ("", arn.parse(principal).account)]
        sentences = []
        if own:
            names = listing(arn.short_names(own))
            sentences.append(f"IAM was not read for {names}, so a deleted or re-created one would be missed.")
        if foreign := [principal for principal in unread if principal not in own]:
            sentences.append(f"IAM cannot be read in another account, as for {listing(foreign)}.")
        return self._lacking("iam", as_of, " ".join(sentences), None if own else "")

    def _seen(self, kind: str) -> datetime | None:
        """When a fact of this kind, or the list of them, was last seen."""
        times = [seen.at for seen in self._last_seen if kind == (seen.subject if seen.kind == "listing" else seen.kind)]
        return max(times, default=None)

    def _whole(self, part: PartName, as_of: datetime | None) -> PartInView:
        return PartInView(cluster=self._name, part=part, in_view="all", as_of=as_of)

    def _lacking(self, part: PartName, as_of: datetime | None, summary: str, command: str | None = None) -> PartInView:
        """Without a command of its own, a pull supplies it."""
        if command is None:
            command = shell("denyline", "sync", "--cluster", self._name)
        in_view: Literal["some", "none"] = "some" if as_of else "none"
        return PartInView(cluster=self._name, part=part, in_view=in_view, as_of=as_of, summary=summary, command=command)
