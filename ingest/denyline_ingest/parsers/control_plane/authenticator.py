"""Parsing the lines of aws-iam-authenticator into rows of `auth_lines`."""

import polars as pl

from denyline_ingest.parsers.common import logfmt, memory_db
from denyline_ingest.parsers.common.timestamps import parse_time_column
from denyline_ingest.parsers.control_plane.denial_reasons import reasons_of

MAX_TEXT = 4000
# Only a line about a request has this field.
REQUEST = " path=/authenticate"
# The authenticator's other messages. external-dns and others write the same format, so the format alone says nothing.
NOTES = r"""(?x:
    Received\ aws-auth
    | Resetting\ configmap
    | [Ee]rrors?\ parsing\ config\ ?map
    | There\ was\ an\ error\ parsing\ the\ config
    | Watch\ channel\ closed
    | Calling\ ec2:Describe
    | Making\ Batch\ Query
    | additional\ arn\ comparison
    | mapping\ IAM
    | starting\ mapper
)"""
# Deep in a pod's log, an event is found only if it holds one of these.
KEYWORDS = ("/authenticate", "access denied", "access granted", "arn:aws", "aws-auth", "configmap", "config map")
NOTE = rf'^time="[^"]*" level=\w+ msg="{NOTES}'
WHOLE_LINE = rf"""(?x)
    ^ time="[^"]*" \ level=\w+
    (?: \ [\w.-]+ = (?: {logfmt.QUOTED} | [^\ "]* ) )+ $    # and then nothing but fields
"""

_KEYS = ("time", "level", "msg", "arn", "client", "error", "session", "userid", "uid", "username", "groups")
_ROLE_ID = "^A[A-Z0-9]{15,}$"

_arn = pl.col("arn")
_kind = pl.col("kind")
_msg = pl.col("msg").str.strip_chars()


def parse(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each line. Its `kind` is granted, denied, sts for STS's answer before either, or note."""
    fields = logfmt.split(lines.with_columns(digest=memory_db.md5(lines["line"])), _KEYS)
    rows = fields.with_columns(kind=_kind_of_line(), ts=parse_time_column(pl.col("time")), arn=_arn.fill_null(""))
    rows = rows.sort("row").with_columns(message=_message())
    # A few ARNs are on most lines.
    arns = rows.select("arn").unique().with_columns(principal=principal(), session_of_arn=_session_of_arn())
    rows = rows.join(arns, on="arn", how="left", maintain_order="left")
    # Lazily, so that an expression which is used twice is worked out once.
    columns = rows.lazy().select(
        "row",
        "sent",
        "id",
        "ts",
        "digest",
        "kind",
        "message",
        "principal",
        client=pl.col("client").fill_null(""),
        session=_session(),
        role_id=_role_id(),
        username=pl.when(_kind == "granted").then(pl.col("username").fill_null("")),
        groups=pl.col("groups").str.strip_chars("[]").str.replace_all(" ", "\n", literal=True).fill_null(""),
        reason=reasons_of(rows),
        raw=_evidence(),
    )
    return columns.collect(engine="in-memory")


def _kind_of_line() -> pl.Expr:
    return (
        pl.when(_msg == "STS response")
        .then(pl.lit("sts"))
        .when(_msg == "access granted")
        .then(pl.lit("granted"))
        .when(_msg.str.starts_with("access denied"))
        .then(pl.lit("denied"))
        .otherwise(pl.lit("note"))
    )


def _message() -> pl.Expr:
    return pl.when(_kind.is_in(["denied", "note"])).then(pl.coalesce("error", _msg).str.head(MAX_TEXT))


def principal() -> pl.Expr:
    """arn:P:sts::A:assumed-role/R/S becomes arn:P:iam::A:role/R."""
    parts = _arn.str.splitn("/", 3).struct
    account = parts[0].str.strip_suffix("assumed-role").str.replace(":sts:", ":iam:", literal=True)
    is_assumed_role = parts[0].str.ends_with(":assumed-role")
    return pl.when(is_assumed_role).then(account + "role/" + parts[1]).otherwise(_arn).fill_null("")


def _session_of_arn() -> pl.Expr:
    is_assumed_role = _arn.str.contains(":assumed-role/", literal=True)
    return pl.when(is_assumed_role).then(_arn.str.splitn("/", 3).struct[2])


def _session() -> pl.Expr:
    return pl.when(_kind == "sts").then(pl.coalesce("session", "session_of_arn")).fill_null("")


def _role_id() -> pl.Expr:
    """A changed id is evidence, so one that was redacted in a paste is dropped."""
    role_id = pl.coalesce("userid", pl.col("uid").str.splitn(":", 3).struct[2])
    return pl.when(role_id.str.contains(_ROLE_ID)).then(role_id).fill_null("")


def _evidence() -> pl.Expr:
    """The text of a line is kept only where something went wrong."""
    is_warning = (_kind == "note") & (pl.col("level") != "info")
    return pl.when((_kind == "denied") | is_warning).then(pl.col("line").str.head(MAX_TEXT))
