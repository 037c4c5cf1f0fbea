from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.rollouts.case import RolloutCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.failure_codes import check_of_launches
from denyline_core.fixes.shell import placeholder
from denyline_core.fixes.steps import check


@cause("nodes-never-called", "New nodes never reached the cluster", reasons=[Reason.NEVER_CALLED])
def nodes_never_called(case: RolloutCase) -> Finding:
    """New instances never appear in the authenticator log, after a failed rollout or 15 minutes after their launch.

    This is reported only if the log was being delivered, and if denials that name no caller cannot be from these
    instances. The mapping is not at fault, so check the user data and the network.
    """
    instances = case.episode.sessions
    instance = instances[0] if instances else placeholder("INSTANCE")
    boot_log = case.commands.aws("ec2", "get-console-output", "--instance-id", instance, "--latest", "--output", "text")
    endpoint = case.commands.describe_cluster("cluster.resourcesVpcConfig")
    because = "They never called the authenticator, so mappings are not the fault: look at user data and the network."
    steps = [
        check("Read the boot log, and check the user data: AL2023 has nodeadm, not bootstrap.sh.", boot_log),
        check("Check the endpoint's allow-list, and the routes and security groups that lead to it.", endpoint),
    ]
    if case.rollout and not instances:
        because = (
            "They never called the authenticator, so mappings are not the fault. No launch is in what was read: "
            "see whether Auto Scaling launched any, and only then look at user data and the network."
        )
        steps.insert(0, check_of_launches(case.rollout, case.commands))
    return Finding(because, steps, case.blame, "confirmed" if instances else "likely")
