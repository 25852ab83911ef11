"""The mutation of a pod that asks for an automatic gang."""

from typing import NamedTuple

import msgspec

from webhook.admission.podview import PodView, claiming_volumes
from webhook.admission.request import Request
from webhook.admission.verdict import Operation, changes
from webhook.core.base.shapes import Json
from webhook.core.derivation import pods
from webhook.core.derivation.attempts import Attempt, whole_run
from webhook.core.derivation.ownership import trace, trace_controller
from webhook.core.derivation.pods import Mutation, NoGangError
from webhook.core.model.context import Context
from webhook.core.model.mounts import ClaimsToRead, claim_name
from webhook.core.model.owner_tracing import Owner, Ownership
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys


class Lookup(NamedTuple):
    """One owner, for one run."""

    namespace: str
    owner: Owner
    run: tuple[str, ...]
    is_dry_run: bool = False
    controller: Owner | None = None  # what stands between the owner and the pod that asks
    attempts_of: Ownership | None = None  # the run, where its pods may be listed
    wanted: ClaimsToRead | None = None  # where set, only these claims are read: the owner is the object under review
    claims: tuple[str, ...] = ()  # to be read beside those of the owner's templates


class OwnerReading(NamedTuple):
    body: bytes = b""  # a JSON list of the owner and the controller in between, which is empty unless it was needed
    failure: str = ""
    has_pods: bool = True  # by its status
    kind: str = ""  # of what was looked up
    is_gone: bool = False
    is_suspended: bool = False
    attempt: Attempt | None = None
    surroundings: bytes = b""  # a JSON object, with the fields of a Context that hold claims and host-port holders
    lacks_volumes: bool = False  # there were too many to read

    @property
    def weight(self) -> int:
        return len(self.body) + len(self.surroundings)


class OwnerNeededError(Exception):
    """The review must be tried again with the Reading for this. Reviews themselves never wait."""

    def __init__(self, lookup: Lookup) -> None:
        super().__init__(lookup)  # so that it can be pickled
        self.lookup = lookup


class Origin(NamedTuple):
    """All that an automatic gang depends on, beside the pod's projection and the context."""

    ownership: Ownership
    lookup: Lookup | None  # None where no gang can be derived from the owner
    has_labels: bool
    reading: OwnerReading | None
    former: Ownership | None = None  # the run that an orphan was part of; `ownership` then leads to its controller

    @property
    def weight(self) -> int:
        """About how many bytes it takes."""
        return len(repr((self.ownership, self.lookup, self.former))) + (self.reading.weight if self.reading else 0)


def origin_of(request: Request[PodView], reading: OwnerReading | None, lists_pods: bool) -> Origin:
    metadata = request.object.metadata
    controller, has_labels = metadata.controller, bool(metadata.labels)
    written = msgspec.to_builtins(metadata)
    ownership = trace(written)
    if ownership is None:
        # A pod has no uid yet, so the review's stands in.
        itself = Owner("v1", "Pod", metadata.name or metadata.generate_name, request.uid)
        return Origin(Ownership(controller or itself), None, has_labels, None)
    # A name alone may have passed to another object. The controller in between is then another one too.
    between = controller.uid if controller and not ownership.owner.uid else ""
    is_orphan = reading is not None and (reading.is_gone or reading.kind not in ("", ownership.owner.kind))
    is_dry_run, claims = bool(request.dry_run), _claims_of_revision(request.object)
    if reading and is_orphan and (direct := trace_controller(written)) and direct.owner != ownership.owner:
        lookup = Lookup(request.namespace, direct.owner, tuple(value for _, value in direct.run), is_dry_run)
        lookup = lookup._replace(attempts_of=direct if lists_pods else None, claims=claims)
        own = reading if reading.kind == direct.owner.kind else None
        return Origin(direct._replace(role=ownership.role), lookup, has_labels, own, ownership)
    lookup = Lookup(request.namespace, ownership.owner, (between, *(value for _, value in ownership.run)), is_dry_run)
    lookup = lookup._replace(attempts_of=whole_run(ownership) if lists_pods else None, claims=claims)
    # Only for the read: with the reading, the pods of a JobSet's many Jobs share one cached verdict.
    if reading is None and controller != ownership.owner and (direct := trace_controller(written)):
        lookup = lookup._replace(controller=direct.owner)
    return Origin(ownership, lookup, has_labels, reading)


def _claims_of_revision(pod: PodView) -> tuple[str, ...]:
    """A StatefulSet also makes pods of an older revision, which may share claims that its template no longer names."""
    controller = pod.metadata.controller
    volumes = claiming_volumes(pod) if controller and controller.kind == "StatefulSet" else []
    shared = {claim_name(each) for each in volumes if claim_name(each) != f"{each.get('name')}-{pod.metadata.name}"}
    return tuple(sorted(shared))


def with_gang(workload: Workload, origin: Origin, context: Context, room: int) -> tuple[Workload, list[Operation], int]:
    """The pod with its gang, the patch that makes it so, and the room then left. Raises OwnerNeededError."""
    pod = workload.pod_sets[0]
    try:
        mutation = _mutation(pod, origin, context)
        if (growth := _growth(pod, mutation)) > room:
            raise NoGangError("its task groups would take its annotations past the 256 KiB that Kubernetes allows")
    except NoGangError as error:
        mutation = pods.refusal(pod, str(error))
        if (growth := _growth(pod, mutation)) > room:
            mutation = mutation._replace(annotations=mutation.annotations | {keys.NOT_DERIVED: None})
            growth = _growth(pod, mutation)
    operations = changes("/metadata/annotations", pod.annotations, mutation.annotations)
    if origin.has_labels or not mutation.labels:
        operations += changes("/metadata/labels", pod.labels, mutation.labels)
    else:
        operations.append({"op": "add", "path": "/metadata/labels", "value": mutation.labels})
    scheduler = {"schedulerName": mutation.scheduler_name} if mutation.scheduler_name else {}
    operations += changes("/spec", pod.spec, scheduler)
    annotations = _changed(pod.annotations, mutation.annotations)
    mutated = pod._replace(labels=pod.labels | mutation.labels, annotations=annotations, spec=pod.spec | scheduler)
    return workload._replace(pod_sets=[mutated]), operations, room - growth


def _mutation(pod: PodSet, origin: Origin, context: Context) -> Mutation:
    if not pods.is_derivable(pod):
        return Mutation({}, {})
    needs_owner = pods.needs_owner(pod, origin.ownership)
    if origin.lookup is None or not (needs_owner or (origin.lookup.attempts_of and pods.lacks_id(pod))):
        return pods.beside_own_groups(pod, origin.ownership)
    if origin.reading is None:
        raise OwnerNeededError(origin.lookup)
    if not needs_owner:  # it was read for the attempt alone, and a failure leaves the pod in the first
        return pods.beside_own_groups(pod, origin.ownership, origin.reading.attempt)
    try:
        if origin.reading.failure:
            raise NoGangError(origin.reading.failure)
        owner, controller = msgspec.json.decode(origin.reading.body)
        context = with_surroundings(context, origin.reading)
        attempt, lacks_volumes = origin.reading.attempt, origin.reading.lacks_volumes
        return pods.from_owner(pod, origin.ownership, owner, controller, context, origin.former, attempt, lacks_volumes)
    except NoGangError:
        # A restore may bring a pod back before its owner, and no controller would try it again.
        if pod.subject.is_owned or not pods.has_derived_groups(pod):
            raise
        return pods.beside_own_groups(pod, origin.ownership)


def with_surroundings(context: Context, reading: OwnerReading) -> Context:
    if not reading.surroundings:
        return context
    fields = msgspec.json.decode(reading.surroundings)
    return context._replace(**fields | {"complete": context.complete.union(fields.get("complete", ()))})


def without_outgrown_gang(workload: Workload) -> Workload:
    """Takes the derived groups off a new pod that has outgrown them, since YuniKorn would release its placeholders."""
    if not (workload.subject.is_pod and pods.has_outgrown_its_group(workload.pod_sets[0])):
        return workload
    pod = workload.pod_sets[0]
    cause = "it grew after its task group was sized: reinvocation failed, or another webhook enlarges it later still"
    lost = pods.refusal(pod, cause).annotations | dict.fromkeys(keys.ASK_ANNOTATIONS)
    return workload._replace(pod_sets=[pod._replace(annotations=_changed(pod.annotations, lost))])


def _changed(annotations: Json, wanted: Json) -> Json:
    return {key: value for key, value in (annotations | wanted).items() if value is not None}


def _growth(pod: PodSet, mutation: Mutation) -> int:
    def size(annotations: Json) -> int:
        entries = [key + annotations[key] for key in mutation.annotations if annotations.get(key) is not None]
        return len("".join(entries).encode())

    return size(mutation.annotations) - size(pod.annotations)
