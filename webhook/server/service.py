"""What the Flask app and the fast path share."""

import logging
from time import perf_counter
from typing import NamedTuple

from webhook.admission.reviewer import Answer, Mode, Reviewer
from webhook.admission.verdict import Verdict
from webhook.core.base.text import clip
from webhook.server.metrics import Metrics

log = logging.getLogger("gangcheck")

ROUTES: dict[str, Mode] = {"/mutate": "mutate", "/validate": "enforce", "/validate/warn": "warn"}


class Ruling(NamedTuple):
    """All that is needed of a decided review. It leaves the object behind, so it can pass between processes."""

    verdict: Verdict
    uid: str
    denial: dict[str, object] | None  # the fields to log


class Service:
    def __init__(self, reviewer: Reviewer) -> None:
        self.reviewer = reviewer
        self.metrics = Metrics()
        self.awaits_certificate = False
        self.awaits_watches = False
        self.is_draining = False
        self.is_watching = False

    def why_not_ready(self) -> str | None:
        if self.is_draining:
            return "shutting down"
        if self.awaits_certificate:
            return "the API server does not trust the certificate yet"
        return "the cluster's queues and limits are not read yet" if self.awaits_watches else None

    def admit(self, mode: Mode, body: bytes) -> bytes:
        started = perf_counter()
        ruling = self.decide(mode, body)
        return self.conclude(mode, ruling, perf_counter() - started)

    def decide(self, mode: Mode, body: bytes, only_if_quick: bool = False) -> Ruling:
        """Neither logs nor counts. Raises BadRequestError, and WouldBlockError under `only_if_quick`."""
        answer = self.reviewer.review(mode, body, only_if_quick=only_if_quick)
        is_denial = answer.verdict.decision in ("denied", "would-deny")
        return Ruling(answer.verdict, answer.request.uid, _denial_fields(answer) if is_denial else None)

    def conclude(self, mode: Mode, ruling: Ruling, seconds: float) -> bytes:
        self.metrics.record(mode, ruling.verdict, seconds)
        if ruling.denial:
            log.info(ruling.verdict.decision, extra={"fields": ruling.denial})
        return ruling.verdict.response(ruling.uid)


def _denial_fields(answer: Answer) -> dict[str, object]:
    """Names only: messages quote the object, and the log may have other readers than its author."""
    request = answer.request
    names = {
        "uid": request.uid,
        "operation": request.operation,
        "kind": request.kind.kind,
        "namespace": request.namespace,
        "name": answer.name,
        "user": request.user_info.username,
    }
    rules = [rule for rule, severity in answer.verdict.findings if severity == "error"]
    return {**{key: clip(value, 253) for key, value in names.items()}, "rules": rules}
