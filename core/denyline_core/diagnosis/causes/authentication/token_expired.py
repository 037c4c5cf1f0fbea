import re
from datetime import UTC, datetime

from denyline_core.common.times import MINUTE, stamp
from denyline_core.common.words import duration
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.authentication.case import AuthenticationCase
from denyline_core.diagnosis.causes.authentication.nameless import find_the_caller
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(r"X-Amz-Date\ parameter\ is\ expired | Signature\ expired | RequestExpired")
_SIGNING_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")


@cause("token-expired", "Expired token", signature=_SIGNATURE)
def token_expired(case: AuthenticationCase) -> Finding:
    """The token was signed more than 15 minutes ago.

    If every denial has the same signing time, the client is reusing a cached token. If every token is equally old on
    arrival, the client's clock is slow.
    """
    episode = case.episode
    find = find_the_caller(episode)
    sign = check("Make the client sign a token for each call, through an exec plugin.", case.commands.eks("get-token"))
    clock = check("Check the caller's clock.", "timedatectl status")
    first_signed, last_signed = _signed_at(episode.first_message), _signed_at(episode.message)
    if first_signed and last_signed and episode.last_seen > episode.first_seen:
        if first_signed == last_signed:
            return Finding(f"A client kept sending one token that was signed at {stamp(first_signed)}.", [find, sign])
        first_age, last_age = episode.first_seen - first_signed, episode.last_seen - last_signed
        if abs(last_age - first_age) < MINUTE:
            because = f"Each token is {duration(last_age)} old on arrival, so the caller's clock is slow."
            return Finding(because, [find, clock])
    because = "The token was signed over 15 minutes earlier: it is cached, or the caller's clock is slow."
    return Finding(because, [find, sign, clock])


def _signed_at(message: str) -> datetime | None:
    found = _SIGNING_TIME.search(message)
    if found is None:
        return None
    try:
        return datetime.fromisoformat(found[0]).replace(tzinfo=UTC)
    except ValueError:
        return None
