"""Chooses where and when a review is decided, so that none holds up another."""

from contextlib import suppress
from time import perf_counter

from webhook.admission.automatic import OwnerNeededError, OwnerReading
from webhook.admission.request import BadRequestError, TooLargeError
from webhook.admission.reviewer import LIMIT_RULES, Mode, WouldBlockError
from webhook.core.base import bounds
from webhook.core.model.context import Context
from webhook.server.fork_pool import ForkPool, OverBudgetError
from webhook.server.service import Ruling, Service

_WATCHED_RULES = frozenset((rule, "error") for rule in LIMIT_RULES)


class Dispatcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._first_pools = {size: ForkPool(size.first_try) for size in (bounds.ORDINARY, bounds.LARGE)}
        self._costly_pool = ForkPool(bounds.COSTLY_REVIEW)

    async def admit(self, mode: Mode, body: bytes) -> bytes:
        """Raises BadRequestError."""
        started = perf_counter()
        ruling, owner = None, None
        while ruling is None:  # a pod whose owner is gone needs a second read, of its controller
            try:
                ruling = await self._decide(mode, body, owner)
            except OwnerNeededError as error:
                owner = await self._service.owners.reading(error.lookup)
        verdict = ruling.verdict
        if verdict.decision == "denied" and self._service.fresh_read and _WATCHED_RULES.intersection(verdict.findings):
            context = await self._service.fresh_read.context(ruling.namespace)
            started = perf_counter()
            ruling = await self._decide(mode, body, owner, context)
        if ruling.reservation and (reservations := self._service.reservations):
            ruling = self._service.with_refusal(ruling, await reservations.reading(ruling.reservation))
        return self._service.conclude(mode, ruling, perf_counter() - started)

    async def _decide(
        self, mode: Mode, body: bytes, owner: OwnerReading | None, context: Context | None = None
    ) -> Ruling:
        try:
            return self._service.decide(mode, body, only_if_quick=True, owner=owner, context=context)
        except WouldBlockError as error:
            remember = error.remember
        ruling = await self._decide_apart(mode, body, owner, context)
        if remember:
            remember(ruling.verdict, ruling.live)
        return ruling

    async def _decide_apart(
        self, mode: Mode, body: bytes, owner: OwnerReading | None, context: Context | None
    ) -> Ruling:
        """A review's size says little of its cost. Each gets a small budget first, and queues only if it needs more."""

        def decide() -> Ruling | BadRequestError | OwnerNeededError:
            try:
                return self._service.decide(mode, body, owner=owner, context=context)
            except (BadRequestError, OwnerNeededError) as error:
                return error

        for pool in (self._first_pools[bounds.size_class(len(body))], self._costly_pool):
            with suppress(OverBudgetError):
                outcome = await pool.run(decide)
                if isinstance(outcome, Exception):
                    raise outcome
                return outcome
        most = bounds.COSTLY_REVIEW
        raise TooLargeError(f"the review takes over {most.memory_bytes >> 20} MiB or {most.cpu_seconds} s to check")
