"""What a pod's PersistentVolumeClaims lack, and to which nodes they tie it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Final

from webhook.core.base.shapes import Json, dig, grouped, mapping, sequence, string
from webhook.core.base.text import plain, quote
from webhook.core.k8s.volumes import class_terms, volume_terms
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import VOLUME
from webhook.diagnosis.snapshot import objects
from webhook.diagnosis.snapshot.index import Index, last_words
from webhook.diagnosis.snapshot.objects import CLAIM, STORAGE_CLASS, Pod, Ref


def claims_of(pod: Pod) -> tuple[str, ...]:
    return pod.details.claims + pod.details.ephemeral_claims


class Claims:
    def __init__(self, index: Index) -> None:
        self._index: Final = index
        self._snapshot: Final = index.snapshot
        self._claims: Final = index.snapshot.infrastructure[CLAIM]
        self._volumes: Final = index.snapshot.infrastructure[objects.VOLUME]
        self._classes: Final = index.snapshot.infrastructure[STORAGE_CLASS]

    def problem(self, pods: Sequence[Pod]) -> Cause | None:
        """What keeps one of these pods off every node."""
        unbound = {pod.ref: pod for pod in pods if claims_of(pod) and not pod.node}
        users = grouped(((pod.ref.namespace, name), pod) for pod in unbound.values() for name in claims_of(pod))
        return next(filter(None, (self._problem(name, each) for (_, name), each in users.items())), None)

    def _problem(self, name: str, users: Sequence[Pod]) -> Cause | None:
        ref, lead = Ref(*CLAIM, users[0].ref.namespace, name), f"its pods mount the claim {quote(name)}, which"
        claim = self._claims.get((ref.namespace, name))
        if claim is None:
            is_missing = CLAIM in self._snapshot.listed or self._was_told(users, f'claim "{name}" not found')
            if is_missing and name in users[0].details.claims:
                return Cause(VOLUME, f"{lead} does not exist", "Create that PersistentVolumeClaim, or correct its name")
            return None
        if dig(claim, "metadata", "deletionTimestamp"):
            return Cause(VOLUME, f"{lead} is being deleted", "Delete the pods that mount it, and create it again")
        if dig(claim, "status", "phase") == "Lost":
            return Cause(VOLUME, f"{lead} has lost its volume", "Restore the volume, or create the claim anew")
        is_unbound = not dig(claim, "spec", "volumeName") or dig(claim, "status", "phase") == "Pending"
        if is_unbound and self._blocks_unbound(claim, ref, users):
            said = last_words(self._index.events_about([ref]), ())
            remediation = "Create a volume that matches it, or check its storage class and that class's provisioner"
            return Cause(VOLUME, f"{lead} has no volume{f': {said}' * bool(said)}", remediation, quoted=said)
        if dig(claim, "spec", "accessModes") == ["ReadWriteOncePod"] and len(users) + self._mounts[ref] > 1:
            fact = f"{lead} is ReadWriteOncePod, though {len(users) + self._mounts[ref]:,} pods mount it"
            return Cause(VOLUME, fact, "Give each pod a claim of its own")
        return None

    @cached_property
    def _mounts(self) -> Counter[Ref]:
        mounting = (pod for pod in self._snapshot.pods.values() if pod.details.claims and pod.occupies_node)
        return Counter(Ref(*CLAIM, pod.ref.namespace, name) for pod in mounting for name in set(pod.details.claims))

    def _was_told(self, pods: Sequence[Pod], words: str) -> bool:
        events = self._index.events_about(pod.ref for pod in pods)
        return any(
            words in each for each in (*(pod.message for pod in pods), *(event.message for event in events[-1:]))
        )

    def _blocks_unbound(self, claim: Json, ref: Ref, users: Sequence[Pod]) -> bool:
        """A class may put off the volume until a node is chosen."""
        name = string(dig(claim, "spec", "storageClassName"))
        storage_class = self._classes.get(("", name))
        if storage_class is None:
            is_absent = not name or STORAGE_CLASS in self._snapshot.listed
            return is_absent or self._was_told(users, "unbound immediate")
        if storage_class["volumeBindingMode"] != "WaitForFirstConsumer":
            return True
        if storage_class["provisioner"] == "kubernetes.io/no-provisioner":
            return objects.VOLUME in self._snapshot.listed and name not in self._classes_on_offer
        return any(event.reason == "ProvisioningFailed" for event in self._index.events_about([ref]))

    @cached_property
    def _classes_on_offer(self) -> set[str]:
        offered = (each for each in self._volumes.values() if dig(each, "status", "phase") == "Available")
        return {string(dig(each, "spec", "storageClassName")) for each in offered}

    def ties(self, pod: Pod) -> Iterator[tuple[str, list[Json]]]:
        """Each claim that is not within reach of every node, with the node selector terms of those that it is."""
        for name in claims_of(pod):
            spec = mapping(dig(self._claims.get((pod.ref.namespace, name)), "spec"))
            if spec.get("volumeName"):
                terms = volume_terms(self._volumes.get(("", string(spec["volumeName"])), {}))
            else:
                terms = class_terms(self._classes.get(("", string(spec.get("storageClassName"))), {}))
            if terms:
                yield name, terms


def describe_tie(claim: str, terms: Sequence[Json]) -> str:
    first = mapping(next(iter(sequence(terms[0].get("matchExpressions"))), None))
    values = dig(first, "values") if dig(first, "operator") == "In" else None
    where = f" ({plain(first['key'])}={plain('|'.join(map(string, values)))})" if values else ""
    return f"the volume of the claim {quote(claim)}{where}"
