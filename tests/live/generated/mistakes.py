"""Mistakes in what is applied, and healthy gangs that come as near to one as they can."""

import json
from dataclasses import replace

from tests.live.fields import TAINT, TOLERANT
from tests.live.generated.situation import plant
from tests.live.outcomes import SCHEDULER_OUTAGE
from tests.live.workloads import AUTO, WRITTEN

_ONE_ROLE = ("Pod", "Job", "CronJob", "StatefulSet", "Deployment")
_on_task_groups = plant("yunikorn", gangs=(WRITTEN,))


@plant(weight=2)
def none(s):
    is_tainted = s.rng.random() < 0.3
    s.room(taints=[TAINT] if is_tainted else [])
    s.start(pod=TOLERANT if is_tainted else {})


@plant("yunikorn", "volcano", weight=2)
def none_at_the_queue_limit(s):
    s.room()
    # A resource that a queue does not name is unlimited.
    s.team.queue(limit=s.rng.choice([s.slots(s.size), {"example.com/fpga": 1}]))
    s.start()


@plant()
def none_at_the_namespace_limits(s):
    s.room()
    s.team.limit_range(max={name: s.workload.requests[name] for name in ("cpu", "memory")})
    s.team.quota(pods=s.size * (2 if s.scheduler == "yunikorn" else 1))
    s.start()


@plant(batch=SCHEDULER_OUTAGE)
def none_after_a_restart(s):
    s.room()
    s.start()
    s.team.given("it ran", lambda: s.team.runs_whole(s.workload))
    with s.team.outage():
        pass
    s.team.settle()


@_on_task_groups
def none_in_an_odd_spelling(s):
    def write(groups):
        text = json.dumps([group | {"comment": "by hand"} for group in groups], indent=indent)
        return text.replace('"minMember"', field).replace('"100m"', "0.1")

    indent, field = s.rng.choice([None, 2]), s.rng.choice(['"minmember"', '"MinMember"'])
    s.room()
    s.start(write_groups=write)


@plant("yunikorn", "volcano", weight=4)
def queue_rejects_gang_over_its_maximum(s):
    s.room()
    s.team.queue(limit=s.slots(s.rng.choice([s.some(), s.size - 0.01])))
    s.start(job={"backoffLimit": 0})
    s.mistaken("queue-rejects-gang")
    s.team.queue(limit=s.slots(s.size))
    s.start_again()


@plant("yunikorn")
def queue_rejects_gang_as_it_is_not_fifo(s):
    s.room()
    s.team.queue(properties={"application.sort.policy": "fair"})
    s.start(job={"backoffLimit": 0})
    s.mistaken("queue-rejects-gang")
    s.start_again(queue="other")


def _mistake(s, *causes, **changes):
    s.room(3 * s.size)
    s.start(**changes)
    s.mistaken(*causes)
    s.start_again()


@_on_task_groups
def invalid_task_groups(s):
    as_text, in_single_quotes = {"group": {"minMember": str(s.size)}}, {"write_groups": repr}
    mistakes = [
        as_text,
        in_single_quotes,
        {"group": {"minMember": None}},
        {"write_groups": lambda groups: json.dumps(groups[0])},
    ]
    _mistake(s, "invalid-task-groups", **s.rng.choice(mistakes))


@_on_task_groups
def invalid_quantity(s):
    _mistake(s, "invalid-quantity", group={"minResource": {"memory": s.rng.choice(["4GB", "4g", "1 Gi"])}})


@_on_task_groups
def empty_task_group(s):
    _mistake(s, "empty-task-group", group={"minMember": 0})


@_on_task_groups
def negative_amount(s):
    _mistake(s, "negative-amount", group={"minMember": -s.size})


@plant("yunikorn", gangs=(WRITTEN,), kinds=_ONE_ROLE)
def invalid_placeholder(s):
    groups = [{"name": "GPU_Workers"}, {"minResource": {"gpu": 1}}, {"labels": {"team": "a b"}}]
    _mistake(s, "invalid-placeholder", group=s.rng.choice(groups))


@_on_task_groups
def exceeds_limit_range(s):
    s.team.limit_range(max={"ephemeral-storage": "1Gi"})
    _mistake(s, "exceeds-limit-range", group={"minResource": {"ephemeral-storage": "2Gi"}})


@_on_task_groups
def pod_exceeds_placeholder(s):
    _mistake(s, "pod-exceeds-placeholder", group={"minResource": {s.rng.choice(["cpu", "memory"]): None}})


@_on_task_groups
def repeated_field(s):
    s.room()
    s.start(write_groups=lambda groups: json.dumps(groups).replace('"minMember"', '"minMember": 1, "minMember"'))
    s.runs_anyway("docs/reference/rules.md, invalid-task-groups: of a repeated field the last value counts")


@plant("volcano", "coscheduling", kinds=(*_ONE_ROLE, "JobSet"), gangs=(WRITTEN,))
def unreachable_minimum_of_a_pod_group(s):
    _mistake(s, "unreachable-minimum", "member-count", minimum=s.size + s.some())


@plant("volcano", kinds=("Job", "CronJob", "StatefulSet", "Deployment", "MPIJob"), gangs=(AUTO,))
def unreachable_minimum_above_the_replicas(s):
    _mistake(s, "unreachable-minimum", "member-count", minimum=s.size + s.some())


@plant("volcano", "coscheduling", kinds=("StatefulSet", "MPIJob", "JobSet"), weight=2)
def unreachable_minimum_of_pods_that_wait(s):
    in_turn = {
        "StatefulSet": {"podManagementPolicy": "OrderedReady"},
        "MPIJob": {"launcherCreationPolicy": "WaitForWorkersReady"},
        "JobSet": {"startupPolicy": {"startupPolicyOrder": "InOrder"}},
    }
    _mistake(s, "unreachable-minimum", spec=in_turn[s.workload.kind])


@plant("volcano", "coscheduling", gangs=(WRITTEN,), needs_own_total=True)
def oversized_minimum(s):
    _mistake(s, "oversized-minimum", "no-node-fits", group={"minResources": s.slots(1000 * s.size)})


@plant("volcano", kinds=("VolcanoJob", "Job", "Deployment"))
def ineffective_minimum_without_requests(s):
    s.team.node(pods=s.some())
    s.start(requests={}, group={})
    # Only a shortage shows that the minimum holds nothing, so that is a true cause too.
    s.mistaken("ineffective-minimum", "no-node-fits")
    s.room()
    s.start_again()


@plant("volcano", kinds=("Job", "Pod"), gangs=(WRITTEN,))
def ineffective_minimum_of_a_used_pod_group(s):
    s.room(s.size)
    first = s.team.apply(replace(s.workload, name="first"))
    s.team.given("the first run ran", lambda: s.team.runs_whole(first))
    s.team.exit(*s.team.pods(first), code=0)
    etl = s.hold(s.some())
    s.start(gang=None, pod_metadata={"annotations": {"scheduling.k8s.io/group-name": "first"}})
    s.team.given("it started in part", lambda: s.team.running(s.workload))
    s.mistaken("ineffective-minimum", "nodes-full")
    s.team.delete(etl)
    s.start_again()


@plant("volcano", gangs=(WRITTEN,))
def wrong_scheduler(s):
    _mistake(s, "wrong-scheduler", pod={"schedulerName": None})
