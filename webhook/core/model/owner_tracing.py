"""How a pod leads to the workload that its automatic gang is derived from."""

from collections.abc import Callable
from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, integer, mappings, string


class Owner(NamedTuple):
    api_version: str
    kind: str
    name: str
    uid: str  # empty where the pod gives only the name

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


class Ownership(NamedTuple):
    owner: Owner
    role: str = ""  # the name of the pod's PodSet, in any letter case
    run: tuple[tuple[str, str], ...] = ()  # the labels, and the like, that tell one owner's runs apart


class Headcount(NamedTuple):
    """The pods of one role that are not still to come."""

    ended: int = 0  # for good
    present: int = 0
    is_running: bool = False  # some pod is, which none can be while its gang is being reserved


class OwnerTracing(NamedTuple):
    # From a pod's metadata. A kind whose pods lead to an object that it makes, as a CronJob's do, has none.
    trace: Callable[[Json], Ownership | None] | None = None
    is_indirect: bool = False  # a Job or a StatefulSet may stand between, and must not be taken for the owner
    narrow: Callable[[Json, Ownership], Json] = lambda owner, ownership: owner  # the owner as it is for one run
    # By role in lower case, from the narrowed owner and the controller in between, which is empty unless it was read.
    headcounts: Callable[[Json, Json, Ownership], dict[str, Headcount]] = lambda owner, controller, ownership: {}
    needs_controller: Callable[[Json], bool] = lambda owner: False  # the owner's own status tells too little
    unshared_selectors: tuple[str, ...] = ()  # nodeSelector keys that differ between the pods of one role
    # Labels that all pods of one attempt carry, from the owner.
    peer_labels: Callable[[Json, Ownership], Json] = lambda owner, ownership: {}
    follows_a_leader: bool = False  # the workers are made after a leader and go with it, so each begins an attempt
    replaces_at_once: bool = False  # it makes a pod again while its peers are being deleted, and before it counts them


def controller_of(metadata: Json) -> Owner | None:
    owners = [owner for _, owner in mappings(metadata.get("ownerReferences"))]
    chosen = next((owner for owner in owners if owner.get("controller")), owners[0] if owners else None)
    return Owner(*[string(chosen.get(field)) for field in ("apiVersion", "kind", "name", "uid")]) if chosen else None


def from_controller(group: str, kind: str, metadata: Json, role: str = "") -> Ownership | None:
    """For pods that their workload owns directly."""
    owner = controller_of(metadata)
    return Ownership(owner, role) if owner and (owner.group, owner.kind) == (group, kind) else None


def count_at(holder: Json, *path: str) -> int:
    """A status leaves a count of 0 out."""
    return integer(dig(holder, *path)) or 0


def label_of(metadata: Json, key: str) -> str:
    return string(dig(metadata, "labels", key))
