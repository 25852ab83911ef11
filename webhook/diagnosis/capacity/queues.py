"""What the limits of queues and users have left, and why that is too little for a gang."""

from collections import defaultdict
from collections.abc import Hashable, Sequence, Set
from typing import Final

from webhook.core.base.text import plural
from webhook.core.k8s.resources import Resources
from webhook.core.model.queue_assignment import Limit, LimitKey, QueueAssignment
from webhook.diagnosis.capacity.usage import (
    PodDemand,
    Shortage,
    UsageByHolder,
    admitted_pods,
    describe_use,
    exceeding,
    name_holders,
    total_of,
    wait_for,
)
from webhook.diagnosis.causes.cause import Cause, ResourceUse
from webhook.diagnosis.causes.table import APPLICATION_LIMIT, QUEUE_FULL, USER_LIMIT, of_rule
from webhook.diagnosis.snapshot.objects import Ref

APPLICATIONS = "applications"


class QueueUsage:
    """What counts against each limit of a queue, a user or a group."""

    def __init__(self) -> None:
        self._usage: Final[defaultdict[LimitKey, UsageByHolder]] = defaultdict(UsageByHolder)
        self._running: Final[set[Hashable]] = set()

    def count(self, assignment: QueueAssignment | None, application: Hashable, holder: Ref, request: Resources) -> None:
        if application not in self._running:
            self._running.add(application)
            request = request | {APPLICATIONS: 1}
        for limit in assignment.limits if assignment else ():
            self._usage[limit.key].count(holder, request)

    def release(
        self, assignment: QueueAssignment | None, application: Hashable, holder: Ref, request: Resources
    ) -> None:
        """Undoes `count`, for an application all of whose pods go."""
        if application in self._running:
            self._running.remove(application)
            request = request | {APPLICATIONS: 1}
        for limit in assignment.limits if assignment else ():
            self._usage[limit.key].count(holder, request, -1)

    def shortages(
        self,
        assignment: QueueAssignment | None,
        application: Hashable,
        demands: Sequence[PodDemand],
        whole: Sequence[PodDemand],
        own: Set[Ref],
    ) -> list[Shortage]:
        """Under each limit that is sure to apply. `demands` is what is left to bind of the `whole` gang."""
        limits = assignment.limits if assignment else ()
        found = [
            *(self.application_shortage(limit, application, own) for limit in reversed(limits)),
            *(self.shortage(limit, demands, whole, own) for limit in limits if not limit.doubt),
        ]
        return list(filter(None, found))

    def application_shortage(self, limit: Limit, application: Hashable, own: Set[Ref]) -> Shortage | None:
        """An application that holds anything is already counted as running, and so is not held back."""
        usage = self._usage[limit.key]
        running = usage.total.get(APPLICATIONS, 0)
        if not limit.applications or running < limit.applications or application in self._running:
            return None
        contention = usage.contention(limit.name, [ResourceUse(APPLICATIONS, running, limit.applications, 1)], own)
        allowed = plural(limit.applications, "application")
        fact = f"{limit.name} allows {allowed} at once, and every place is taken{name_holders(' by', contention)}"
        remediation = f"{wait_for(contention)}, or raise maxapplications"
        return Shortage(Cause(APPLICATION_LIMIT if limit.rejects else USER_LIMIT, fact, remediation, contention), 0)

    def shortage(
        self, limit: Limit, demands: Sequence[PodDemand], whole: Sequence[PodDemand], own: Set[Ref]
    ) -> Shortage | None:
        usage = self._usage[limit.key]
        uses = exceeding(usage.total, total_of(demands), limit.maxima)
        if not uses:
            return None
        if never := over_limit(limit, total_of(whole)):
            return never
        contention = usage.contention(limit.name, uses, own)
        remediation = (
            f"{wait_for(contention)}, or raise {'the maximum of the queue' if limit.rejects else 'that limit'}"
        )
        cause = Cause(QUEUE_FULL if limit.rejects else USER_LIMIT, describe_use(contention), remediation, contention)
        return Shortage(cause, admitted_pods(uses, demands), bool(limit.doubt))


def over_limit(limit: Limit, whole: Resources) -> Shortage | None:
    excess = limit.excess(whole)
    if not excess:
        return None
    fact = f"the gang is over {limit.name} even when nothing else runs ({excess})"
    rule = "queue-rejects-gang" if limit.rejects else "exceeds-quota"
    return Shortage(Cause(of_rule(rule), fact, "Ask for less, or raise the limit"), -1, bool(limit.doubt))
