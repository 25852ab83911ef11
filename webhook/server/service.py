"""What the Flask app and the fast path share."""

import logging
from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple

from webhook.admission.announcements import Announcement
from webhook.admission.automatic import OwnerNeededError, OwnerReading
from webhook.admission.placeholders import Refusal, Reservation
from webhook.admission.recipient import Recipient, is_worth_telling, recipient_of
from webhook.admission.reviewer import Answer, Mode, Reviewer
from webhook.admission.verdict import ReviewVerdict, denial
from webhook.core.base.text import clip
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn.live_applications import Live
from webhook.server.fresh_read import FreshRead
from webhook.server.metrics import Metrics
from webhook.server.notices import EventQueue, RecentFindings
from webhook.server.owners import Owners, without_cluster
from webhook.server.reservations import Reservations

log = logging.getLogger("gangcheck")

ROUTES: dict[str, Mode] = {"/mutate": "mutate", "/validate": "enforce", "/validate/warn": "warn"}


class Ruling(NamedTuple):
    """All that is needed of a decided review. It leaves the object behind, so it can pass between processes."""

    verdict: ReviewVerdict
    uid: str
    namespace: str
    live: Live | None
    announcements: Sequence[Announcement]
    reservation: Reservation | None  # of a placeholder, which may be refused after all
    is_dry_run: bool
    names: dict[str, object] | None = None  # for the log; None where there is nothing to tell
    recipient: Recipient | None = None


class Service:
    def __init__(self, reviewer: Reviewer) -> None:
        self.reviewer = reviewer
        self.metrics = Metrics()
        self.events: EventQueue | None = None
        self.fresh_read: FreshRead | None = None
        self.reservations: Reservations | None = None
        self.owners = Owners(without_cluster, self.metrics)
        self._logged = RecentFindings()
        self.awaits_certificate = False
        self.awaits_watches = False
        self.is_draining = False

    def why_not_ready(self) -> str | None:
        if self.is_draining:
            return "shutting down"
        if self.awaits_certificate:
            return "the API server does not trust the certificate yet"
        return "the cluster's queues and limits are not read yet" if self.awaits_watches else None

    def admit(self, mode: Mode, body: bytes) -> bytes:
        started = perf_counter()
        ruling, owner = None, None
        while ruling is None:  # a pod whose owner is gone needs a second read, of its controller
            try:
                ruling = self.decide(mode, body, owner=owner)
            except OwnerNeededError as error:
                owner = self.owners.reading_blocking(error.lookup)
        if ruling.reservation and self.reservations:
            ruling = self.with_refusal(ruling, self.reservations.reading_blocking(ruling.reservation))
        return self.conclude(mode, ruling, perf_counter() - started)

    def decide(
        self,
        mode: Mode,
        body: bytes,
        only_if_quick: bool = False,
        owner: OwnerReading | None = None,
        context: Context | None = None,
    ) -> Ruling:
        """Neither logs nor counts. Raises what Reviewer.review does."""
        answer = self.reviewer.review(mode, body, only_if_quick=only_if_quick, owner=owner, context=context)
        verdict, request = answer.verdict, answer.request
        ruling = Ruling(
            verdict,
            request.uid,
            request.namespace,
            answer.live,
            answer.announcements,
            answer.reservation,
            bool(request.dry_run),
        )
        if verdict.notes and (recipient := recipient_of(request)):
            return ruling._replace(names=_names(answer), recipient=recipient) if is_worth_telling(request) else ruling
        # The garbage collector asks many times for each placeholder that is kept.
        is_logged = verdict.decision in ("denied", "would-deny") and request.operation != "DELETE"
        return ruling._replace(names=_names(answer)) if is_logged else ruling

    def with_refusal(self, ruling: Ruling, refusal: Refusal | None) -> Ruling:
        if refusal is None:
            return ruling
        workload, note = refusal
        if not ruling.is_dry_run:
            names = {"namespace": workload.namespace, "owner": f"{workload.kind}/{workload.name}", "rules": [note.rule]}
            log.info("placeholder refused", extra={"fields": names})
            if self.events:
                self.events.offer(workload, note)
        return ruling._replace(verdict=denial(note.message), names=None, recipient=None)

    def conclude(self, mode: Mode, ruling: Ruling, seconds: float) -> bytes:
        verdict = ruling.verdict
        self.metrics.record(mode, verdict, seconds)
        self.reviewer.applications.announcements.add(ruling.announcements)
        if ruling.names and ruling.recipient:
            self._tell(ruling.recipient, verdict, ruling.names)
        elif ruling.names:
            rules = [rule for rule, severity in verdict.findings if severity == "error"]
            log.info(verdict.decision, extra={"fields": ruling.names | {"rules": rules}})
        return verdict.response(ruling.uid)

    def _tell(self, recipient: Recipient, verdict: ReviewVerdict, names: dict[str, object]) -> None:
        for note in verdict.notes:
            if self._logged.is_news(recipient, note):
                fields = names | {"owner": f"{recipient.kind}/{recipient.name}", "rules": [note.rule]}
                log.info("would-deny" if note.severity == "error" else "warned", extra={"fields": fields})
            if self.events:
                self.events.offer(recipient, note)


def _names(answer: Answer) -> dict[str, object]:
    """The log gets only names. Messages quote the object, and the log's readers may have no right to see that."""
    request = answer.request
    names = {
        "uid": request.uid,
        "operation": request.operation,
        "kind": request.kind.kind,
        "namespace": request.namespace,
        "name": answer.name,
        "user": request.user_info.username,
    }
    return {key: clip(value, 253) for key, value in names.items()}
