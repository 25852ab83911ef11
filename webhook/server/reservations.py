"""Asks once for all of a reservation's placeholders whether they must be refused. Any doubt admits them."""

import time
from collections import OrderedDict
from collections.abc import Callable

from webhook.admission.placeholders import Refusal, Reservation
from webhook.server.shared_reads import SharedReads

_WAIT_SECONDS = 0.7  # the API server waits 1 s. A later answer still serves the next placeholder
_KEPT_SECONDS = 3  # less than YuniKorn takes to restart


class Reservations(SharedReads[Reservation, Refusal | None]):
    def __init__(
        self, read: Callable[[Reservation], Refusal | None], clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__("reservations", read, _WAIT_SECONDS, None, None)
        self._clock = clock
        self._known: OrderedDict[Reservation, tuple[float, Refusal | None]] = OrderedDict()  # the oldest first

    def _keep(self, key: Reservation, answer: Refusal | None) -> None:
        self._known[key] = (self._clock() + _KEPT_SECONDS, answer)

    def _recall(self, key: Reservation) -> tuple[Refusal | None] | None:
        while self._known and next(iter(self._known.values()))[0] <= self._clock():
            self._known.popitem(last=False)
        return self._known[key][1:] if key in self._known else None
