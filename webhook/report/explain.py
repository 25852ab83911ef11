"""A gang, laid out for people."""

from collections import Counter
from collections.abc import Collection, Iterator

from webhook.core.base.text import plain
from webhook.core.k8s.resources import Resources, describe, in_reading_order, kubernetes_name, spell
from webhook.core.model.declaration import TASK_GROUPS
from webhook.core.model.fit import largest_fitting
from webhook.core.model.gang import Gang
from webhook.core.model.landing import Limit
from webhook.core.schedulers.volcano.ascend import device_requests

_BAR = 20
_ALL = 100
_SINGLE_PODS = ("spark-driver", "headgroup", "submittergroup")


def explain(gang: Gang, where: str, broken_rules: Collection[str] = ()) -> Iterator[str]:
    subject, declaration = gang.subject, gang.declaration
    name = "/".join(filter(None, (subject.namespace, subject.name)))
    queue = f", queue {plain(gang.queue)}" if gang.queue else ""
    yield f"{plain(subject.kind)} {plain(name)} ({where}): {declaration.form.scheduler}{queue}"
    yield from _table(list(_group_rows(gang)))
    if gang.ask is None:
        yield (
            "  ask: unknown; a value is a template, or cannot be read"
            if declaration.templated
            else "  ask: none; the scheduler would drop or miscount this gang"
        )
        return
    yield f"  ask: {describe(gang.ask, _ALL)}"
    if gang.reserved is None:
        yield "  not reserved: service.disableGangScheduling is set"
    yield from _devices(gang)
    yield from _fit(gang, gang.ask, "exceeds-limit-range" in broken_rules)


def _table(rows: list[list[str]], indent: str = "  ") -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield indent + "  ".join(map(str.ljust, row, widths)).rstrip()


def _without_pods(resources: Resources) -> str:
    return describe({name: amount for name, amount in resources.items() if name != "pods"}, _ALL) or "no resources"


def _group_rows(gang: Gang) -> Iterator[list[str]]:
    for group in gang.declaration.groups:
        members = "?" if group.members is None else plain(group.members)
        total = "= " + (_without_pods(group.ask()) if group.times is not None else "?")
        size = (
            ("pod" if group.members == 1 else "pods")
            if gang.subject.kind == "PodGroup"
            else f"x {_without_pods(group.size)}"
        )
        yield [plain(group.name or "?"), f"{members} {size}", total]


def _devices(gang: Gang) -> Iterator[str]:
    if gang.declaration.form.scheduler != "volcano":
        return
    counts = [member.count for member in gang.members]
    if gang.subject.kind != "PodGroup":
        counts = [group.members for group in gang.declaration.groups]
    devices: Counter[tuple[str, int | None]] = Counter()
    for member, count in zip(gang.members, counts, strict=True):
        for request in device_requests(member):
            devices[request.name, request.granted_memory] += request.devices * (count or 0)
    for (name, memory), count in devices.items():
        if count:
            size = "memory that Volcano misreads" if memory is None else f"{memory} MB = {count * memory} MB"
            yield f"  devices: {count} x {name} with {size}"


def _fit(gang: Gang, ask: Resources, breaks_limit_range: bool) -> Iterator[str]:
    if gang.fit is None:
        return
    landing = gang.fit.landing
    refusals = [each.refusal[0] for each in gang.fit.landings if each.refusal]
    is_rejected = bool(refusals) and len(refusals) == len(gang.fit.landings)
    if is_rejected:
        yield f"  rejected: {refusals[0]}"
    elif landing is None and gang.declaration.form is TASK_GROUPS and gang.fit.has_queues:
        yield "  queue: depends on the user or the namespace, which the files do not give"
    limits = [*(landing.limits if landing else ()), *gang.fit.quotas]
    for limit in limits:
        yield from _bars(limit, ask, limit.name + (f" (unless {limit.doubt} say otherwise)" if limit.doubt else ""))
    for limit in gang.fit.placeholder_limits:
        for group in gang.declaration.groups:
            yield from _bars(limit, group.size, f"{limit.name}, for one placeholder of {group.label}")
    if breaks_limit_range:
        yield "  does not fit: a LimitRange refuses the placeholders, however few"
    elif any(name in ask for limit in limits for name in limit.maxima):
        yield from _binding(gang, ask, limits, is_rejected)
    elif landing and not refusals and gang.fit.has_queues:
        yield "  fits: no limit applies"


def _binding(gang: Gang, ask: Resources, limits: list[Limit], is_rejected: bool) -> Iterator[str]:
    shares = [
        (_share(ask[name], most), limit, name) for limit in limits for name, most in limit.maxima.items() if name in ask
    ]
    share, limit, resource = max(shares, key=lambda each: each[0])
    verdict = "does not fit" if share > 1 else "apart from that" if is_rejected else "fits"
    yield f"  {verdict}: {plain(kubernetes_name(resource))} in {limit.name} binds"
    for group in gang.declaration.groups:
        is_fixed = gang.subject.kind == "PodGroup" or (gang.generated and group.name in _SINGLE_PODS)
        if not is_fixed and (most := largest_fitting(group, ask, limits)) is not None:
            yield f"  largest minMember that fits for {group.label}{gang.count_source}: {most}"


def _share(amount: int, most: int) -> float:
    if amount > most:
        return max(amount / most, 1.000001) if most else float("inf")
    return amount / most if most else 0


def _bars(limit: Limit, ask: Resources, title: str) -> Iterator[str]:
    rows = []
    for name in in_reading_order(limit.maxima.keys() & ask.keys()):
        share = _share(ask[name], limit.maxima[name])
        bar = ("#" * round(min(share, 1) * _BAR)).ljust(_BAR, ".")
        verdict = "forbidden" if share == float("inf") else f"{share:.0%}{' over' if share > 1 else ''}"
        rows.append(
            [
                plain(kubernetes_name(name)),
                f"[{bar}]",
                f"{spell(name, ask[name])} of {spell(name, limit.maxima[name])}",
                verdict,
            ]
        )
    if rows:
        yield f"  {title}"
        yield from _table(rows, "    ")
