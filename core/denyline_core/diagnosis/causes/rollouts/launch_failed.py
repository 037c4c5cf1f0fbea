from collections.abc import Iterable

from denyline_core.common.words import count
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.rollouts.case import RolloutCase
from denyline_core.diagnosis.causes.rollouts.launch_obstacles import Attempt, Obstacle, obstacle_of
from denyline_core.diagnosis.failed_launches import reported_failure, standing_failures
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.shell import output_of, placeholder
from denyline_core.fixes.steps import Step, check, follow_up
from denyline_core.history.rollouts import Rollout

_MAX_OBSTACLES = 3


@cause("launch-failed", "Auto Scaling could not launch new nodes", reasons=[Reason.LAUNCH_FAILED])
def launch_failed(case: RolloutCase) -> Finding | None:
    """Auto Scaling could not launch instances, so a rollout failed or has been stuck for 10 minutes.

    A launch that worked on a retry does not count. denyline recognizes failures of capacity, a quota, a KMS key, a
    subnet, the launch template and Spot, and quotes any other. Without Auto Scaling's activities, it takes the reason
    from the update's error or the node group's health. This is not an access fault.
    """
    rollout = case.rollout
    if rollout is None:
        return None
    nodegroup = rollout.nodegroup or placeholder("NODEGROUP")
    if failures := standing_failures(rollout):
        attempts = [Attempt(failure.reason, nodegroup, failure.zone, failure.subnet) for failure in reversed(failures)]
        opening = f"Auto Scaling failed {count(len(failures), 'time')} to launch an instance"
        scaling_group = failures[-1].scaling_group
        is_certain = failures[-1].next_success is None
    elif problem := reported_failure(rollout):
        subnets = [name for name in problem.resources if name.startswith("subnet-")] or [""]
        attempts = [Attempt(f"{problem.code}: {problem.message}", nodegroup, subnet=subnet) for subnet in subnets]
        opening = "EKS reports that Auto Scaling could not launch instances"
        scaling_group = _look_up_scaling_group(case, nodegroup)
        # An issue of the group's health has no time.
        is_certain = problem in rollout.problems
    else:
        return None

    obstacles = _distinct(obstacle_of(attempt, case.commands) for attempt in attempts)
    steps = [step for obstacle in obstacles for step in obstacle.steps]
    return Finding(
        f"{opening}: {'; '.join(obstacle.words for obstacle in obstacles)}.",
        [_read_activities(case, scaling_group), *steps, *_what_follows(rollout)],
        case.blame,
        "confirmed" if is_certain else "likely",
    )


def _distinct(obstacles: Iterable[Obstacle]) -> list[Obstacle]:
    return list({obstacle.words: obstacle for obstacle in obstacles}.values())[:_MAX_OBSTACLES]


def _look_up_scaling_group(case: RolloutCase, nodegroup: str) -> str:
    query = ("--query", "nodegroup.resources.autoScalingGroups[0].name", "--output", "text")
    return output_of(case.commands.eks("describe-nodegroup", "--nodegroup-name", nodegroup, *query))


def _read_activities(case: RolloutCase, scaling_group: str) -> Step:
    flags = ("--auto-scaling-group-name", scaling_group, "--max-items", "10")
    command = case.commands.aws("autoscaling", "describe-scaling-activities", *flags)
    return check("See whether launches still fail, and Auto Scaling's full reason.", command)


def _what_follows(rollout: Rollout) -> list[Step]:
    """A failed upgrade gets its retry with the rest of the incident's fix."""
    if rollout.is_launching:
        return [follow_up(f"Auto Scaling keeps trying, so the {rollout.kind} goes on if a launch succeeds in time.")]
    if rollout.kind == "creation":
        return [follow_up("A failed creation does not resume. Once the cause is gone, create the node group anew.")]
    return []
