"""What the Flask app and the fast path share."""

import logging
from time import perf_counter

from webhook.admission.reviewer import LIMIT_RULES, Answer, Mode, Reviewer
from webhook.core.base.text import clip
from webhook.server.metrics import Metrics

log = logging.getLogger("gangcheck")

ROUTES: dict[str, Mode] = {"/mutate": "mutate", "/validate": "enforce", "/validate/warn": "warn"}


_WATCHED_RULES = frozenset((rule, "error") for rule in LIMIT_RULES)


class WatchLagError(Exception):
    """The denial rests on watched data, which may lack a change that was applied together with the gang."""


class Service:
    def __init__(self, reviewer: Reviewer) -> None:
        self.reviewer = reviewer
        self.metrics = Metrics()
        self.awaits_certificate = False
        self.is_draining = False
        self.is_watching = False

    def admit(self, mode: Mode, body: bytes, only_if_quick: bool = False, may_wait: bool = False) -> bytes:
        """Raises WouldBlockError under `only_if_quick`, and WatchLagError under `may_wait`."""
        started = perf_counter()
        answer = self.reviewer.review(mode, body, only_if_quick=only_if_quick)
        verdict = answer.verdict
        if may_wait and verdict.decision == "denied" and not _WATCHED_RULES.isdisjoint(verdict.findings):
            raise WatchLagError
        self.metrics.record(mode, verdict, perf_counter() - started)
        if verdict.decision in ("denied", "would-deny"):
            _log_denial(answer)
        return verdict.response(answer.request.uid)


def _log_denial(answer: Answer) -> None:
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
    log.info(
        answer.verdict.decision,
        extra={"fields": {key: clip(value, 253) for key, value in names.items()} | {"rules": rules}},
    )
