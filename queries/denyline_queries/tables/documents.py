"""The JSON in which changes and facts are stored. Duplicates are found by this text, so it must never change."""

import json
from collections.abc import Mapping
from hashlib import md5
from typing import Any
from uuid import UUID

from pydantic import TypeAdapter

from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import Fact

_CHANGE = TypeAdapter(Change)
_FACT: TypeAdapter[Fact] = TypeAdapter(Fact)


def dump_change(change: Change) -> str:
    return _to_json(_CHANGE.dump_python(change, exclude_defaults=True))


def digest_of_body(body: Mapping[str, Any]) -> str:
    """Tells the content of one write from that of another."""
    return digest_of(json.dumps(dict(body), separators=(",", ":"), ensure_ascii=False))


def digest_of(text: str) -> str:
    """As `md5(text)::UUID` has it in SQL."""
    return str(UUID(md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()))


def load_change(doc: str) -> Change:
    return _CHANGE.validate_json(doc)


def dump_fact(fact: Fact) -> str:
    fields = _FACT.dump_python(fact, exclude_defaults=True)
    # The kind is always at its default, but says which type to read the rest as.
    return _to_json(fields | {"kind": fact.kind})


def load_fact(doc: str) -> Fact:
    return _FACT.validate_json(doc)


def _to_json(fields: dict[str, Any]) -> str:
    text = json.dumps(fields, default=str, ensure_ascii=False)
    # JSON can hold half a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="replace").decode()
