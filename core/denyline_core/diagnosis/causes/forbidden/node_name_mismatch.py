from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.forbidden.case import ForbiddenCase
from denyline_core.diagnosis.causes.forbidden.node_names import names_at_odds
from denyline_core.diagnosis.finding import Finding
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.steps import Step, check


@cause("node-name-mismatch", "The kubelet's name is not the EC2 name", Trait.WORTH_SEARCHING_BACK)
def node_name_mismatch(case: ForbiddenCase) -> Finding | None:
    """The mapping is right, but the kubelet's node name differs from the instance's private DNS name in EC2.

    The usual reason is a custom domain name in the VPC's DHCP options.
    """
    at_odds = names_at_odds(case.episode)
    if at_odds is None or not case.episode.is_node:
        return None
    return Finding(
        f"The mapping is right, but the kubelet calls itself {at_odds.claimed} while EC2 names it {at_odds.mapped}.",
        check_the_name(case.commands),
    )


def check_the_name(commands: ClusterCommands) -> list[Step]:
    return [
        check("Look for a custom domain-name in the VPC's DHCP options.", commands.aws("ec2", "describe-dhcp-options")),
        check("In the user data, pass the EC2 private DNS name to the kubelet as --hostname-override."),
    ]
