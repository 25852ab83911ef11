"""YuniKorn's application: which one a pod is in, which pod comes first, when it expires, and what a rerun is.

lint, the webhook, audit and why all take these answers from here, so that they cannot disagree.
"""

import re
from collections.abc import Iterable, Mapping, Set
from math import inf
from typing import Final

from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import app_id_of

LINGER_SECONDS: Final = 30  # how long an application stays live after its last pod has ended
# The `status.reason` that YuniKorn gives the pods of an application that it has failed.
FAILURE_REASONS: Final = ("ApplicationRejected", "ResourceReservationTimeout")
ATTEMPT_CHARACTERS: Final = 6


def shared_id(namespace: str) -> str:
    """The id of the one application that holds all of a namespace's pods that have no id."""
    return f"yunikorn-{namespace}-autogen"[:63]


def is_shared_id(app_id: str, namespace: str | None) -> bool:
    """Both tests are needed: a long namespace cuts the suffix off, and a file may name no namespace."""
    return app_id.startswith("yunikorn-") and (app_id.endswith("-autogen") or app_id == shared_id(namespace or ""))


def is_generated_id(app_id: str, namespace: str) -> bool:
    """Whether it is exactly what YuniKorn's admission controller writes on a pod of this namespace that has no id."""
    return app_id in (shared_id(namespace), namespace[:26] + keys.UNIQUE_ID_SUFFIX)


def is_per_pod(app_id: str, unique_app_ids: bool = False) -> bool:
    """Whether each pod with this id is an application of its own. `unique_app_ids` is generateUniqueAppId."""
    return app_id.endswith(keys.UNIQUE_ID_SUFFIX) if app_id else unique_app_ids


def effective_id(app_id: str, namespace: str, unique_app_ids: bool = False, uid: str = "") -> str:
    """The application that a pod with this written id is in. Ids are global: one id is one application everywhere.

    A pod that is an application of its own has its uid in the id. Without a uid, the result for it is empty.
    """
    if not is_per_pod(app_id, unique_app_ids):
        return app_id or shared_id(namespace)
    return f"{app_id.removesuffix(keys.UNIQUE_ID_SUFFIX) or namespace[:26]}-{uid}" if uid else ""


def attempt_of(app_id: str) -> str:
    """The ending that gangcheck gives the id of an automatic gang's later attempt. Empty for a first attempt."""
    found = re.search(rf"-[0-9a-f]{{16}}-([0-9a-f]{{{ATTEMPT_CHARACTERS}}})$", app_id)
    return found[1] if found else ""


def has_fixed_id(pod_set: PodSet) -> bool:
    """Whether the author chose the id, which is then the same wherever these pods are made."""
    app_id = app_id_of(pod_set)
    is_automatic = is_per_pod(app_id) or is_shared_id(app_id, pod_set.subject.namespace)
    return bool(app_id) and not is_automatic and not pod_set.is_unknown(app_id)


def pod_order(created: float, is_owned_by_pod: bool, declares: bool) -> tuple[float, bool, bool]:
    """Sorts pods as YuniKorn met them. The first one decides the application's task groups and queue.

    Creation times are in whole seconds. Within one second, a pod comes before the executors and placeholders that
    it owns, and one that declares task groups is taken to have come before one that does not.
    """
    return created, is_owned_by_pod, not declares


def live_until(ended: float | None, reason: str = "") -> float:
    """Until when a pod keeps its application live. `ended` is None for an unfinished pod; `reason` is its status's."""
    if ended is None:
        return inf
    return -inf if reason in FAILURE_REASONS else ended + LINGER_SECONDS


def filled_groups(minimums: Mapping[str, int], pods: Iterable[tuple[str, int]]) -> frozenset[str]:
    """The task groups whose minimum is met by these pods, which are given as a group's name and a number."""
    counts: dict[str, int] = {}
    for group, count in pods:
        counts[group] = counts.get(group, 0) + count
    return frozenset([group for group, count in counts.items() if 0 < minimums.get(group, 0) <= count])


def is_rerun(needed: Set[str], taken: Iterable[str], in_other_namespace: bool = False) -> bool:
    """Whether a workload that joins a live application is a second run, which gets no placeholders.

    Workloads may share one gang, each with its own task groups or a part of one. So it is a second run only if
    earlier pods have `taken` a group whose placeholders it `needed`, or if it is in another namespace.
    """
    return in_other_namespace or not needed.isdisjoint(taken)
