from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import total
from webhook.core.base.text import plain, plural
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule, every_api

_LARGEST_CLUSTER = 150_000


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    declaration = gang.declaration
    pods = (gang.ask or {}).get("pods", 0)
    if pods > _LARGEST_CLUSTER:
        largest = max(declaration.groups, key=lambda group: group.members or 0)
        text = f"the gang needs {pods:,} pods, but Kubernetes supports {_LARGEST_CLUSTER:,} in a cluster"
        outcome = "it would never be complete"
        yield gang.anchor(
            Problem(largest.counts[0].path if largest.counts else (), text, "Lower the minimum", outcome=outcome)
        )
    elif gang.gang_api.has_placeholders:
        for group in declaration.groups:
            demand = gang.demands.get(group.name)
            if demand and group.name:
                yield from _too_many(
                    gang,
                    group,
                    demand.replicas,
                    "the spare placeholders would hold capacity until they time out",
                )
    elif gang.gang_api.is_object and gang.minimum:
        running = total(None if member.starts_others else member.replicas for member in gang.members)
        yield from _too_many(gang, declaration.groups[0], running, "the gang would never start")


def _too_many(gang: Gang, group: Group, running: int | None, outcome: str) -> Iterator[Problem]:
    # No pods at all is a workload that is scaled down, or one that stands in other files.
    if running and group.members and group.members > running > 0:
        field, _, path = group.counts[0][:3]
        text = f"{group.label}: {field} is {plain(group.members)}, but its workloads run {plural(running, 'pod')}"
        # Admission sees one object, and others may share its application.
        remediation = (
            f"Set {field} to {running}, "
            f"{'unless other workloads join it' if gang.subject.final else 'or run more pods'}"
        )
        yield gang.anchor(Problem(path, text, remediation, fix("set", path, running), outcome=outcome))


RULE: Rule = Rule(
    name="member-count",
    severity="warning",
    summary="The minimum is above the number of pods that the workload runs.",
    why="""YuniKorn's spare placeholders hold capacity until they time out, and a PodGroup that is short of members
    never starts. A minimum above 150,000 is always reported, since Kubernetes supports no more pods in a
    cluster.""",
    example='# the Job has parallelism: 2\n{"name": "workers", "minMember": 4, ...}',
    instead='{"name": "workers", "minMember": 2, ...}',
    covers=every_api,
    on_gang=check,
)
