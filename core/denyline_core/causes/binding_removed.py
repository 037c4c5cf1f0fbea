import json

from denyline_core.blame import Blame
from denyline_core.blame.rbac import Binding, access_policy_of, binding_of
from denyline_core.case import Case
from denyline_core.finding import Finding, by, cause
from denyline_core.fixes import Step, back_up, check, role_arn, shell, write
from denyline_core.words import listing


@cause("binding-removed", "A permission was taken away")
def binding_removed(case: Case) -> Finding | None:
    """A binding, role rule, group or access policy that allowed this request is gone, or a new entry overrode the row.

    Earlier allowed requests name what allowed them, and only a change to that is blamed.
    """
    episode = case.episode
    binding, policy = binding_of(episode.allowed_by), access_policy_of(episode.allowed_by)
    if episode.reason == "allow" or not (binding or policy or _lost_groups(case)):
        return None
    if lost := _lost_groups(case):
        blame = case.blame if case.before.groups is None or set(lost) & set(case.before.groups) else None
        did = by(blame, f"took {listing(lost)} from it", f"It no longer has {listing(lost)}")
        overridden = case.during.via == "access-entry" and case.before.via == "aws-auth"
        how = ": a new access entry overrides its aws-auth row" if overridden else ""
        return Finding(f"{did}{how}.", _restore_groups(case, lost), blame)
    blame = case.revoked
    if blame is None and episode.name:
        return None  # The earlier request may have been for another object, which a rule allows by name.
    source = blame.change.target if blame and binding else binding.targets[0] if binding else "an access policy"
    did = by(blame, f"{blame and blame.change.action}d {source}", f"No change to {source} is in view")
    steps = _restore_binding(case, binding, blame) if binding else _restore_policy(case, policy, blame)
    return Finding(f"{did}, which used to allow this.", steps, blame, "confirmed" if blame else "likely")


def _lost_groups(case: Case) -> list[str]:
    """The groups through which the request was allowed, and which the principal no longer has."""
    episode = case.episode
    binding = binding_of(episode.allowed_by)
    if binding:
        needed = {binding.subject} if binding.subject_kind == "Group" else set()
    else:
        # system:masters is allowed everything, with no reason logged.
        needed = {"system:masters"} & {*episode.success_groups, *(case.before.groups or ())}
    return sorted(needed - set(episode.groups))


def _restore_groups(case: Case, lost: list[str]) -> list[Step]:
    fix, entry = case.fix, case.during.entry
    if not (entry and case.during.via == "access-entry"):
        return fix.edit_aws_auth(f"In the row of {case.episode.principal}, put {listing(lost)} back under groups.")
    principal = ("--principal-arn", entry.principal)
    if "system:masters" in lost:
        admin = f"arn:{entry.principal.split(':')[1]}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
        change = fix.associate(entry.principal, case.who, admin, ())
    else:
        groups = ("--kubernetes-groups", *(entry.groups or ()), *lost)
        change = write(f"Give {case.who} its groups back.", fix.eks("update-access-entry", *principal, *groups))
    return [back_up("the entry", fix.eks("describe-access-entry", *principal), "entry.json"), change, fix.confirm()]


def _restore_binding(case: Case, binding: Binding, blame: Blame | None) -> list[Step]:
    fix, episode = case.fix, case.episode
    on_role = blame is not None and "binding" not in blame.change.target.split()[0]
    kind, name = (binding.role_kind.lower(), binding.role) if on_role else (binding.kind.lower(), binding.name)
    place = () if kind.startswith("cluster") else ("--namespace", binding.namespace)
    if blame is None:
        return [check("See whether it still names this caller.", fix.kubectl("get", kind, name, *place, "-o", "yaml"))]
    if blame.change.action != "delete":
        lost = f"a rule for {episode.request}" if on_role else f"the {binding.subject_kind} {binding.subject}"
        change = write(f"Put back {lost}.", fix.kubectl("edit", kind, name, *place))
    elif blame.previous and blame.previous.document:
        metadata = {"name": name} | ({"namespace": binding.namespace} if place else {})
        proper = binding.role_kind if on_role else binding.kind
        manifest = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": proper, "metadata": metadata}
        printed = shell("printf", "%s", json.dumps(manifest | blame.previous.document))
        change = write("Create it as it last stood.", f"{printed} | {fix.kubectl('create', '--filename', '-')}")
    elif on_role:
        resource, slash, part = episode.resource.partition("/")
        group = f".{episode.api_group}" if episode.api_group else ""
        rule = (f"--verb={episode.verb}", f"--resource={resource}{group}{slash}{part}")
        change = write(
            "Its rules are not in the log. This is the least.", fix.kubectl("create", kind, name, *place, *rule)
        )
    else:
        account, _, namespace = binding.subject.partition("/")
        subject = f"{namespace}:{account}" if binding.subject_kind == "ServiceAccount" else binding.subject
        words = (f"--{binding.role_kind.lower()}={binding.role}", f"--{binding.subject_kind.lower()}={subject}")
        summary = "Create it again. It may have had other subjects, which the log does not show."
        change = write(summary, fix.kubectl("create", kind, name, *place, *words))
    saved = back_up(f"the {kind}s", fix.kubectl("get", kind, *place, "-o", "yaml"), f"{kind}s.yaml")
    return [fix.connect(), saved, change, fix.confirm()]


def _restore_policy(case: Case, policy: str, blame: Blame | None) -> list[Step]:
    fix, episode = case.fix, case.episode
    principal = blame.change.target if blame else role_arn(episode.principal)
    listed = fix.eks("list-associated-access-policies", "--principal-arn", principal)
    if blame is None:
        return [check(f"See whether it still has {policy}.", listed)]
    former = blame.previous.policy if blame.previous else None
    kept = blame.change.policy.namespaces if blame.change.policy else ()
    # Where the old scope is unknown, give back only what was refused.
    namespaces = former.namespaces if former else (*kept, episode.namespace) if episode.namespace else ()
    return [
        back_up("its policies", listed, "policies.json"),
        fix.associate(principal, case.who, policy, namespaces),
        fix.confirm(),
    ]
