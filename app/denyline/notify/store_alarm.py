"""Tells a destination that the store is damaged or cannot be written. The outbox is in it, so this goes around."""

import hashlib
import logging
import threading
from contextlib import suppress

from denyline.notify import destinations
from denyline.notify.delivery import Courier, retry_delay
from denyline.notify.envelope import Envelope
from denyline.notify.errors import DeliveryError, PartialDeliveryError
from denyline_core.common.times import BEGINNING, epoch_ms, utc_now
from denyline_core.models.messages import Message

log = logging.getLogger(__name__)

KEY = "stale-store"


class StoreAlarm:
    def __init__(self, courier: Courier) -> None:
        self._courier = courier
        # An empty file needs no room, and lets the next server close an alert that this one opened.
        name_digest = hashlib.sha256(courier.destination.name.encode()).hexdigest()[:16]
        self._marker = courier.store.folder / f"{KEY}-{name_digest}"
        self._is_open = self._marker.exists()
        self._waiting: Message | None = None
        self._attempts = 0
        self._due = BEGINNING
        self._lock = threading.Lock()

    def announce(self) -> None:
        """Sends one message when writes start to fail, and one when they work again."""
        with self._lock:
            self._waiting = self._waiting or self._news()
            if self._waiting and self._due <= utc_now():
                self._try(self._waiting)

    def _news(self) -> Message | None:
        store = self._courier.store
        failure = store.write_failure
        if store.damage and not self._is_open:
            text = f"{store.damage} Then close this alert by hand."
            return _message("the store is damaged", text, closes=False)
        if failure and not self._is_open:
            text = f"No new denial is stored or alerted on until this is fixed. Check the disk. ({failure.why})"
            return _message("the store cannot be written", text, closes=False)
        if self._is_open and not failure:
            return _message("the store can be written again", "The logs that were missed are being read.", closes=True)
        return None

    def _try(self, message: Message) -> None:
        courier = self._courier
        delivery_id = f"{epoch_ms(message.at)}-{KEY}"
        try:
            with suppress(PartialDeliveryError):
                destinations.send(Envelope(message, courier.destination, courier.public_url, courier.aws, delivery_id))
        except DeliveryError as error:
            log.warning("Could not deliver to %s: %s", courier.destination.name, error)
            self._due = utc_now() + retry_delay(self._attempts, error)
            self._attempts += 1
            return
        self._waiting = None
        self._attempts = 0
        self._remember(is_open=not message.closes)

    def _remember(self, *, is_open: bool) -> None:
        self._is_open = is_open
        if self._courier.store.damage:
            return  # The next server would call the store well, until it too read the damaged part.
        with suppress(OSError):
            if is_open:
                self._marker.touch()
            else:
                self._marker.unlink()


def _message(state: str, text: str, *, closes: bool) -> Message:
    title = f"denyline: {state}"
    return Message(
        event="source.stale", key=KEY, at=utc_now(), title=title, text=text, severity="critical", closes=closes
    )
