"""Tells the attempts of one run apart, so that each is a gang of its own.

A new pod joins the attempt of its run's live pods. With none left it begins one, which is named from what the owner
holds. That stays the same while a controller creates one batch of pods, so every replica comes to the same name.
"""

from collections.abc import Set
from hashlib import sha256
from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, mapping, sequence, string
from webhook.core.derivation.groups import slug
from webhook.core.derivation.ownership import trace, trace_controller, tracing_of
from webhook.core.model.owner_tracing import Ownership, count_at
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import ATTEMPT_CHARACTERS

# The second is its name where the controllers have no accounts of their own.
GARBAGE_COLLECTORS = ["system:serviceaccount:kube-system:generic-garbage-collector", "system:kube-controller-manager"]
_REVISION = "controller-revision-hash"
# Creating a workload suspended and then starting it makes two generations. Suspending it and resuming makes a third.
_GENERATIONS_OF_A_FIRST_START = 2


class Attempt(NamedTuple):
    name: str = ""  # the end of its id; empty for a run's first
    peer: str = ""  # the uid of a live pod of it; empty where the new pod begins it
    groups: frozenset[str] = frozenset()  # the names of those that its oldest live pod declares
    ungrouped: tuple[tuple[str, int], ...] = ()  # by role, the live pods that asked for a gang while gangcheck was off
    places: int | None = None  # what the live pods of other revisions leave, where the owner's status cannot tell


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def run_id(ownership: Ownership, uid: str, stage: int, attempt: str = "") -> str:
    """A first attempt's id is stored on running pods, and must never change from one release to the next."""
    run = digest("/".join([uid, *[value for _, value in ownership.run], f"{stage:x}"]))[:16]
    ending = f"-{run}-{attempt}" if attempt else f"-{run}"
    return (slug(ownership.owner.name, 63 - len(ending)) or "gang") + ending


def attempt_named(seed: str) -> str:
    return digest(seed)[:ATTEMPT_CHARACTERS]


def run_digest(ownership: Ownership) -> str:
    """Without the owner's uid, which not every pod of a run carries."""
    return digest("/".join([ownership.owner.kind, ownership.owner.name, *[value for _, value in ownership.run]]))[:16]


def whole_run(ownership: Ownership) -> Ownership:
    """Without the pod's role, where that has no bearing on its attempt."""
    return ownership if tracing_of(ownership).follows_a_leader else ownership._replace(role="")


def next_attempt(owner: Json, ownership: Ownership, has_had_pods: bool) -> str:
    """For a pod with no live peer. `has_had_pods` says that the first attempt is known to have had some."""
    status = mapping(owner.get("status"))
    if tracing_of(ownership).replaces_at_once:
        # Its controller writes the status after each pass, and so never between the pods of one batch.
        is_later = has_had_pods or status.get("currentRevision") == dict(ownership.run)[_REVISION]
        return attempt_named(string(dig(owner, "metadata", "resourceVersion"))) if is_later else ""
    generation = count_at(owner, "metadata", "generation")
    # Once some of a Job's pods have succeeded, those that fail are no whole gang.
    failures = count_at(status, "failed") + len(sequence(dig(status, "uncountedTerminatedPods", "failed")))
    failures = 0 if status.get("succeeded") else failures
    return attempt_named(f"{generation}/{failures}") if failures or generation > _GENERATIONS_OF_A_FIRST_START else ""


def first_unspent(name: str, spent: Set[str]) -> str:
    """A Job replaces failed or deleted pods before its status counts them, and a JobSet's status never does."""
    while name in spent:
        name = attempt_named(f"after {name}")
    return name


def is_of_run(metadata: Json, ownership: Ownership) -> bool:
    """Whether a real pod is. Its own controller counts too, as that may have outlived the workload above it."""
    return any(
        each is not None
        and run_digest(each) == run_digest(ownership)
        and len({each.owner.uid, ownership.owner.uid} - {""}) < 2
        for each in (trace(metadata), trace_controller(metadata))
    )


def run_sharing_placeholders(metadata: Json) -> str:
    """The run of a pod that asks for an automatic gang. Empty in a leader's group, whose placeholders go with it."""
    ownership = trace(metadata) if dig(metadata, "annotations", keys.GANG) == keys.AUTO else None
    return "" if ownership is None or tracing_of(ownership).follows_a_leader else run_digest(ownership)
