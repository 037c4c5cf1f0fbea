"""The write that left aws-auth unable to parse."""

from datetime import datetime
from itertools import takewhile

from denyline_core.diagnosis.blame import Blame
from denyline_core.history.history import History, Version


def find_blame(history: History, moment: datetime) -> Blame | None:
    """Blames the first of the run of broken versions that was in force at this moment."""
    past = history.versions_until(moment)
    broken_run = list(takewhile(_is_broken, reversed(past)))
    if not broken_run:
        return None
    first_broken = broken_run[-1]
    repairs = (version.change for version in history.versions()[len(past) :] if not _is_broken(version))
    return Blame(first_broken.change, certain=first_broken.before is not None, repair=next(repairs, None))


def _is_broken(version: Version) -> bool:
    return version.after is not None and bool(version.after.broken)
