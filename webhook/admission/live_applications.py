"""YuniKorn's live applications, kept from what a watch reports of their pods."""

import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from math import inf
from typing import NamedTuple

import msgspec

from webhook.admission.announcements import Announcements
from webhook.core.base import bounds
from webhook.core.model.owner_tracing import Owner
from webhook.core.schedulers.yunikorn.application import LINGER_SECONDS, live_until, pod_order
from webhook.core.schedulers.yunikorn.live_applications import Application, Live, Watch

_FOREIGN = Application(is_foreign=True)
_LATEST = pod_order(inf, True, False)
_FAILING_SECONDS = 10  # in which YuniKorn ends every pod of an application that it has given up
_STARTING_SECONDS = 3  # too short for YuniKorn to run a gang and then restart
_TOGETHER_SECONDS = 0.2  # pods that go within this time are all gone when the next one looks for its peers
_ADMISSION_SECONDS = 3
_MOST_OWNERS = 32  # each adds an owner reference to every placeholder


class SeenPod(NamedTuple):
    uid: str
    app_id: str
    namespace: str
    created: float
    owner: str = ""  # the uid of its controller
    task_groups: str = ""
    group: str = ""  # empty for a placeholder
    is_owned_by_pod: bool = False
    run: str = ""  # empty unless it may own its gang's placeholders
    is_terminating: bool = False
    name: str = ""
    is_placeholder: bool = False

    @property
    def rank(self) -> tuple[float, bool, bool]:
        return pod_order(self.created, self.is_owned_by_pod, bool(self.task_groups))


class _Entry(msgspec.Struct, gc=False):
    """One live application. It is hidden from the garbage collector, which would pause reviews to visit it."""

    app_id: str
    # Of its first pod.
    namespace: str = ""
    owner: int | None = None  # a hash, since the API server takes a uid of any length there
    task_groups: str | None = None
    rank: tuple[float, bool, bool] = _LATEST
    # Of all its pods.
    started_groups: tuple[str, ...] = ()
    unfinished: int = 0
    last_joined: float = 0
    last_left: float = 0
    failed_at: float | None = None
    begun_at: float = -inf  # unknown for one that was found by a list
    placeholders: int = 0
    had_placeholders: bool = False  # when a real pod last left
    # Of an automatic gang.
    run: tuple[str, str] | None = None  # with its namespace
    members: dict[str, str] = {}  # names by uid, the oldest first: those are the last that a controller scales away
    member_left: float = -inf
    short_since: float = inf  # when a member first left, since one last joined

    def is_live(self, now: float) -> bool:
        if self.failed_at is None:
            return now < live_until(None if self.unfinished else self.last_left)
        # Pods that outlast the failure had begun the next application before the news of it came.
        return self.unfinished > 0 and now >= self.failed_at + _FAILING_SECONDS


class _Departure(msgspec.Struct, gc=False):
    at: float
    entry: _Entry | None


class LiveApplications:
    """Readers take no lock: a review in a forked process also reads, and could find the lock held for ever."""

    def __init__(self, watch: Watch = "off", clock: Callable[[], float] = time.monotonic) -> None:
        self._watch = watch
        self._clock = clock
        self._lock = threading.Lock()
        self._broken_at = clock()
        self._by_id: dict[str, _Entry] = {}
        self._by_pod: dict[str, _Entry] = {}
        self._by_run: dict[tuple[str, str], tuple[_Entry, ...]] = {}
        self._departures: OrderedDict[str, _Departure] = OrderedDict()  # by pod, the oldest first
        self._terminating: set[str] = set()
        self._placeholders: set[str] = set()
        self._declared_bytes = 0
        self.announcements = Announcements(clock)

    def view(self, ids: Iterable[str], namespace: str, owner: str = "", own_ids: Collection[str] = ()) -> Live:
        """For an object with this controller, which had `own_ids` before an update."""
        watch = self._watch
        if watch != "usable":
            return Live(watch, dict.fromkeys(ids))
        return Live(watch, {each: self._find(each, namespace, owner, each in own_ids) for each in ids})

    def _find(self, app_id: str, namespace: str, owner: str, is_own: bool) -> Application | None:
        entry = self._by_id.get(app_id)
        if entry is None or not entry.is_live(self._clock()):
            return None
        if entry.namespace != namespace:
            return _FOREIGN
        is_own = is_own or hash(owner) == entry.owner
        return Application(False, is_own, not entry.unfinished, entry.task_groups, entry.started_groups)

    @property
    def watch(self) -> Watch:
        return self._watch

    def remembers(self, app_id: str) -> bool:
        """Whether the id has pods or had some lately. While the watch is broken, any may have."""
        return self._watch == "broken" or app_id in self._by_id

    def has_failed(self, app_id: str) -> bool:
        entry = self._by_id.get(app_id)
        return entry is not None and entry.failed_at is not None and not entry.is_live(self._clock())

    def has_left(self, uid: str) -> bool:
        """Whether a pod is known to have ended lately, or to be about to."""
        entry = self._by_pod.get(uid)
        is_failing = entry is not None and self.has_failed(entry.app_id)
        return is_failing or uid in self._departures or uid in self._terminating

    def may_have_started(self, uid: str) -> bool:
        """Whether this pod's application is old enough to be running. A pod that the watch lacks is new, or over."""
        entry = self._by_pod.get(uid)
        is_old = entry is not None and self._clock() - entry.begun_at >= _STARTING_SECONDS
        return self._watch == "broken" or is_old

    def peers_of(self, uid: str, app_id: str, namespace: str) -> tuple[Owner, ...]:
        """Some other pods of its automatic gang. The pod may have just gone, since YuniKorn goes on reserving."""
        departure = self._departures.get(uid)
        entry = departure.entry if departure else self._by_pod.get(uid)
        if entry is None or entry.app_id != app_id or entry.run is None or entry.run[0] != namespace:
            return ()
        oldest = islice(entry.members.copy().items(), _MOST_OWNERS)
        return tuple(Owner("v1", "Pod", name, each) for each, name in oldest if each != uid)

    def is_awaited(self, placeholder: str) -> bool:
        """Whether its automatic gang has a live pod, or may have one on its way through admission."""
        entry = self._by_pod.get(placeholder)
        if self._watch != "usable" or placeholder not in self._placeholders or not entry or entry.failed_at is not None:
            return False
        # The replacement of a pod that left before the others has joined them, and may not be stored yet.
        is_joining = entry.member_left - entry.short_since >= _TOGETHER_SECONDS
        if is_joining and self._clock() - entry.member_left < _ADMISSION_SECONDS:
            return True
        return any(each not in self._terminating for each in entry.members.copy())

    def lacks_pods(self, namespace: str, run: str) -> bool:
        return self._watch == "usable" and not any(each.members for each in self._by_run.get((namespace, run), ()))

    def reserving_ids(self, namespace: str, run: str) -> set[str]:
        """The live applications of a run that have placeholders, or had some when their last real pod left."""
        entries, now = self._by_run.get((namespace, run), ()), self._clock()
        return {each.app_id for each in entries if (each.placeholders or each.had_placeholders) and each.is_live(now)}

    def lose_track(self) -> None:
        if self._watch == "usable":
            self._watch, self._broken_at = "broken", self._clock()

    @contextmanager
    def listing(self) -> Iterator[Callable[[SeenPod], None]]:
        """Takes every unfinished pod, in any order. Those that are left out count as having ended just now."""
        with self._lock:
            missing = set(self._by_pod)
            # After so long, an id may have passed to another application.
            if self._clock() - self._broken_at > LINGER_SECONDS:
                for entry in self._by_id.values():
                    entry.rank = _LATEST

        def take(pod: SeenPod) -> None:
            missing.discard(pod.uid)
            self.add(pod, is_in_order=False)

        yield take
        for uid in missing:
            self.end(uid)
        self._watch = "usable"

    def add(self, pod: SeenPod, is_in_order: bool = True) -> None:
        with self._lock:
            if pod.uid in self._departures or len(pod.app_id) > bounds.LIVE_NAME_CHARACTERS:
                return
            entry = self._by_pod.get(pod.uid) or self._join(pod, is_in_order)
            if pod.is_terminating:
                self._terminating.add(pod.uid)
            if not is_in_order and pod.rank < entry.rank:
                self._begin(entry, pod)

    def terminate(self, uid: str) -> None:
        with self._lock:
            if uid in self._by_pod:
                self._terminating.add(uid)

    def add_finished(self, pod: SeenPod, seconds_ago: float) -> None:
        """A pod that ended while nobody watched still holds its id for a time."""
        entry = self._by_id.get(pod.app_id)
        if seconds_ago < LINGER_SECONDS and not (entry and entry.unfinished):
            self.add(pod)
            self.end(pod.uid, max(seconds_ago, 0))

    def _join(self, pod: SeenPod, is_new: bool) -> _Entry:
        now = self._clock()
        self._forget_departures(now)
        entry = self._by_id.get(pod.app_id)
        if entry is None or not entry.is_live(now):
            entry = _Entry(pod.app_id, last_left=now - LINGER_SECONDS, begun_at=now if is_new else -inf)
            self._begin(entry, pod)
        groups = entry.started_groups
        has_room = len(groups) < bounds.LIVE_GROUPS and len(pod.group) <= bounds.LIVE_NAME_CHARACTERS
        if pod.group and pod.group not in groups and has_room:
            entry.started_groups = (*groups, pod.group)
        if pod.is_placeholder:
            self._placeholders.add(pod.uid)
            entry.placeholders += 1
        elif pod.run:
            if entry.run is None:
                entry.run = (pod.namespace, pod.run)
                self._by_run[entry.run] = (*self._by_run.get(entry.run, ()), entry)
            if entry.run == (pod.namespace, pod.run):
                entry.members[pod.uid], entry.short_since = pod.name, inf
        entry.unfinished += 1
        entry.last_joined = now
        self._by_pod[pod.uid] = self._by_id[pod.app_id] = entry
        self.announcements.withdraw(pod.app_id)
        return entry

    def _begin(self, entry: _Entry, first: SeenPod) -> None:
        entry.namespace, entry.rank = first.namespace, first.rank
        entry.owner = hash(first.owner) if first.owner else None
        self._declare(entry, first.task_groups)

    def _declare(self, entry: _Entry, task_groups: str | None) -> None:
        self._declared_bytes -= _size(entry.task_groups)
        has_room = self._declared_bytes + _size(task_groups) <= bounds.LIVE_DECLARATION_BYTES
        entry.task_groups = task_groups if has_room else None
        self._declared_bytes += _size(entry.task_groups)

    def end(self, uid: str, seconds_ago: float = 0) -> None:
        with self._lock:
            now = self._clock()
            if entry := self._by_pod.pop(uid, None):
                if entry.is_live(now):
                    entry.failed_at = None
                entry.last_left = max(entry.last_left, now - seconds_ago)
                entry.unfinished -= 1
                self._departures[uid] = _Departure(now, entry)
                self._terminating.discard(uid)
                if uid in self._placeholders:
                    self._placeholders.remove(uid)
                    entry.placeholders -= 1
                else:
                    if entry.members.pop(uid, None) is not None:
                        entry.member_left, entry.short_since = now, min(entry.short_since, now)
                    entry.had_placeholders = entry.placeholders > 0
            self._forget_departures(now)

    def fail(self, uid: str) -> None:
        """YuniKorn gave this pod's application up. That may be heard before or after the pod's own changes."""
        with self._lock:
            now = self._clock()
            self._forget_departures(now)
            entry = self._by_pod.get(uid)
            if entry is None:
                departure = self._departures.setdefault(uid, _Departure(now, None))
                # A pod that came after it belongs to the next application of that id.
                if departure.entry and departure.entry.last_joined <= departure.at:
                    entry = departure.entry
            if entry:
                entry.failed_at = now
                self._declare(entry, None)

    def _forget_departures(self, now: float) -> None:
        while self._departures and next(iter(self._departures.values())).at + LINGER_SECONDS <= now:
            _, departure = self._departures.popitem(last=False)
            entry = departure.entry
            if entry and not (entry.unfinished or entry.is_live(now)):
                self._drop(entry)

    def _drop(self, entry: _Entry) -> None:
        self._declare(entry, None)
        if self._by_id.get(entry.app_id) is entry:
            del self._by_id[entry.app_id]
        if entry.run and (others := tuple(each for each in self._by_run.get(entry.run, ()) if each is not entry)):
            self._by_run[entry.run] = others
        elif entry.run:
            self._by_run.pop(entry.run, None)


def _size(task_groups: str | None) -> int:
    return sys.getsizeof(task_groups) if task_groups else 0
