"""Decides on admission requests."""

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

import msgspec

from webhook.admission import request as requests
from webhook.admission.podview import project
from webhook.admission.request import Request
from webhook.admission.verdict import ADMITTED, Verdict, judge, patch
from webhook.core import engine
from webhook.core.base import bounds
from webhook.core.base.cache import Cache
from webhook.core.base.shapes import Json, dig, mapping, string
from webhook.core.base.subject import Subject
from webhook.core.kinds import KINDS, extract
from webhook.core.model import keys
from webhook.core.model.ask import ask_annotations
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang, assemble
from webhook.core.model.workload import Workload
from webhook.core.policy import DEFAULT_POLICY, Policy

Mode = Literal["mutate", "enforce", "warn"]

# The errors that rest on what the cluster holds at present.
LIMIT_RULES = ("queue-rejects-gang", "exceeds-limit-range")

_CACHE_BYTES = 8 * 1024 * 1024
_QUICK_TO_DECODE = 256 * 1024
_QUICK_TO_CHECK = 8 * 1024
_QUICK_WORKLOAD = 16 * 1024
# Below this, a pod's annotations and the asks that they give stay under the limit whatever they hold.
_SURELY_HAS_ROOM = 32 * 1024


class WouldBlockError(Exception):
    """The request is too large to answer without keeping others waiting."""


class Answer(NamedTuple):
    verdict: Verdict
    request: Request[Any]
    name: str


class Reviewer:
    def __init__(
        self,
        policy: Policy = DEFAULT_POLICY,
        context: Context | None = None,
        scheduler_namespace: str = "yunikorn",
    ) -> None:
        self._policy = policy
        self._scheduler_accounts = f"system:serviceaccount:{scheduler_namespace}:"
        self.set_context(context or Context())

    def set_context(self, context: Context) -> None:
        # One assignment, so that no thread sees the new context with the old verdicts.
        self._state: tuple[Context, Cache[Hashable, Verdict]] = (context, Cache(_CACHE_BYTES))

    def review(self, mode: Mode, body: bytes, *, only_if_quick: bool = False) -> Answer:
        """Raises BadRequestError, and WouldBlockError under `only_if_quick`."""
        try:
            return self._review(mode, body, only_if_quick)
        except RecursionError:
            raise requests.BadRequestError("the review nests too deep") from None

    def _review(self, mode: Mode, body: bytes, only_if_quick: bool) -> Answer:
        if len(body) > _QUICK_TO_DECODE:
            if only_if_quick:
                raise WouldBlockError
            requests.check_size(body)
        context, cache = self._state
        request = requests.decode_pod_creation(body)
        if request is None:
            if only_if_quick and len(body) > _QUICK_WORKLOAD:
                raise WouldBlockError
            return self._review_any(mode, requests.decode_request(body), context)
        metadata, view = request.object.metadata, project(request.object)
        room = _room(metadata.annotations or {}) if len(body) > _SURELY_HAS_ROOM and mode == "mutate" else None
        joins = request.user_info.username.startswith(self._scheduler_accounts)
        key = (mode, request.namespace, joins, room, view)
        verdict = cache.get(key)
        if verdict is None:
            if only_if_quick and len(view) > _QUICK_TO_CHECK:
                raise WouldBlockError
            workload = self._workload(requests.decode_object(view, request), request, context)
            verdict = self._decide(mode, workload, context, room)
            cache.put(key, verdict, 512 + len(request.namespace) + len(view) + len(verdict.tail))
        return Answer(verdict, request, metadata.name or metadata.generate_name)

    def _review_any(self, mode: Mode, request: Request[msgspec.Raw], context: Context) -> Answer:
        kind = (request.kind.group, request.kind.kind)
        is_ours = kind == ("", "Pod") or (kind in KINDS and mode != "mutate")
        if not is_ours or request.sub_resource or request.operation not in ("CREATE", "UPDATE"):
            return Answer(ADMITTED, request, request.name)
        obj = requests.decode_object(request.object, request)
        workload = self._workload(obj, request, context)
        room = _room(mapping(dig(obj, "metadata", "annotations")))
        if request.operation == "CREATE" or bytes(request.old_object) == b"null":
            return Answer(self._decide(mode, workload, context, room), request, workload.subject.name)
        old = self._workload(requests.decode_object(request.old_object, request), request, context)
        if _declared(old) != _declared(workload):
            workload.subject.joins_application |= workload.subject.kind == "Pod"
            policy = self._policy.softened(LIMIT_RULES) if _asks_no_more(workload, old, context) else self._policy
            verdict = self._decide(mode, workload, context, room, policy)
        elif _asks(old) != _asks(workload):
            verdict = self._decide(mode, workload, context, room, only_rule="forged-ask")
        else:
            verdict = ADMITTED
        return Answer(verdict, request, workload.subject.name)

    def _workload(self, obj: Json, request: Request[Any], context: Context) -> Workload:
        subject = Subject(final=True)
        subject.namespace = request.namespace or None
        workload = extract(obj, subject, context) or Workload(subject, [])
        # YuniKorn makes placeholders only for an application that it has accepted.
        subject.joins_application |= request.user_info.username.startswith(self._scheduler_accounts)
        return workload

    def _decide(
        self,
        mode: Mode,
        workload: Workload,
        context: Context,
        room: int | None,
        policy: Policy | None = None,
        only_rule: str = "",
    ) -> Verdict:
        if mode == "mutate":
            gang = next((each for each in _settled(workload, context) if each.reserved), None)
            return patch(workload.pod_sets[0].annotations, ask_annotations(gang), room)
        findings = engine.check([workload], context, policy or self._policy).findings
        return judge(
            [each for each in findings if each.rule == only_rule] if only_rule else findings,
            mode == "enforce",
        )


def _settled(workload: Workload, context: Context) -> list[Gang]:
    gangs = assemble([workload])
    for gang in gangs:
        engine.settle_ask(gang, context)
    return gangs


def _asks_no_more(new: Workload, old: Workload, context: Context) -> bool:
    """A gang that is over a lowered limit, or in a closed queue, must be free to scale down."""
    now, before = _settled(new, context), _settled(old, context)
    return len(now) == len(before) and all(
        (gang.named_queue, gang.app_id) == (earlier.named_queue, earlier.app_id)
        and all(amount <= (earlier.ask or {}).get(name, 0) for name, amount in (gang.ask or {}).items())
        for gang, earlier in zip(now, before, strict=True)
    )


def _room(annotations: Json) -> int:
    taken = (key + string(value) for key, value in annotations.items() if key not in keys.ASK_ANNOTATIONS)
    return bounds.ANNOTATION_BYTES - len("".join(taken).encode())


def _declared(workload: Workload) -> object:
    """What an update must change to be checked again."""
    holders = [pod_set.annotations for pod_set in workload.pod_sets]
    holders += [mapping(metadata.get("annotations")) for _, metadata in workload.strays]
    annotations = [{key: value for key, value in holder.items() if keys.is_gang_key(key)} for holder in holders]
    return list(filter(None, annotations)), workload.pod_group and workload.pod_group.written


def _asks(workload: Workload) -> list[Any]:
    return [pod_set.annotations.get(key) for pod_set in workload.pod_sets for key in keys.ASK_ANNOTATIONS]
