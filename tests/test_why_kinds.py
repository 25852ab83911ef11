"""`gangcheck why` on each kind's sound fixtures, with their pods and PodGroups played by hand."""

import pytest

from tests.support.fixtures import CASES
from tests.support.objects import annotated, pod_group
from tests.support.played import born, node, owned, pods
from tests.support.stuck import dump, why
from webhook.core import engine
from webhook.core.base.subject import Provenance
from webhook.core.kinds.registry import KINDS, extract, kind_of
from webhook.core.model.context import CLUSTER_RUNTIMES, Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn import keys

HARMLESS = {"missing-app-id", "oversized-placeholder", "suspicious-unit"}


def is_workload(kind):
    return not kind.run.repeats and kind.name not in ("Pod", "PodGroup", "Queue")


def sound_gangs():
    for case in CASES:
        beside = [*case.objects, *case.fields.get("cluster", ())]
        runtimes = {each["metadata"]["name"]: each["spec"] for each in beside if each["kind"] == CLUSTER_RUNTIMES.kind}
        context = Context(cluster_runtimes=runtimes)
        for obj in case.objects:
            kind = kind_of(obj)
            if kind and is_workload(kind) and not obj["metadata"].get("ownerReferences"):
                report = engine.check([extract(obj, Provenance(True, "ml"), context)], context, DEFAULT_POLICY)
                gang = (
                    report.gangs[0]
                    if len(report.gangs) == 1 and {each.rule for each in report.findings} <= HARMLESS
                    else None
                )
                if gang and gang.ask and gang.gang_api.scheduler in ("yunikorn", "volcano"):
                    described = [each for each in beside if each["kind"] == CLUSTER_RUNTIMES.kind]
                    yield (kind.group, kind.name, gang.gang_api.scheduler), (born(obj), gang, described)


# One of each kind, with several pods where there is such a one.
GANGS = dict(sorted(sound_gangs(), key=lambda each: min(each[1][1].ask["pods"], 2)))


def played(owner, gang, where):
    """The pods are bound to `where`; or, for None, they wait with their placeholders."""
    scheduler, items = gang.gang_api.scheduler, [owner]
    for number, member in enumerate(gang.members):
        template = {"metadata": {"labels": member.labels, "annotations": member.annotations}, "spec": member.spec}
        template = annotated(template, {"scheduling.k8s.io/group-name": "g"} if gang.pod_group else {})
        count = min(member.replicas or gang.ask["pods"], 50)
        items += pods(owner, *[where] * count, template=template, scheduler=scheduler, prefix=f"p{number}")
    if gang.pod_group:
        spec = {"minMember": gang.ask["pods"]}
        return [*items, owned(pod_group() | {"spec": spec, "status": {"phase": "Inqueue"}}, owner)]
    for group in () if where else gang.declaration.groups:
        size = {each.name: each.text for each in group.amounts}
        marks = {keys.PLACEHOLDER: "true", keys.TASK_GROUP_NAME: group.name}
        metadata = annotated(
            {"metadata": {"labels": gang.members[0].labels, "annotations": gang.members[0].annotations}}, marks
        )
        template = metadata | {"spec": {"containers": [{"resources": {"requests": size}}]}}
        items += pods(items[1], *[None] * group.members, template=template, prefix=f"tg-{group.name}")
    return items


@pytest.mark.parametrize("key", GANGS, ids=lambda key: "-".join(key))
def test_it_runs_or_waits_under_its_workloads_name(key, tmp_path):
    owner, gang, described = GANGS[key]
    target = f"{key[1]}.{key[0]}/{owner['metadata']['name']}"
    for where, expected in (("n", ("running", None)), (None, ("waiting", "no-node-fits"))):
        path = dump(tmp_path, [*played(owner, gang, where), *described, node(status={"allocatable": {"pods": "0"}})])
        [found] = why(target, "--from", path)
        assert (found["state"], found["cause"], found["kind"], found["scheduler"]) == (*expected, *key[1:])
        assert why("--from", path) == [found]


def test_every_family_of_kinds_is_among_them():
    assert {key[0] for key in GANGS} >= {kind.group for kind in KINDS.values() if is_workload(kind)}
