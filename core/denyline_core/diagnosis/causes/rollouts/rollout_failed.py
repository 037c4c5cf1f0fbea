from denyline_core.cluster.facts import Problem
from denyline_core.common.words import clip, count, listing
from denyline_core.diagnosis import blocked_drains
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.rollouts.case import RolloutCase
from denyline_core.diagnosis.causes.rollouts.eviction_blocked import what_was_refused
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.failure_codes import next_checks
from denyline_core.fixes.steps import check, write
from denyline_core.history.rollouts import Rollout

_MAX_QUOTED = 3
_MAX_MESSAGE = 400


@cause("rollout-failed", "EKS reports that a rollout failed", reasons=[Reason.ROLLOUT_FAILED])
def rollout_failed(case: RolloutCase) -> Finding | None:
    """An update or the creation of a node group failed, and no other cause explains it.

    The incident quotes EKS's error code and says what to check next. It also names pods that kept being scheduled back
    onto a node that was being drained.
    """
    rollout = case.rollout
    if rollout is None:
        return None
    problems = list({problem.code: problem for problem in rollout.problems}.values())[:_MAX_QUOTED]
    sentences = [_quoted(problem) for problem in problems] or ["EKS gives no error for it."]
    steps = next_checks(rollout, problems, case.commands)
    returning = blocked_drains.returning(rollout) if rollout.evictions_failed else []
    if rollout.evictions_failed:
        sentences += _what_the_drain_shows(rollout)
    elif rollout.nodes_failed:
        sentences.append("What was read does not show whether its instances launched, called or were let in.")
    for workload in returning[:_MAX_QUOTED]:
        tolerations = "custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,TOLERATIONS:.spec.tolerations"
        pods = case.commands.kubectl("get", "pods", "-n", workload.namespace, "-o", tolerations)
        steps += [
            check(f"See whether {workload.title} tolerates every taint, or is pinned to the node.", pods),
            write(f"If so, narrow the tolerations of {workload.title}, so that it stays off a cordoned node."),
        ]
    return Finding(" ".join(sentences), steps, case.blame, "likely" if returning else "unknown")


def _quoted(problem: Problem) -> str:
    message = clip(problem.message.rstrip(". "), _MAX_MESSAGE)
    resources = f" ({listing(problem.resources)})" if problem.resources else ""
    return f"EKS says {': '.join(filter(None, [problem.code, message]))}{resources}."


def _what_the_drain_shows(rollout: Rollout) -> list[str]:
    if not rollout.drain:
        return ["What was read shows no pod that a budget or a webhook held back. The audit log has each eviction."]
    returning = blocked_drains.returning(rollout)[:_MAX_QUOTED]
    refused = blocked_drains.shared_blockers(rollout)[:_MAX_QUOTED]
    sentences = [
        f"Pods of {workload.title} were evicted {count(workload.evictions, 'time')} and never refused, "
        "so most likely they kept coming back to the node."
        for workload in returning
    ]
    sentences += map(what_was_refused, refused)
    if any(workload.is_ambiguous for workload in (*returning, *refused)):
        sentences.append("Another group was draining too, and an eviction does not say which group it is for.")
    return sentences or ["No refusal in view lasted. A pod may have been slow to end, or held by a finalizer."]
