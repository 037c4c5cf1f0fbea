"""What the parsers hand to the store: events, changes and facts that are written in one transaction."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import polars as pl

from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import Fact

Table = Literal["auth_lines", "audit_requests", "app_errors", "unparsed"]

# On its way into the store a body is also held as JSON, in a frame, and by DuckDB.
_COPIES_OF_A_BODY = 4


class TrailChange(NamedTuple):
    """A CloudTrail change belongs to an account, and to whichever cluster has this EKS name there."""

    change: Change
    account: str
    region: str = ""
    eks_name: str = ""


@dataclass
class Batch:
    """Each frame has its table's columns, and `mark`: equal for two rows only if they are one event read twice."""

    frames: list[tuple[Table, pl.DataFrame]] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    trail: list[TrailChange] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    # Recognised, but of no use to us: a routine CloudTrail record, or a pod's ordinary line.
    passed_over: int = 0

    def add(self, table: Table, frame: pl.DataFrame) -> None:
        if not frame.is_empty():
            self.frames.append((table, frame))

    def extend(self, later: Self) -> None:
        """Take in a later batch. This leaves one frame for each table."""
        by_table: dict[Table, list[pl.DataFrame]] = defaultdict(list)
        for table, frame in (*self.frames, *later.frames):
            by_table[table].append(frame)
        self.frames = [(table, pl.concat(frames, how="diagonal")) for table, frames in by_table.items()]
        self.changes += later.changes
        self.trail += later.trail
        self.facts += later.facts
        self.passed_over += later.passed_over

    def split_off(self, rows: int) -> "Batch":
        """Keep at most so many rows of each frame, and return the later ones."""
        rest = Batch()
        for table, frame in self.frames:
            rest.add(table, frame[rows:])
        self.frames = [(table, frame[:rows]) for table, frame in self.frames]
        return rest

    def __len__(self) -> int:
        events = sum(frame.height for _, frame in self.frames)
        return events + len(self.changes) + len(self.trail) + len(self.facts)

    @property
    def estimated_bytes(self) -> int:
        """One write of aws-auth can outweigh hundreds of events."""
        bodies = sum(len(text) for change in self.changes for text in (change.data or {}).values())
        return _COPIES_OF_A_BODY * bodies + sum(int(frame.estimated_size()) for _, frame in self.frames)

    @property
    def recognised(self) -> int:
        """How many lines and records were understood. A change from the audit log counts as its request."""
        events = sum(frame.height for table, frame in self.frames if table != "unparsed")
        return events + len(self.trail) + len(self.facts) + self.passed_over
