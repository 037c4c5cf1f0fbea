"""The aws-auth ConfigMap, which maps IAM roles and users to Kubernetes users, read as the authenticator reads it.

Each of its three sections is a YAML document of its own. A syntax error empties that whole section and leaves the
other two. A value of the wrong type only empties that value. See `ParseMap` in
https://github.com/kubernetes-sigs/aws-iam-authenticator/blob/03217445fb01e5764a3e2a1a4b8ca74f05099f18/pkg/mapper/configmap/configmap.go
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from denyline_core.cluster import row_by_row, section_yaml
from denyline_core.cluster.aws_auth_rows import Fault, Row
from denyline_core.cluster.sections import Sections, text_of
from denyline_core.common import arn

SECTIONS = ("mapRoles", "mapUsers", "mapAccounts")


@dataclass(frozen=True)
class AwsAuth:
    data: Mapping[str, str]
    rows: tuple[Row, ...] = ()
    accounts: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()

    @cached_property
    def effective(self) -> dict[str, Row]:
        """The row that wins for each lower-case ARN: the last of its section, and mapRoles before mapUsers."""
        winner_last = sorted(self.rows, key=lambda row: row.section == "mapRoles")
        return {row.arn.lower(): row for row in winner_last if row.in_right_section}

    @property
    def broken(self) -> tuple[Fault, ...]:
        """The faults that cost a whole section."""
        return tuple(fault for fault in self.faults if fault.empties_section)

    def as_far_as_it_concerns(self, principal: str) -> "AwsAuth":
        """Without the rows that can neither map the principal nor be a near miss."""
        stems = (arn.stem(principal), arn.ANY_STEM)
        return replace(self, rows=tuple(row for row in self.rows if row.stem in stems))


def parse(data: Mapping[str, str]) -> AwsAuth | None:
    """Read a ConfigMap's `data`. None means that it is past our limits, so its content is unknown."""
    given = Sections.of(data).pieces
    pieces = {name: given[name] for name in SECTIONS if name in given}
    rows: list[Row] = []
    accounts: list[str] = []
    faults: list[Fault] = []
    for name, own in pieces.items():
        section = row_by_row.read(name, own) or section_yaml.read(name, text_of(own))
        if section is None:
            return None
        rows += section.rows
        accounts += section.accounts
        faults += section.faults
    return AwsAuth(Sections(pieces), tuple(rows), tuple(accounts), tuple(faults))
