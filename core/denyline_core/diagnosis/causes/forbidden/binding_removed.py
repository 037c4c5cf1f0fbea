from denyline_core.access import names
from denyline_core.access.resolve import Via
from denyline_core.cluster.bindings import Binding, access_policy_of, binding_of
from denyline_core.diagnosis.blame import Blame
from denyline_core.diagnosis.blame.identity import GRANT_CACHE
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.forbidden import restoring, restoring_rbac
from denyline_core.diagnosis.causes.forbidden.case import ForbiddenCase
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.finding import Cure, Finding, who_did
from denyline_core.fixes.entries import list_policies
from denyline_core.fixes.iam import full_arn
from denyline_core.fixes.steps import check


@cause("binding-removed", "A permission was taken away", Trait.IMPLIES_FORMER_ACCESS, Trait.WORTH_SEARCHING_BACK)
def binding_removed(case: ForbiddenCase) -> Finding | None:
    """A binding, role rule, group or access policy that allowed this request was removed.

    A new access entry that overrides the aws-auth row has the same effect. The audit log records what allowed the
    earlier requests, and only a change to that is named as the trigger.
    """
    if case.refused_by_admission:
        return None
    return _lost_group(case) or _lost_username(case) or _lost_binding(case) or _lost_policy(case)


def _lost_group(case: ForbiddenCase) -> Finding | None:
    episode = case.episode
    group = _allowing_group(episode)
    if group in episode.groups:
        return None
    blame = case.identity.groups.get(group)
    groups_before = blame.before.groups if blame and blame.before else None
    if group not in (*episode.success_groups, *(groups_before or ())):
        return None
    if groups_before is not None and group not in groups_before:
        blame = None  # It had lost the group before that change.
    happened = who_did(blame, f"took {group} from it", otherwise=f"It no longer has {group}")
    return restoring.group(case, group, blame).finding(f"{happened}{_how(blame)}.", blame)


def _allowing_group(episode: Episode) -> str:
    """system:masters is allowed everything, with no reason logged."""
    binding = binding_of(episode.allowed_by)
    if binding and binding.subject_kind == "Group":
        return binding.subject
    return names.MASTERS


def _lost_username(case: ForbiddenCase) -> Finding | None:
    episode = case.episode
    binding = binding_of(episode.allowed_by)
    if binding is None or not _names_another_user(binding, episode):
        return None
    blame = case.identity.username
    if blame is None or episode.success_at is None or episode.success_at > blame.change.at + GRANT_CACHE:
        return None
    former = blame.before.username if blame.before else ""
    happened = who_did(blame, "changed its user name", otherwise="Its user name changed")
    because = f"{happened}{_how(blame)}, and {binding.target} names {binding.subject}."
    return restoring.username(case, former or binding.subject, blame).finding(because, blame)


def _lost_binding(case: ForbiddenCase) -> Finding | None:
    if case.lost_binding:
        binding, blame = case.lost_binding
        return _taken_away(blame, blame.change.target, restoring_rbac.binding_or_role(case, binding, blame))
    allowing = binding_of(case.episode.allowed_by)
    # With no change in view, the earlier request may have been for an object that a rule names, or by another user.
    if allowing is None or case.episode.name or _names_another_user(allowing, case.episode):
        return None
    return _taken_away(None, allowing.target, restoring_rbac.look_at_binding(case, allowing))


def _lost_policy(case: ForbiddenCase) -> Finding | None:
    policy = access_policy_of(case.episode.allowed_by)
    if not policy:
        return None
    if case.lost_policy:
        return _taken_away(case.lost_policy, "an access policy", restoring.policy(case, policy, case.lost_policy))
    if case.episode.name:
        return None
    policies = list_policies(case.commands, full_arn(case.episode.principal, case.commands.site.account))
    look = check(f"See whether it still has {policy}.", policies)
    return _taken_away(None, "an access policy", Cure([look]))


def _taken_away(blame: Blame | None, what: str, cure: Cure) -> Finding:
    unseen = f"No change to {what} is in view"
    if blame is None:
        return cure.finding(f"{unseen}, which used to allow this.", confidence="likely")
    # Associating a policy again replaces its scope.
    is_narrowed = blame.change.kind == "access-policy" and blame.change.action != "delete"
    happened = who_did(blame, f"narrowed {what}" if is_narrowed else f"{blame.change.action}d {what}", otherwise=unseen)
    return cure.finding(f"{happened}, which used to allow this.", blame)


def _names_another_user(binding: Binding, episode: Episode) -> bool:
    return binding.subject_kind == "User" and binding.subject != episode.username


def _how(blame: Blame | None) -> str:
    if blame is None or blame.before is None or blame.after is None:
        return ""
    if blame.before.via is Via.AWS_AUTH and blame.after.via is Via.ACCESS_ENTRY:
        return ": a new access entry overrides its aws-auth row"
    return ""
