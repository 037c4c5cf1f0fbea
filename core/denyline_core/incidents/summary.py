"""An incident in two sentences: who is denied since when, and why."""

from collections.abc import Sequence

from denyline_core.common import arn
from denyline_core.common.times import stamp
from denyline_core.common.words import clip, count, listing
from denyline_core.diagnosis.causes.pods.callers import is_image_pull, shows_a_pod
from denyline_core.diagnosis.causes.pods.efs_mount_refused import efs_mount_refused
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.reasons import Reason
from denyline_core.history.rollouts import FAILED, Rollout
from denyline_core.incidents.sample import Sample


def summarize(
    leading: Sequence[Episode], sample: Sample, rollouts: Sequence[Rollout], because: str, *, is_over: bool
) -> str:
    """`leading` has one episode for each principal."""
    known = [rollout for rollout in rollouts if not rollout.inferred]
    sentences = _who_and_when(leading, sample, known, is_over), _capitalized(because), _all_printed_403s(sample)
    return " ".join(filter(None, sentences))


def _all_printed_403s(sample: Sample) -> str:
    """The cause of a printed 403 speaks of one request, and a paste often holds several."""
    printed = [episode for episode in sample.episodes if episode.reason == Reason.PRINTED_FORBIDDEN and episode.verb]
    requests = sorted({clip(f"{episode.verb} {episode.resource}", 100) for episode in printed})
    if len(requests) <= 1:
        return ""
    opening = "Among others" if sample.tally.other_requests else "In all"
    return f"{opening}, these requests were refused: {listing(requests, most=10)}."


def _who_and_when(leading: Sequence[Episode], sample: Sample, rollouts: Sequence[Rollout], is_over: bool) -> str:
    episodes, tally = sample
    names = arn.short_names(episode.principal for episode in leading if episode.principal)
    who = listing([clip(name, 100) for name in names])
    start = stamp(min(episode.first_seen for episode in episodes))
    denials = tally.all_denials
    how_often = "once" if denials == 1 else count(denials, "time")
    when = _when(episodes, is_over=is_over)
    to_be = _to_be(is_over=is_over, is_plural=len(leading) > 1)
    match leading[0].family:
        case Family.ROLLOUT if leading[0].reason in (Reason.EVICTION_BLOCKED, Reason.ROLLOUT_FAILED):
            return _how_it_stands(rollouts, start, is_over=is_over)
        case Family.ROLLOUT if leading[0].reason == Reason.LAUNCH_FAILED:
            return (
                f"New instances of {who or 'a node group'} could not be launched, from {start}{_effect_on(rollouts)}."
            )
        case Family.ROLLOUT:
            return f"New instances of {who or 'a node group'} failed to join, from {start}{_effect_on(rollouts)}."
        case Family.AWS_AUTH | Family.TOOL:
            failed = _first_failed(rollouts)
            return f"The {failed.title} failed." if failed else ""
        case Family.FORBIDDEN:
            kinds = sorted({str(episode.kind_of_request) for episode in episodes})
            requests = listing(kinds, most=2, unnamed=tally.other_requests)
            return f"{who} {to_be} forbidden {how_often}{when} ({requests}){_effect_on(rollouts)}."
        case Family.POD:
            return f"{_what_failed(leading[0], who)} failed {how_often}{when}."
    return f"{who or 'An unnamed caller'} {to_be} denied {how_often}{when}{_effect_on(rollouts)}."


def _what_failed(episode: Episode, who: str) -> str:
    if is_image_pull(episode):
        return f"A node's image pulls for {who or 'a pod'} have"
    if episode.reason == efs_mount_refused.id:
        return f"EFS mounts for {who} have" if who else "EFS mounts have"
    if who or shows_a_pod(episode):
        return f"AWS calls of {who or 'a pod'} have"
    return "A program's AWS calls have"


def _when(episodes: Sequence[Episode], *, is_over: bool) -> str:
    starts = [episode.first_seen for episode in episodes if not episode.time_unknown]
    if not starts:
        return ""
    return f" {'from' if is_over else 'since'} {stamp(min(starts))}"


def _how_it_stands(rollouts: Sequence[Rollout], start: str, *, is_over: bool) -> str:
    if failed := _first_failed(rollouts):
        return f"The {failed.title}, started at {start}, failed."
    which = f"The {rollouts[0].title}, started at {start}," if rollouts else "An upgrade"
    if is_over:
        return f"{which} was stuck for a time."
    is_under_way = all(rollout.is_launching for rollout in rollouts)
    return f"{which} {'is' if is_under_way else 'got'} stuck."


def _to_be(*, is_over: bool, is_plural: bool) -> str:
    if is_over:
        return "were" if is_plural else "was"
    return "have been" if is_plural else "has been"


def _effect_on(rollouts: Sequence[Rollout]) -> str:
    if failed := _first_failed(rollouts):
        return f", and the {failed.title} failed"
    if rollouts:
        return f", during the {rollouts[0].title}"
    return ""


def _first_failed(rollouts: Sequence[Rollout]) -> Rollout | None:
    return next((rollout for rollout in rollouts if rollout.status in FAILED), None)


def _capitalized(sentence: str) -> str:
    """Only our own words get a capital: a name must stay as it is spelled."""
    if sentence.startswith(("service account ", "someone ")):
        return sentence[0].upper() + sentence[1:]
    return sentence
