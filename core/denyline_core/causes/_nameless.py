"""What the causes whose denials name nobody share."""

from denyline_core.case import Case
from denyline_core.fixes import Step, check
from denyline_core.words import listing


def find_the_caller(case: Case) -> Step:
    if hints := case.episode.hints:
        return check(f"The line names nobody. The 401s of the same seconds came from {listing(hints, most=5)}.")
    return check("The line names nobody. The audit log's 401s of the same seconds show its address and user agent.")
