"""Which cluster this is: its name, region and account, as far as they are known."""

from dataclasses import dataclass

from denyline_core.common import arn

# The alias under which logs are kept when they name no cluster.
UNNAMED = "default"


def shown_name(alias: str | None) -> str:
    """Empty for logs that name no cluster, so that nobody looks for one called "default"."""
    return "" if alias in (None, UNNAMED) else str(alias)


def label(alias: str) -> str:
    """For a heading or a cell, which cannot leave the name out."""
    return shown_name(alias) or "(unnamed)"


def cluster_flag(alias: str) -> tuple[str, ...]:
    """For a command that works on the store, which needs no flag for its only cluster."""
    return ("--cluster", alias) if shown_name(alias) else ()


@dataclass(frozen=True)
class Site:
    # What the user calls the cluster, which need not be what EKS calls it.
    alias: str
    arn: str = ""
    eks_name: str = ""

    @property
    def name(self) -> str:
        """The name that EKS knows; empty for logs that came with none."""
        if known := arn.parse(self.arn).name or self.eks_name:
            return known
        if self.alias == UNNAMED:
            return ""
        return self.alias

    @property
    def region(self) -> str:
        return arn.parse(self.arn).region

    @property
    def account(self) -> str:
        return arn.parse(self.arn).account
