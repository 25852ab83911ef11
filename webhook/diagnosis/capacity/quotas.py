"""What ResourceQuotas have left, now or at an earlier time."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Final

from webhook.core.base.text import quote
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import Resources, add, kubernetes_name, read_resources, spell
from webhook.core.model.quota_scopes import ScopeFacts
from webhook.diagnosis.capacity.usage import PodDemand, total_of
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import of_rule
from webhook.diagnosis.snapshot.objects import LiveQuota, Pod, Snapshot

_MORE_QUOTA = "Raise the quota, or free some of it"
_Totals = list[tuple[float, Resources]]  # when each pod was created, and the requests of all pods up to it


class QuotaUsage:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot: Final = snapshot
        self._totals: Final[dict[tuple[str, str], _Totals]] = {}

    def exceeded(
        self,
        namespace: str,
        demands: Sequence[PodDemand],
        traits: Sequence[ScopeFacts],
        lead: str,
        at: float | None = None,
    ) -> Cause | None:
        """Unlike the rule, this counts what is in use: at present, or `at` an earlier time.

        A quota with scopes counts only if all the needed pods, which have these traits, meet them.
        """
        wanted = total_of(demands)
        for quota in self._snapshot.quotas.get(namespace, ()):
            if quota.scopes and not (traits and all(each.meet(quota.scopes) for each in traits)):
                continue
            for key in quota.hard if at is None or quota.created <= at else ():
                written = key.removeprefix("requests.").removeprefix("count/")
                try:
                    [(name, most)] = read_resources({written: quota.hard[key]}).items()
                    used = read_resources({written: quota.used.get(key)})[name]
                except QuantityError:
                    continue
                if at is not None:
                    used = self._used_at(namespace, quota, at).get(name, 0)
                if name in wanted and used + wanted[name] > most:
                    has, asks = ("has", "needs") if at is None else ("had", "needed")
                    fact = (
                        f"{lead}: ResourceQuota {quote(quota.name)} {has} {kubernetes_name(name)} {spell(name, used)} "
                        f"of {spell(name, most)} in use, and the gang {asks} {spell(name, wanted[name])} more"
                    )
                    return Cause(of_rule("exceeds-quota"), fact, _MORE_QUOTA)
        return None

    @cached_property
    def _pods(self) -> dict[str, list[Pod]]:
        """The live pods of each namespace that has a quota."""
        pods: dict[str, list[Pod]] = {namespace: [] for namespace in self._snapshot.quotas}
        for pod in self._snapshot.pods.values():
            if pod.is_live and pod.ref.namespace in pods:
                pods[pod.ref.namespace].append(pod)
        return pods

    def _used_at(self, namespace: str, quota: LiveQuota, time: float) -> Resources:
        """A lower bound, since the pods that have ended since are left out."""
        key = (namespace, quota.name if quota.scopes else "")
        if key not in self._totals:
            totals = self._totals[key] = [(-inf, {})]
            for pod in sorted(self._pods[namespace], key=lambda pod: pod.created):
                if pod.template.traits.meet(quota.scopes):
                    totals.append((pod.created, dict(totals[-1][1])))
                    add(totals[-1][1], pod.template.request)
        return self._totals[key][bisect_right(self._totals[key], time, key=lambda each: each[0]) - 1][1]
