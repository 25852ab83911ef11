"""What the limits of queues and users have left, and why that is too little for a gang."""

from collections.abc import Hashable, Sequence, Set
from typing import Final

from webhook.core.base.text import plain, plural
from webhook.core.k8s.resources import Resources, in_reading_order, kubernetes_name, spell
from webhook.core.model.queue_assignment import Limit, QueueAssignment
from webhook.diagnosis.facts import Ref
from webhook.diagnosis.tally import Need, Shortage, Tally, held_by, total_of, wait_for
from webhook.diagnosis.verdict import Cause, Level

APPLICATIONS = "applications"


class Ledger:
    """What counts against each limit. Two landings meet the same limit if they call it the same."""

    def __init__(self) -> None:
        self._tallies: Final[dict[str, Tally]] = {}
        self._running: Final[set[Hashable]] = set()

    def count(self, assignment: QueueAssignment | None, application: Hashable, holder: Ref, request: Resources) -> None:
        if application not in self._running:
            self._running.add(application)
            request = request | {APPLICATIONS: 1}
        for limit in assignment.limits if assignment else ():
            self._tally(limit).count(holder, request)

    def _tally(self, limit: Limit) -> Tally:
        return self._tallies.get(limit.name) or self._tallies.setdefault(limit.name, Tally())

    def at_capacity(self, limit: Limit, application: Hashable, own: Set[Ref]) -> Shortage | None:
        """An application that holds anything has its place already."""
        tally = self._tally(limit)
        running = tally.total.get(APPLICATIONS, 0)
        if not limit.applications or running < limit.applications or application in self._running:
            return None
        crowd = tally.crowd(limit.name, [Level(APPLICATIONS, running, limit.applications, 1)], own)
        text = f"{limit.name} allows {plural(limit.applications, 'application')} at once"
        remediation = f"{wait_for(crowd)}, or raise maxapplications"
        return Shortage(
            Cause(
                "application-limit" if limit.rejects else "user-limit",
                f"{text}, and every place is taken{held_by(crowd).removeprefix(', held')}",
                remediation,
                crowd,
            ),
            0,
        )

    def shortage(
        self, limit: Limit, needs: Sequence[Need], whole: Sequence[Need], own: Set[Ref], reported: Resources
    ) -> Shortage | None:
        """`reported` is the scheduler's own figure, which also covers the pods that could not be read."""
        tally, wanted = self._tally(limit), total_of(needs)
        levels = [
            Level(name, max(tally.total.get(name, 0), reported.get(name, 0)), limit.maxima[name], wanted[name])
            for name in in_reading_order(limit.maxima.keys() & wanted.keys())
        ]
        levels = [level for level in levels if level.used + level.wanted > level.most]
        if not levels:
            return None
        if excess := limit.excess(total_of(whole)):
            text = f"the gang is over {limit.name} even when nothing else runs ({excess})"
            rule = "queue-rejects-gang" if limit.rejects else "exceeds-quota"
            return Shortage(Cause(rule, text, "Ask for less, or raise the limit"), -1)
        crowd = tally.crowd(limit.name, levels, own)
        name, used, most, more = levels[0]
        text = (
            f"{limit.name} has {plain(kubernetes_name(name))} {spell(name, used)} of {spell(name, most)} in use"
            f"{held_by(crowd)}, and the gang needs {spell(name, more)} more"
        )
        remediation = f"{wait_for(crowd)}, or raise {'the maximum of the queue' if limit.rejects else 'that limit'}"
        admits = max(_admits(levels, each) for each in needs)
        return Shortage(Cause("queue-full" if limit.rejects else "user-limit", text, remediation, crowd), admits)


def _admits(levels: Sequence[Level], wanted: Need) -> int:
    counts = [max(most - used, 0) // wanted.request[name] for name, used, most, _ in levels if name in wanted.request]
    return min(counts, default=0)
