"""Commands that name one cluster, and the steps with which most fixes begin and end."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from denyline_core.access.holders import everyones_permissions
from denyline_core.access.permissions import Answer
from denyline_core.access.state import AccessState
from denyline_core.cluster.site import Site, shown_name
from denyline_core.common import arn
from denyline_core.fixes.iam import is_of_another_account
from denyline_core.fixes.shell import output_of, placeholder, shell
from denyline_core.fixes.steps import Step, follow_up
from denyline_core.models.report import Phase

_MAX_ADMINS_NAMED = 3


@dataclass(frozen=True)
class ClusterCommands:
    site: Site
    # The present authentication mode, which a fix must suit.
    mode: str | None = None
    # The ARNs of those who may do everything in the whole cluster.
    admins: tuple[str, ...] = ()

    @classmethod
    def of(cls, site: Site, state: AccessState) -> Self:
        everyone = everyones_permissions(state)
        admins = [name for name, permissions in everyone.items() if permissions.admin.answer is Answer.YES]
        return cls(site, state.mode, tuple(name for name in admins if arn.parse(name).resource))

    def without(self, denied: Iterable[str]) -> Self:
        """Whatever is mapped, these cannot help. Nor can the SSO role that one of them has replaced."""
        gone = {_lineage(principal) for principal in denied}
        return replace(self, admins=tuple(admin for admin in self.admins if _lineage(admin) not in gone))

    @property
    def cluster(self) -> str:
        return self.site.name or placeholder("CLUSTER")

    @property
    def region_flag(self) -> tuple[str, ...]:
        return ("--region", self.site.region) if self.site.region else ()

    @property
    def has_entries(self) -> bool:
        return self.mode in ("API", "API_AND_CONFIG_MAP")

    def aws(self, *words: str) -> str:
        return shell("aws", *words, *self.region_flag)

    def eks(self, call: str, *words: str) -> str:
        return self.aws("eks", call, "--cluster-name", self.cluster, *words)

    def describe_cluster(self, query: str) -> str:
        return self.aws("eks", "describe-cluster", "--name", self.cluster, "--query", query)

    def denyline_check(self, *flags: str) -> str:
        """It pulls, so it needs a name that EKS knows even where the logs came with none."""
        return shell("denyline", "check", "--cluster", shown_name(self.site.alias) or self.cluster, *flags)

    def kubectl(self, *words: str) -> str:
        if not self.site.arn:
            return shell("kubectl", *words)
        return shell("kubectl", "--context", self.site.arn, *words)

    def explain(self) -> str:
        return shell("denyline", "explain", "--cluster", self.site.arn or self.cluster)

    def connect(self) -> Step:
        """For steps that call the cluster's API server. They name its context, so they never reach another."""
        summary = f"Connect to the cluster as {self._who_can_connect()}."
        return Step(Phase.PREPARE, summary, self.aws("eks", "update-kubeconfig", "--name", self.cluster))

    def check_the_account(self) -> list[Step]:
        """For steps that call EKS. Another account may have a cluster of the same name."""
        if not self.site.arn:
            return []
        found = output_of(f"{self.describe_cluster('cluster.arn')} --output text")
        summary = f"Make sure that your AWS credentials are for the account {self.site.account}."
        return [Step(Phase.PREPARE, summary, shell("test", found, "=", self.site.arn))]

    def confirm(self) -> Step:
        return follow_up("See that the denials have stopped. A changed identity can take 15 minutes.", self.explain())

    def _who_can_connect(self) -> str:
        if self.admins:
            return "an admin, such as " + " or ".join(map(self._named, self.admins[:_MAX_ADMINS_NAMED]))
        if self.has_entries:
            return "an admin. None is in view, but whoever may call EKS can give themselves an access entry"
        return "an admin. None is in view, but the cluster's creator is one unless that was changed"

    def _named(self, principal: str) -> str:
        return principal if is_of_another_account(principal, self.site.account) else arn.short(principal)


def _lineage(principal: str) -> tuple[str, str]:
    """Equal for a principal's spellings, and for the roles that one SSO permission set has had."""
    return arn.parse(principal).account, arn.permission_set_of(principal).lower() or arn.identity(principal)
