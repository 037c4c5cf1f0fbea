from collections.abc import Iterator

from denyline_core.common.times import stamp
from denyline_core.common.words import count, duration, listing
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.rollouts.case import RolloutCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.failure_codes import WEBHOOK_KINDS
from denyline_core.fixes.steps import Step, check, verify, write
from denyline_core.history.drains import DrainedWorkload, EvictionRefusal

_MAX_EXPLAINED = 5

_WHY = {
    EvictionRefusal.BUDGET_TOO_TIGHT: "the budget {budget} needs every healthy pod that it has",
    EvictionRefusal.PODS_UNHEALTHY: "the budget {budget} has fewer healthy pods than it needs",
    EvictionRefusal.BUDGET_NOT_COMPUTED: "Kubernetes has not worked out what the budget {budget} allows",
    EvictionRefusal.BUDGET: "a disruption budget forbids it, which the log does not name",
    EvictionRefusal.SEVERAL_BUDGETS: "more than one disruption budget selects the pod, so waiting does not help",
    EvictionRefusal.WEBHOOK_DENIED: "the admission webhook {webhook} denies it",
    EvictionRefusal.WEBHOOK_FAILED: "the admission webhook {webhook} does not answer, and fails closed",
}
_CURES = {
    EvictionRefusal.BUDGET_TOO_TIGHT: (
        "If a replica of {workload} is not ready, fix it. If all are, add a replica, or have its owner change "
        "{budget} to allow one disruption, as maxUnavailable: 1 does."
    ),
    EvictionRefusal.PODS_UNHEALTHY: (
        "Get the pods of {workload} ready, or add replicas until {budget} has more than it needs. Where the refused "
        "pod is itself broken, unhealthyPodEvictionPolicy: AlwaysAllow in the budget lets it go."
    ),
    EvictionRefusal.BUDGET_NOT_COMPUTED: (
        "Fix what the conditions of {budget} report. Often its selector also matches the pods of a Job."
    ),
    EvictionRefusal.BUDGET: "Give the budget of {workload} room: get its pods ready, or add a replica.",
    EvictionRefusal.SEVERAL_BUDGETS: "Change the selectors so that exactly one budget has the pods of {workload}.",
    EvictionRefusal.WEBHOOK_DENIED: (
        "Do what {webhook} asks for in its answer, or have the operator behind it move the pod of {workload}."
    ),
    EvictionRefusal.WEBHOOK_FAILED: "Get the service behind {webhook} running, and reachable from the control plane.",
}


@cause(
    "eviction-blocked",
    "A pod that cannot be evicted blocks the upgrade",
    reasons=[Reason.EVICTION_BLOCKED],
)
def eviction_blocked(case: RolloutCase) -> Finding | None:
    """A disruption budget or a webhook has refused EKS's eviction of a pod for ten minutes, or until EKS gave up.

    Drains by Karpenter, the autoscaler or a person do not count. This is not an access fault.
    """
    if not case.blockers:
        return None
    explained = case.blockers[:_MAX_EXPLAINED]
    sentences = [what_was_refused(blocker) for blocker in explained]
    if others := case.blockers[_MAX_EXPLAINED:]:
        sentences.append(f"Also refused: {listing([other.title for other in others])}.")
    if case.also_draining:
        sentences.append(
            f"The {listing([rollout.title for rollout in case.also_draining])} ran at the same time, "
            "and an eviction does not say which group it is for."
        )
    steps = [step for blocker in explained for step in _steps(blocker, case.commands)]
    is_certain = all(blocker.was_stuck and not blocker.is_ambiguous for blocker in case.blockers)
    return Finding(" ".join(sentences), steps, case.blame, "confirmed" if is_certain else "likely")


def what_was_refused(blocker: DrainedWorkload) -> str:
    assert blocker.refusal
    since = blocker.first_refused or blocker.first_tried
    length = (blocker.last_refused or since) - since
    how_often = "once,"
    if blocker.refusals > 1:
        how_often = f"{count(blocker.refusals, 'time')} in {duration(length)},"
    why = _filled_in(_WHY[blocker.refusal], blocker)
    return f"The eviction of {blocker.title} was refused {how_often} from {stamp(since)}: {why}."


def _steps(blocker: DrainedWorkload, commands: ClusterCommands) -> Iterator[Step]:
    assert blocker.refusal
    namespace = ("-n", blocker.namespace)
    pods = commands.kubectl("get", "pods", *namespace, "-o", "wide", "--show-labels")
    yield check(f"See which pods in {blocker.namespace} are ready, and on which node {blocker.pod} runs.", pods)
    yield write(_filled_in(_CURES[blocker.refusal], blocker))
    if blocker.webhook:
        webhooks = commands.kubectl("get", WEBHOOK_KINDS, "-o", "yaml")
        yield check(f"Find the service behind {blocker.webhook}.", webhooks)
    elif blocker.budget:
        budget = f"pdb/{blocker.budget}"
        yield check(f"Read the budget {blocker.budget}.", commands.kubectl("get", budget, *namespace, "-o", "yaml"))
        yield verify(f"See that {blocker.budget} allows a disruption.", commands.kubectl("get", budget, *namespace))
    else:
        budgets = commands.kubectl("describe", "pdb", *namespace)
        yield check(f"Find the budgets whose selectors match the labels of {blocker.pod}.", budgets)


def _filled_in(sentence: str, blocker: DrainedWorkload) -> str:
    return sentence.format(workload=blocker.title, budget=blocker.budget, webhook=blocker.webhook)
