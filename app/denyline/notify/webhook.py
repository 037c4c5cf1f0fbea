"""A generic webhook. With a secret, each post is signed."""

import hashlib
import hmac
import json
import time

from denyline.notify.envelope import Envelope
from denyline.notify.posting import post


def send(envelope: Envelope) -> None:
    body = json.dumps(envelope.message.model_dump(mode="json") | {"link": envelope.link}).encode()
    headers = {"Denyline-Delivery": envelope.delivery_id}
    if secret := envelope.destination.secret.get_secret_value():
        # The time is signed too, so that a receiver can refuse a post that is replayed.
        now = str(int(time.time()))
        signature = hmac.new(secret.encode(), f"{now}.".encode() + body, hashlib.sha256).hexdigest()
        headers |= {"Denyline-Timestamp": now, "Denyline-Signature": f"sha256={signature}"}
    post(envelope.address, body, headers)
