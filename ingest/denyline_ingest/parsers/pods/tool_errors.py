"""What an error that Terraform, kubectl or a kubelet printed means. Each cause declares the message that it knows."""

from denyline_core.common import arn
from denyline_core.diagnosis.causes import tools
from denyline_core.diagnosis.causes.tools.refusal import Refusal, read_refusal
from denyline_core.diagnosis.reasons import Reason
from denyline_core.diagnosis.signature import markers_of
from denyline_ingest.parsers.pods.meaning import Meaning
from denyline_ingest.parsers.pods.refusals import in_iams_words

_OF_CAUSES = tools.FAMILY.signatures

SIGNATURES = tuple(_OF_CAUSES.values())
MARKERS = markers_of(SIGNATURES)
# The side of its box, or the address of a resource in a cluster.
SIGN_OF_TERRAFORM = r"^\s*│|\b(?:kubernetes_\w+|helm_release|kubectl_manifest)\."


def classify(text: str) -> Meaning | None:
    for reason, signature in _OF_CAUSES.items():
        if not signature.search(text):
            continue
        if reason == Reason.CREDENTIAL_PLUGIN_FAILED and in_iams_words(text):
            # What AWS refused the plugin says more than that it failed.
            return None
        if reason != Reason.PRINTED_FORBIDDEN:
            return Meaning(reason)
        if refusal := read_refusal(text):
            return _meaning_of(refusal)
    return None


def classify_as_terraform(text: str) -> Meaning | None:
    """For an error that any program might print, and that only the lines around it show to be Terraform's."""
    if text.strip("╷╵ ") == "Error: Unauthorized":
        return Meaning(Reason.CLIENT_UNAUTHORIZED)
    return None


def _meaning_of(refusal: Refusal) -> Meaning:
    meaning = Meaning(Reason.PRINTED_FORBIDDEN, subject=arn.canonical(refusal.user))
    if refusal.request is None:
        return meaning
    return meaning._replace(action=refusal.request.verb, resource=refusal.request.qualified_resource)
