"""Chooses where and when a review is decided, so that none holds up another."""

from contextlib import suppress
from time import perf_counter

from webhook.admission.automatic import OwnerNeededError, Reading
from webhook.admission.request import BadRequestError, TooLargeError
from webhook.admission.reviewer import LIMIT_RULES, Mode, WouldBlockError
from webhook.core.base import bounds
from webhook.core.model.context import Context
from webhook.server.lanes import Lane, OverBudgetError
from webhook.server.service import Ruling, Service

_WATCHED_RULES = frozenset((rule, "error") for rule in LIMIT_RULES)


class Dispatcher:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._first_lanes = {size: Lane(size.first_try) for size in (bounds.ORDINARY, bounds.LARGE)}
        self._costly_lane = Lane(bounds.COSTLY_REVIEW)

    async def admit(self, mode: Mode, body: bytes) -> bytes:
        """Raises BadRequestError."""
        started = perf_counter()
        ruling, owner = None, None
        while ruling is None:  # an orphan takes a second read
            try:
                ruling = await self._decide(mode, body, owner)
            except OwnerNeededError as error:
                owner = await self._service.owners.reading(error.lookup)
        verdict = ruling.verdict
        if verdict.decision == "denied" and self._service.second_look and _WATCHED_RULES.intersection(verdict.findings):
            context = await self._service.second_look.context(ruling.namespace)
            started = perf_counter()
            ruling = await self._decide(mode, body, owner, context)
        return self._service.conclude(mode, ruling, perf_counter() - started)

    async def _decide(self, mode: Mode, body: bytes, owner: Reading | None, context: Context | None = None) -> Ruling:
        try:
            return self._service.decide(mode, body, only_if_quick=True, owner=owner, context=context)
        except WouldBlockError as error:
            remember = error.remember
        ruling = await self._decide_apart(mode, body, owner, context)
        if remember:
            remember(ruling.verdict, ruling.live)
        return ruling

    async def _decide_apart(self, mode: Mode, body: bytes, owner: Reading | None, context: Context | None) -> Ruling:
        """Size says little of cost, so each review gets a short try, and only those that need more wait in line."""

        def decide() -> Ruling | BadRequestError | OwnerNeededError:
            try:
                return self._service.decide(mode, body, owner=owner, context=context)
            except (BadRequestError, OwnerNeededError) as error:
                return error

        for lane in (self._first_lanes[bounds.size_class(len(body))], self._costly_lane):
            with suppress(OverBudgetError):
                outcome = await lane.run(decide)
                if isinstance(outcome, Exception):
                    raise outcome
                return outcome
        most = bounds.COSTLY_REVIEW
        raise TooLargeError(f"the review takes over {most.memory_bytes >> 20} MiB or {most.cpu_seconds} s to check")
