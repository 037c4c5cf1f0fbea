"""The bodies of aws-auth, each once, in a form that is quick to load however many there are.

The JSON of a change has its whole body. A version mostly differs from the one before by a row, so here it is stored as
an edit of that one. A chain of edits begins with a whole body. Retention drops it once no change refers to it.
"""

import json
from collections.abc import Mapping, Set
from itertools import chain
from sys import intern
from typing import NamedTuple

from denyline_core.cluster.sections import Sections, pieces_of
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

_SQL = SqlFile(__name__)
_LONGEST_CHAIN = 200
_NO_BODY = Sections({})

# How to make a section from that of the body before. A text is a new piece, and [start, end] copies a run of pieces.
_Edit = list[str | list[int]]


class _BodyRow(NamedTuple):
    cluster: str
    body: str
    chain: int
    link: int
    doc: str


def add(db: Session, cluster: str, bodies: Mapping[str, Mapping[str, str]]) -> None:
    """Store those that are new. They come by digest. In the order of their writes they take the least room."""
    if not bodies:
        return
    stored = set(db.column(_SQL["stored_among"], cluster=cluster, bodies=list(bodies)))
    if stored.issuperset(bodies):
        return
    last_chain = db.rows(_BodyRow, _SQL["last_chain"], cluster=cluster)
    previous = _decoded(last_chain)[last_chain[-1].body] if last_chain else _NO_BODY
    chain_number, link = (last_chain[-1].chain, last_chain[-1].link + 1) if last_chain else (0, 0)
    rows = []
    for digest, data in bodies.items():
        if digest in stored:
            continue
        if link == _LONGEST_CHAIN:
            chain_number, link = chain_number + 1, 0
        body = Sections.of(data)
        doc = json.dumps(_edits(previous, body) if link else dict(data), ensure_ascii=False)
        rows.append(_BodyRow(cluster, digest, chain_number, link, doc))
        previous, link = body, link + 1
    db.insert("bodies", rows)


def load(db: Session, cluster: str, digests: Set[str]) -> dict[str, Sections]:
    """By digest. The others of their chains come along."""
    if not digests:
        return {}
    return _decoded(db.rows(_BodyRow, _SQL["chains_with"], cluster=cluster, bodies="\n".join(sorted(digests))))


def _edits(before: Sections, after: Sections) -> dict[str, _Edit]:
    return {section: _edit(before.pieces.get(section, ()), pieces) for section, pieces in after.pieces.items()}


def _edit(before: tuple[str, ...], after: tuple[str, ...]) -> _Edit:
    positions = {piece: position for position, piece in enumerate(before)}
    edit: _Edit = []
    for piece in after:
        position = positions.get(piece)
        if position is None:
            edit.append(piece)
        elif edit and isinstance(run := edit[-1], list) and run[1] == position:
            run[1] += 1
        else:
            edit.append([position, position + 1])
    return edit


def _decoded(rows: list[_BodyRow]) -> dict[str, Sections]:
    """The rows are whole chains, each in order."""
    bodies = {}
    body = _NO_BODY
    for row in rows:
        written = json.loads(row.doc)
        body = Sections({section: _pieces(text, body.pieces.get(section, ())) for section, text in written.items()})
        bodies[row.body] = body
    return bodies


def _pieces(written: str | _Edit, before: tuple[str, ...]) -> tuple[str, ...]:
    if isinstance(written, str):
        return pieces_of(written)
    parts = ((intern(part),) if isinstance(part, str) else before[part[0] : part[1]] for part in written)
    return tuple(chain.from_iterable(parts))
