"""The ids of workloads that were admitted a moment ago, and have no pod yet."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from webhook.core.base import bounds
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import has_fixed_id
from webhook.core.schedulers.yunikorn.live_applications import Application, Live
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of

# Enough for the next object of one `kubectl apply`. No longer, since the API server may yet refuse the first.
_SECONDS = 3


class Announcement(NamedTuple):
    app_id: str
    namespace: str
    workload: tuple[str, str]  # its kind and name
    application: Application


def announced_by(workload: Workload) -> list[Announcement]:
    """Only a top-level workload announces its ids. What it makes is the same run, and the watch sees a pod at once."""
    subject = workload.subject
    if subject.is_pod or subject.is_owned or workload.is_idle:
        return []
    by_id: dict[str, list[PodSet]] = {}
    for pod_set in workload.pod_sets:
        if has_fixed_id(pod_set) and len(app_id_of(pod_set)) <= bounds.LIVE_NAME_CHARACTERS:
            by_id.setdefault(app_id_of(pod_set), []).append(pod_set)
    return [
        Announcement(app_id, subject.namespace or "", (subject.kind, subject.name), _application(pod_sets))
        for app_id, pod_sets in by_id.items()
    ]


def _application(pod_sets: list[PodSet]) -> Application:
    declared = next(filter(None, (each.annotation(keys.TASK_GROUPS) for each in pod_sets)), "")
    groups = tuple({task_group_of(each) for each in pod_sets})
    is_small = len(declared) + sum(map(len, groups)) <= bounds.ANNOUNCED_CHARACTERS
    return Application(task_groups=declared, started_groups=groups) if is_small else Application()


class Announcements:
    """Readers take no lock: a review in a forked process also reads, and could find the lock held for ever."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._by_id: OrderedDict[str, tuple[float, Announcement]] = OrderedDict()

    def add(self, announcements: Iterable[Announcement]) -> None:
        for each in announcements:
            with self._lock:
                self._by_id[each.app_id] = (self._clock() + _SECONDS, each)
                self._by_id.move_to_end(each.app_id)
                if len(self._by_id) > bounds.ANNOUNCED_IDS:
                    self._by_id.popitem(last=False)

    def withdraw(self, app_id: str) -> None:
        with self._lock:
            self._by_id.pop(app_id, None)

    def added_to(self, live: Live, own: Iterable[Announcement]) -> Live:
        """Adds to the live applications what other workloads have announced under the same ids."""
        found = {
            each.app_id: earlier
            for each in own
            if live.applications.get(each.app_id) is None and (earlier := self._earlier(each))
        }
        return Live(live.watch, {**live.applications, **found}, frozenset(found))

    def _earlier(self, later: Announcement) -> Application | None:
        until, earlier = self._by_id.get(later.app_id, (0, later))
        if until <= self._clock():
            return None
        if earlier.namespace != later.namespace:
            return Application(is_foreign=True)
        return None if earlier.workload == later.workload else earlier.application
