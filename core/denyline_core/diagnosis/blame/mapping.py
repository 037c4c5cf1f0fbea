"""The change after which nothing maps a principal."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.access.flaws import Flaw, FlawKind
from denyline_core.access.resolve import Resolution, Via
from denyline_core.cluster.changes import Change
from denyline_core.common.times import END, INSTANT, SECOND
from denyline_core.diagnosis.blame import Blame
from denyline_core.diagnosis.episodes import Episode
from denyline_core.history.history import History
from denyline_core.history.trail import Trail, Transition


class Lockout(NamedTuple):
    trail: Trail
    # The moment whose state explains the episode.
    moment: datetime
    blame: Blame | None


def find_lockout(episode: Episode, history: History) -> Lockout:
    trail = history.trail(episode.principal, is_node=episode.is_node)
    for moment in _possible_moments(episode, trail):
        if blame := _blame_at(moment, episode, trail):
            return Lockout(trail, moment, blame)
    moment = _moment_without_blame(episode, trail)
    if trail.at(moment).via is not Via.ACCESS_ENTRY or _is_role_in_iam(episode, history):
        return Lockout(trail, moment, None)
    # An entry should have let it in and did not. Perhaps it never worked, and aws-auth hid that.
    trail = history.trail(episode.principal, is_node=episode.is_node, entry_dead=True)
    if episode.role_id_changed:
        return Lockout(trail, moment, None)
    return Lockout(trail, moment, _blame_at(moment, episode, trail))


def repair_after(trail: Trail, moment: datetime) -> Change | None:
    """The next change that maps the principal, or may: aws-auth is created without its content in the log."""
    for transition in trail.after(moment):
        if transition.before.via:
            continue
        went_out_of_view = transition.before.known and not transition.after.known
        if transition.after.via or went_out_of_view:
            return transition.change
    return None


def _possible_moments(episode: Episode, trail: Trail) -> list[datetime]:
    """Denials are stamped in whole seconds, and may go on for a moment after a repair."""
    moments = [episode.first_seen, episode.first_seen + SECOND - INSTANT]
    past = trail.until(episode.first_seen)
    if past and past[-1].after.via and episode.last_seen <= past[-1].change.settled:
        moments.append(past[-1].change.at - INSTANT)
    return moments


def _moment_without_blame(episode: Episode, trail: Trail) -> datetime:
    """No change explains this episode, so it continues whatever began the streak of denials."""
    if trail.at(episode.denied_since).via is Via.ACCESS_ENTRY:
        return episode.denied_since
    for moment in _possible_moments(episode, trail):
        if not trail.at(moment).via:
            return moment
    return episode.first_seen


def _is_role_in_iam(episode: Episode, history: History) -> bool:
    """IAM was read and has the very role that was denied, so a stale entry would already be known."""
    role = history.role_or_user(episode.principal)
    return role is not None and episode.role_id in ("", role.id)


def _blame_at(moment: datetime, episode: Episode, trail: Trail) -> Blame | None:
    if trail.at(moment).via:
        return None
    suspects = _suspects(moment, episode, trail)
    loss = next((transition for transition in suspects if _is_loss(transition, episode, trail)), None)
    if loss and _either_write_could_be_it(loss, suspects, episode):
        return None
    guilty = _guilty_transition(suspects, loss)
    if guilty is None:
        return None
    body_is_missing = guilty.change.kind == "aws-auth" and not guilty.after.known
    return Blame(
        guilty.change,
        certain=guilty.before.known and not body_is_missing,
        repair=repair_after(trail, moment),
        before=(loss or guilty).before,
        after=guilty.after,
    )


def _suspects(moment: datetime, episode: Episode, trail: Trail) -> list[Transition]:
    """The transitions since the principal was last mapped, less those that a later grant clears."""
    past = trail.until(moment)
    newest_first = reversed(range(len(past)))
    last_mapped = next((index for index in newest_first if past[index].before.via), 0)
    return [transition for transition in past[last_mapped:] if not _was_let_in_after(transition, episode)]


def _was_let_in_after(transition: Transition, episode: Episode) -> bool:
    """A later grant clears a change: something that we do not see went on mapping the principal."""
    if episode.success_at is None:
        return False
    if transition.before.known:
        return episode.success_at > transition.change.settled
    return episode.success_at > transition.change.at


def _is_loss(transition: Transition, episode: Episode, trail: Trail) -> bool:
    denials_began_earlier = episode.denied_since + SECOND <= transition.change.at
    if transition.before.via:
        # Denials that were already under way clear it, unless something had put them right in between.
        return not denials_began_earlier or _was_repaired_before(transition, episode, trail)
    is_first_in_view = transition.after.known and not transition.before.known
    if not is_first_in_view or denials_began_earlier:
        return False
    # A re-created role, on a cluster that has access entries, explains the denials as well as the write does.
    if episode.role_id_changed and trail.has_entries:
        return False
    # Nothing earlier is in view, so there must be other evidence that this took something away.
    return (
        episode.success_at is not None
        or _is_deletion_in_force(transition, episode, trail)
        or transition.after.has_flaw(FlawKind.INVALID)
    )


def _was_repaired_before(transition: Transition, episode: Episode, trail: Trail) -> bool:
    repair = repair_after(trail, episode.denied_since)
    return repair is not None and repair.at < transition.change.at


def _is_deletion_in_force(transition: Transition, episode: Episode, trail: Trail) -> bool:
    """aws-auth was deleted, and not written again before the denials began."""
    deletion = transition.change
    if deletion.kind != "aws-auth" or deletion.action != "delete":
        return False
    writes = (later.change for later in trail.after(deletion.at) if later.change.kind == "aws-auth")
    written_again = next((write.at for write in writes), END)
    return episode.denied_since <= written_again


def _either_write_could_be_it(loss: Transition, suspects: Sequence[Transition], episode: Episode) -> bool:
    """A write whose body was cut from the log, followed by another before any denial."""
    if loss.change.kind != "aws-auth" or loss.after.known:
        return False
    writes = (transition.change for transition in suspects if transition.change.kind == "aws-auth")
    return any(loss.change.at < write.at <= episode.denied_since for write in writes)


def _guilty_transition(suspects: Sequence[Transition], loss: Transition | None) -> Transition | None:
    """After an edit of aws-auth lost the mapping, a later edit of the same row may be what keeps it lost."""
    if loss is None:
        return _last_edit_of_its_row(suspects, None)
    if loss.change.kind == "aws-auth" and loss.change.action != "delete":
        return _last_edit_of_its_row(suspects, loss) or loss
    return loss


def _last_edit_of_its_row(suspects: Sequence[Transition], loss: Transition | None) -> Transition | None:
    if not suspects:
        return None
    present_flaw = suspects[-1].after.flaw
    for transition in reversed(suspects):
        if transition is loss:
            return None
        if not _changes_the_flaw(transition):
            continue
        if present_flaw and _made_the_row_wrong(transition, present_flaw, after_a_loss=loss is not None):
            return transition
        if loss and not present_flaw and _dropped_the_row_while_mending(transition):
            return transition
    return None


def _changes_the_flaw(transition: Transition) -> bool:
    both_in_view = transition.before.known and transition.after.known
    if transition.change.kind != "aws-auth" or not both_in_view:
        return False
    return _flaw_kind(transition.before) != _flaw_kind(transition.after)


def _made_the_row_wrong(transition: Transition, present_flaw: Flaw, *, after_a_loss: bool) -> bool:
    # A row for an SSO role's old name was right when it was written.
    if present_flaw.kind is FlawKind.SSO_RENAMED:
        return False
    # A row that may be another principal's does not outweigh a loss that was seen.
    if present_flaw.guessed and after_a_loss:
        return False
    return transition.after.has_flaw(present_flaw.kind)


def _dropped_the_row_while_mending(transition: Transition) -> bool:
    return transition.before.has_flaw(FlawKind.INVALID) and transition.change.action != "delete"


def _flaw_kind(mapping: Resolution) -> FlawKind | None:
    return mapping.flaw.kind if mapping.flaw else None
