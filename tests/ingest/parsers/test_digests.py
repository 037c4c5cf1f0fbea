"""A store knows an event again by its digest, so that of a given line must never change."""

import json

import pytest

from denyline_ingest.parsers.common.records import LogLine, frame_of
from denyline_ingest.parsers.parser import Parser
from tests.cast import NOON
from tests.ingest.samples import LINE

REQUEST = {
    "kind": "Event",
    "apiVersion": "audit.k8s.io/v1",
    "auditID": "0b1c2d3e-0000-4000-8000-000000000001",
    "stage": "ResponseComplete",
    "verb": "get",
    "responseStatus": {"code": 403},
    "requestReceivedTimestamp": "2026-03-10T12:00:00.123456Z",
}
REFUSED = "operation error STS: api error AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity"
DIGESTS = {
    "auth_lines": (LogLine(f"{LINE}\r\n"), 10930304039126089236),
    "audit_requests": (LogLine(json.dumps(REQUEST)), 582349309005261280),
    "app_errors": (LogLine(f'time="2026-03-10T12:00:00Z" level=error msg="{REFUSED}"'), 313657368177593549),
    "unparsed": (LogLine("not an \u00e9vent", stream="authenticator-1"), 17631957964290979924),
}


@pytest.mark.parametrize("copies", [1, 300])
@pytest.mark.parametrize("table", DIGESTS)
def test_a_line_keeps_its_digest(table, copies):
    line, digest = DIGESTS[table]
    ((stored_in, rows),) = Parser(NOON).parse(frame_of([line] * copies)).frames
    assert (stored_in, set(rows["digest"])) == (table, {digest})
