"""What a namespace's ResourceQuotas have left for a gang that has no pods yet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from webhook.core.base.text import plain, quote
from webhook.core.k8s.pods import pod_limit
from webhook.core.k8s.quantity import parse_or_none, whole_units
from webhook.core.k8s.resources import Resources, add
from webhook.core.model.charges import charges_of
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.model.namespace_limits import QuotaLimit, resource_quotas
from webhook.core.schedulers.volcano.shares import surplus
from webhook.diagnosis.capacity.queues import over_limit
from webhook.diagnosis.capacity.usage import PodDemand, Shortage, describe_use, exceeding
from webhook.diagnosis.causes.cause import Cause, Contention
from webhook.diagnosis.causes.table import of_rule
from webhook.diagnosis.snapshot.objects import Ref, Snapshot, Template, resource_name
from webhook.plan.rehearsal import Rehearsal

_MORE_QUOTA = "Raise the quota, or free some of it"


class QuotaRoom:
    """Make it before the gang's own pods are added."""

    def __init__(self, gang: Gang, rehearsal: Rehearsal) -> None:
        self._gang: Final = gang
        self._context: Final = rehearsal.snapshot.context
        namespace = gang.subject.namespace_key
        self._rehearsal: Final = rehearsal
        self._live: Final = rehearsal.snapshot.quotas.get(namespace, [])
        # A status has the keys of a spec, and is read in the same way.
        statuses = {each.name: {"hard": each.used, "scopes": each.scopes} for each in self._live}
        reported = {
            each.limit.key: each.limit.maxima for each in resource_quotas(gang, Context(quotas={namespace: statuses}))
        }
        self._used: Final[list[tuple[QuotaLimit, Resources]]] = []
        for quota in resource_quotas(gang, self._context):
            # The status counts pods that could not be read. It lacks those of the files, and a new quota has none.
            used = surplus(reported.get(quota.limit.key, {}), _charge(quota, rehearsal.first_under_quota[namespace]))
            add(used, _charge(quota, rehearsal.under_quota[namespace]))
            self._used.append((quota, used))

    def shortages(self) -> Iterator[Shortage]:
        charges = {each.limit.key: each for each in charges_of(self._gang, self._context)} if self._used else {}
        has_placeholders = self._gang.gang_api.has_placeholders
        for quota, used in self._used:
            if (charge := charges.get(quota.limit.key)) is None:
                continue
            is_later = not exceeding(used, charge.at_outset or {}, quota.limit.maxima)
            wanted = charge.amounts if is_later else charge.at_outset or {}
            if uses := exceeding(used, wanted, quota.limit.maxima):
                contention = Contention(quota.limit.name, uses)
                counted = ("it counts placeholders and pods together, and one refused placeholder drops the gang",)
                cause = Cause(of_rule("exceeds-quota"), describe_use(contention), _MORE_QUOTA, contention)
                found = over_limit(quota.limit, wanted) or Shortage(cause, 0)
                yield Shortage(found.cause._replace(details=counted * has_placeholders), found.admits, is_later)

    def of_objects(self, new: Sequence[Ref]) -> Iterator[Shortage]:
        created = self._rehearsal.created
        for kind, count in Counter(ref[:3] for ref in new if not ref.is_pod and ref not in created).items():
            key = f"count/{resource_name(*kind[:2])}"
            for quota in self._live:
                if (most := _number(quota.hard.get(key))) is None:
                    continue
                # A quota's status lacks what the files add to it.
                used = max(_number(quota.used.get(key)) or 0, self._rehearsal.first_counts[kind])
                used += sum(ref[:3] == kind for ref in created)
                if used + count > most:
                    fact = f"ResourceQuota {quote(quota.name)} allows {most} of {plain(key)}, and has {used} in use"
                    yield Shortage(Cause(of_rule("exceeds-quota"), fact, _MORE_QUOTA), 0 if most >= count else -1)

    def holds(self, demands: Sequence[PodDemand]) -> bool:
        pods = Counter[Template]()
        for each in demands:
            pods[each.members[0].template] += each.pods
        return not any(exceeding(used, _charge(quota, pods), quota.limit.maxima) for quota, used in self._used)


def forbidding(ref: Ref, snapshot: Snapshot) -> Iterator[Cause]:
    """The quotas that allow no object at all of this kind, or of the kind that it makes for each run."""
    for key in (f"count/{resource_name(*ref[:2])}", *["count/jobs.batch"] * (ref.kind == "CronJob")):
        for quota in snapshot.quotas.get(ref.namespace, ()):
            if _number(quota.hard.get(key)) == 0:
                fact = f"ResourceQuota {quote(quota.name)} allows 0 of {plain(key)}"
                yield Cause(of_rule("exceeds-quota"), fact, "Raise the quota")


def _number(written: object) -> int | None:
    nanos = parse_or_none(str(written))
    return None if nanos is None else whole_units(nanos)


def _charge(quota: QuotaLimit, pods: Counter[Template]) -> Resources:
    total: Resources = {}
    for template, count in pods.items():
        if count and template.traits.meet(quota.scopes):
            add(total, _limits_of(template) if quota.counts_limits else template.request, count)
    return total


def _limits_of(template: Template) -> Resources:
    return pod_limit(template.workload(Ref("", "Pod", "", ""), Context()).pod_sets[0].spec, {})
