"""Decides on admission requests."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Final, Literal

import msgspec

from webhook.admission import automatic, gates, joined_application, placeholders, verdict_cache
from webhook.admission import request as requests
from webhook.admission.announcements import Announcement, announced_by
from webhook.admission.automatic import Origin, OwnerReading
from webhook.admission.claims import noticing_marks, with_claims
from webhook.admission.live_applications import LiveApplications
from webhook.admission.placeholders import Reservation
from webhook.admission.podview import PodView, project
from webhook.admission.request import Request
from webhook.admission.updates import continues_automatic_gang, findings_of_update, scales_down
from webhook.admission.verdict import ADMITTED, ReviewVerdict, ask_changes, denial, judge, patch
from webhook.core import engine
from webhook.core.base import bounds
from webhook.core.base.records import changed
from webhook.core.base.shapes import Json, dig, mapping, string
from webhook.core.base.subject import Provenance
from webhook.core.kinds.builtin import POD
from webhook.core.kinds.registry import KINDS, extract
from webhook.core.model.context import Context
from webhook.core.model.owner_tracing import Owner
from webhook.core.model.workload import Workload
from webhook.core.policy import DEFAULT_POLICY, Policy
from webhook.core.rules.registry import RULES
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.ask import ask_annotations
from webhook.core.schedulers.yunikorn.context import with_yunikorn
from webhook.core.schedulers.yunikorn.host_ports import NOT_RESERVED
from webhook.core.schedulers.yunikorn.live_applications import Live

Mode = Literal["mutate", "enforce", "warn"]
_State = tuple[Context, verdict_cache.Verdicts]

LIMIT_RULES = tuple(rule.name for rule in RULES.values() if rule.reads_cluster)

_QUICK_TO_DECODE = 256 * 1024
_QUICK_TO_CHECK = 8 * 1024
# Below this, a pod's annotations and the asks that they give stay under the limit whatever they hold.
_SURELY_HAS_ROOM = 32 * 1024


class WouldBlockError(Exception):
    """The request is too large to answer without keeping others waiting."""

    def __init__(self, remember: Callable[[ReviewVerdict, Live | None], None] | None = None) -> None:
        self.remember = remember  # caches the verdict, once another process has reached it


class Answer:
    def __init__(
        self,
        verdict: ReviewVerdict,
        request: Request[Any],
        name: str,
        live: Live | None = None,
        announcements: Sequence[Announcement] = (),
        reservation: Reservation | None = None,
    ) -> None:
        self.verdict: Final = verdict
        self.request: Final = request
        self.name: Final = name
        self.live: Final = live  # what the verdict rests on, beside the object and the context
        self.announcements: Final = announcements
        self.reservation: Final = reservation  # of a placeholder that may yet be refused


class Reviewer:
    def __init__(
        self,
        policy: Policy = DEFAULT_POLICY,
        context: Context | None = None,
        scheduler_namespace: str = "yunikorn",
        applications: LiveApplications | None = None,
    ) -> None:
        self.applications = applications or LiveApplications()
        self._policy = policy
        self._scheduler_accounts = f"system:serviceaccount:{scheduler_namespace}:"
        self.set_context(context or Context())

    @property
    def context(self) -> Context:
        return self._state[0]

    def set_context(self, context: Context) -> None:
        # One assignment, so that no thread sees the new context with the old verdicts.
        self._state = _without_verdicts(context)

    def review(
        self,
        mode: Mode,
        body: bytes,
        *,
        only_if_quick: bool = False,
        owner: OwnerReading | None = None,
        context: Context | None = None,
    ) -> Answer:
        """Raises BadRequestError, OwnerNeededError without `owner`, and WouldBlockError under `only_if_quick`.

        A `context` holds for this review alone.
        """
        state = self._state if context is None else _without_verdicts(context)
        try:
            return self._review(mode, body, only_if_quick, owner, state)
        except RecursionError:
            raise requests.BadRequestError("the review nests too deep") from None

    def _review(
        self, mode: Mode, body: bytes, only_if_quick: bool, owner: OwnerReading | None, state: _State
    ) -> Answer:
        is_large = len(body) > _QUICK_TO_DECODE
        if only_if_quick and (is_large or (owner and len(owner.surroundings) > _QUICK_TO_CHECK)):
            raise WouldBlockError
        if is_large:
            requests.check_size(body)
        if request := requests.decode_pod_creation(body):
            return self._review_new_pod(mode, request, len(body), only_if_quick, owner, state)
        if only_if_quick and not requests.is_quick_workload(body):
            raise WouldBlockError
        return self._review_any(mode, requests.decode_request(body), state[0], only_if_quick, owner)

    def _review_new_pod(
        self,
        mode: Mode,
        request: Request[PodView],
        body_bytes: int,
        only_if_quick: bool,
        owner: OwnerReading | None,
        state: _State,
    ) -> Answer:
        context, cache = state
        metadata, view = request.object.metadata, project(request.object)
        annotations = metadata.annotations or {}
        asks = mode == "mutate" and keys.GANG in annotations
        origin = automatic.origin_of(request, owner, self.applications.watch != "off") if asks else None
        lasting, doubted = self._for_placeholder(mode, request) if keys.PLACEHOLDER in annotations else ((), None)
        if mode == "enforce" and keys.PLACEHOLDER in annotations and NOT_RESERVED in annotations:
            return Answer(denial(f"placeholder-refused: it has the annotation {NOT_RESERVED}"), request, metadata.name)
        room = _room(annotations) if origin or (body_bytes > _SURELY_HAS_ROOM and mode == "mutate") else None
        is_accepted = self._is_from_scheduler(request)
        key = (mode, request.namespace, is_accepted, room, view, origin, lasting)
        name = metadata.name or metadata.generate_name
        if cached := cache.get(key):
            verdict, live = cached
            # Applications change too often to empty the cache for each, so a verdict is held against its own.
            if live is None or live == self._live_for_pod(live.applications, request):
                return Answer(verdict, request, name, live, (), doubted)
        key_size = len(request.namespace) + len(view) + (origin.weight if origin else 0)
        remember = partial(verdict_cache.remember, cache, key, key_size)
        # Each run of a CronJob or a DAG brings the same pod under a new id.
        app_id = "" if origin or lasting else self._unused_id(request, view)
        rerun_key = (
            (mode, request.namespace, is_accepted, room, view.replace(app_id.encode(), b"*")) if app_id else None
        )
        if rerun_key and (cached := cache.get(rerun_key)):
            return Answer(cached[0], request, name, None, (), doubted)
        if only_if_quick and (len(view) > _QUICK_TO_CHECK or (owner and not requests.is_quick_workload(owner.body))):
            raise WouldBlockError(remember)
        workload = extract(requests.decode_object(view, request), _provenance(request, is_accepted), context)
        live = None if mode == "mutate" else self._live_for_pod(joined_application.ids_of(workload, context), request)
        if only_if_quick and live and joined_application.declared_characters(live) > _QUICK_TO_CHECK:
            raise WouldBlockError(remember)
        if origin:
            verdict = _patch_gang(workload, origin, context, room or 0)
        elif lasting:
            verdict = patch(ask_changes(*_asks(workload, context), room) + placeholders.adoption(lasting))
        else:
            verdict = self._decide(mode, workload, with_yunikorn(context, live=live) if live else context, room)
        # A finding may cite the id, and the application may have begun since the id was found unused.
        if rerun_key and not verdict.findings and not (live and any(live.applications.values())):
            verdict_cache.remember(cache, rerun_key, key_size, verdict, None)
        remember(verdict, live)
        return Answer(verdict, request, name, live, (), doubted)

    def _for_placeholder(self, mode: Mode, request: Request[PodView]) -> tuple[tuple[Owner, ...], Reservation | None]:
        """The owners that mutation adds, and the reservation that enforcement must look into."""
        reservation = placeholders.reservation_of(request)
        if reservation is None or mode == "warn":
            return (), None
        if mode == "mutate":
            return placeholders.owners_to_add(request, reservation, self.applications), None
        is_doubted = request.namespace in self.context.quotas or self.applications.may_have_started(reservation.pod_uid)
        return (), reservation if is_doubted else None

    def _unused_id(self, request: Request[PodView], view: bytes) -> str:
        metadata = request.object.metadata
        app_id = verdict_cache.interchangeable_id(metadata.labels or {}, metadata.annotations or {}, view)
        return "" if self.applications.remembers(app_id) else app_id

    def _live_for_pod(self, ids: Iterable[str], request: Request[PodView]) -> Live:
        controller = request.object.metadata.controller
        return self.applications.view(ids, request.namespace, controller.uid if controller else "")

    def _review_any(
        self,
        mode: Mode,
        request: Request[msgspec.Raw],
        context: Context,
        only_if_quick: bool,
        owner: OwnerReading | None,
    ) -> Answer:
        kind = KINDS.get((request.kind.group, request.kind.kind))
        if kind is POD and mode == "enforce" and request.operation == "DELETE":
            return Answer(placeholders.on_deletion(request, self.applications), request, request.name)
        is_ours = kind is POD or (kind is not None and mode != "mutate")
        if not is_ours or request.sub_resource or request.operation not in ("CREATE", "UPDATE"):
            return Answer(ADMITTED, request, request.name)
        is_update = request.operation == "UPDATE" and bytes(request.old_object) != b"null"
        # A pod that exists already belongs to its application.
        provenance = _provenance(request, self._is_from_scheduler(request) or (is_update and kind is POD), is_update)
        obj = requests.decode_object(request.object, request)
        workload = extract(obj, provenance, context)
        old = extract(requests.decode_object(request.old_object, request), provenance, context) if is_update else None
        room = _room(mapping(dig(obj, "metadata", "annotations")))
        live, announcements = None, []
        if mode != "mutate":
            context = with_claims(workload, old, context, owner)
            own_ids = set(joined_application.ids_of(old, context))
            live = self.applications.view(
                {*joined_application.ids_of(workload, context), *own_ids}, request.namespace, "", own_ids
            )
            if live.watch == "usable" and not old:
                announcements = announced_by(workload)
                live = self.applications.announcements.added_to(live, announcements)
            if only_if_quick and joined_application.declared_characters(live) > _QUICK_TO_CHECK:
                raise WouldBlockError
        verdict = self._decide(mode, workload, with_yunikorn(context, live=live), room, old)
        will_run = not request.dry_run and verdict.decision != "denied"
        return Answer(verdict, request, workload.subject.name, live, announcements if will_run else ())

    def _is_from_scheduler(self, request: Request[Any]) -> bool:
        """YuniKorn makes placeholders only for an application that it has accepted."""
        return request.user_info.username.startswith(self._scheduler_accounts)

    def _decide(
        self, mode: Mode, workload: Workload, context: Context, room: int | None, old: Workload | None = None
    ) -> ReviewVerdict:
        if mode == "mutate":
            present, wanted = _asks(workload, context)
            is_as_before = old and _asks(old, context) == (present, wanted)
            operations = gates.timeout_changes(workload.pod_sets[0], old.pod_sets[0]) if old else []
            return patch(operations if is_as_before else operations + ask_changes(present, wanted, room))
        if not old:
            workload = noticing_marks(automatic.without_outgrown_gang(workload))
        elif continues_automatic_gang(workload, old):
            workload, old = changed(workload, has_started=True), changed(old, has_started=True)
        findings = engine.check([workload], context, self._policy).findings
        if not old:
            findings += joined_application.compare_with_application(workload, context, self._policy)
        elif findings:
            before = engine.check([old], context, self._policy).findings
            findings = findings_of_update(findings, before, scales_down(workload, old))
        return judge(findings, mode == "enforce")


def _without_verdicts(context: Context) -> _State:
    return context, verdict_cache.no_verdicts()


def _provenance(request: Request[Any], is_accepted: bool, is_update: bool = False) -> Provenance:
    return Provenance(
        True, request.namespace or None, application="accepted" if is_accepted else "unknown", is_update=is_update
    )


def _patch_gang(pod: Workload, origin: Origin, context: Context, room: int) -> ReviewVerdict:
    mutated, operations, room = automatic.with_gang(pod, origin, context, room)
    return patch(operations + ask_changes(*_asks(mutated, context), room))


def _asks(pod: Workload, context: Context) -> tuple[Json, dict[str, str]]:
    """The ask annotations that a pod has, and those that it should have."""
    annotations = pod.pod_sets[0].annotations
    gang = next((each for each in engine.gangs_of(pod, context) if each.reserved), None)
    return {key: annotations[key] for key in keys.ASK_ANNOTATIONS if key in annotations}, ask_annotations(gang)


def _room(annotations: Json) -> int:
    taken = (key + string(value) for key, value in annotations.items() if key not in keys.ASK_ANNOTATIONS)
    return bounds.ANNOTATION_BYTES - len("".join(taken).encode())
