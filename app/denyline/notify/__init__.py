"""Destinations, a file each, and the delivery of the outbox to them."""

from collections.abc import Callable

from denyline.notify import email, pagerduty, slack, sns, webhook
from denyline.notify.envelope import Envelope
from denyline.settings import Kind

SENDERS: dict[Kind, Callable[[Envelope], None]] = {
    "slack": slack.send,
    "email": email.send,
    "pagerduty": pagerduty.send,
    "sns": sns.send,
    "webhook": webhook.send,
}
