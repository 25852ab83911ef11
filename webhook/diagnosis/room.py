"""The room that one run's task groups hold on YuniKorn, for how long, and what they are still short of."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Final

from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.schedulers.yunikorn import keys
from webhook.diagnosis import common
from webhook.diagnosis.applications import Run
from webhook.diagnosis.facts import Pod
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.tally import Need, Shortage, need
from webhook.diagnosis.verdict import Progress, Timeout

_DEFAULT_TIMEOUT = 15 * 60


class Room:
    def __init__(self, run: Run, pods: Sequence[Pod], gang: Gang | None, survey: Survey) -> None:
        self._run: Final = run
        self._pods: Final = pods
        self._gang: Final = gang
        self._survey: Final = survey
        self._snapshot: Final = survey.index.snapshot
        self.groups: Final[Sequence[Group]] = list(gang.declaration.by_name.values()) if gang else []

    @cached_property
    def progress(self) -> list[Progress]:
        real = Counter(pod.template.group_name for pod in self._pods if pod.node and pod.phase != "Failed")
        held = Counter(pod.template.group_name for pod in self._run.placeholders if pod.node)
        return [
            Progress(group.name, real[group.name] + held[group.name], group.members, held[group.name])
            for group in self.groups
            if group.members and group.members > 0
        ]

    @property
    def is_complete(self) -> bool:
        return all(each.bound >= each.needed for each in self.progress)

    @cached_property
    def timeout(self) -> Timeout:
        text = self._gang.declarers[0].annotation(keys.POLICY_PARAMETERS) if self._gang else ""
        parameters = dict(word.split("=") for word in text.split(" ") if word.count("=") == 1)
        written = parameters.get("placeholderTimeoutInSeconds", "")
        seconds = (int(written) if re.fullmatch(r"\+?[0-9]{1,10}", written) else 0) or _DEFAULT_TIMEOUT
        started = min((pod.decided or pod.created for pod in self._run.placeholders if pod.node), default=None)
        left = None if started is None else max(started + seconds - self._snapshot.now, 0)
        return Timeout(seconds, left, parameters.get("gangSchedulingStyle") == "Hard")

    def needs(self, bound: dict[str, int]) -> list[Need]:
        """A placeholder that exists shows what admission has added to its group."""
        examples: dict[str, Pod] = {pod.template.group_name: pod for pod in self._run.placeholders}
        needs = []
        for group in self.groups:
            missing = (group.members or 0) - bound.get(group.name, 0)
            if missing > 0 and group.name in examples:
                needs += common.needs_of([examples[group.name]] * missing, self._snapshot.context)
            elif missing > 0:
                needs.append(need(missing, group.size, group.placement))
        return needs

    def shortage(self, needs: list[Need]) -> Shortage | None:
        """What stops the next pod. On a tie, what YuniKorn tests first."""
        application, ledger = self._run.application, self._survey.applications.ledger
        own = {self._survey.index.top(pod.ref) for pod in (*self._pods, *self._run.placeholders)}
        assignment, whole = self._survey.applications.assignment(application), self.needs({})
        limits = sorted(assignment.limits if assignment else (), key=lambda limit: limit.rejects)
        found = [
            *(ledger.at_capacity(limit, application, own) for limit in reversed(limits)),
            *(ledger.shortage(limit, needs, whole, own, {}) for limit in limits if not limit.doubt),
            self._survey.fleet.shortage(needs, whole, own),
        ]
        return min(filter(None, found), key=lambda shortage: shortage.admits, default=None)

    def shortage_of_the_rest(self) -> Shortage | None:
        return self.shortage(self.needs({each.group: each.bound for each in self.progress}))
