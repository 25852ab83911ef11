"""Causes that lie in the state of the cluster. gangcheck must deny none of these gangs."""

from dataclasses import replace

from tests.live.cluster.yunikorn import vcores
from tests.live.fields import GATED, HOST_PORT, MOUNTS_DATA, TAINT, TOLERANT, away_from, near, spread
from tests.live.generated.situation import plant
from tests.live.kinds import KINDS
from tests.live.outcomes import SCHEDULER_OUTAGE
from tests.live.workloads import AUTO, WRITTEN

_CONTROLLED = tuple(kind for kind in KINDS if kind != "Pod")
# Those whose pods are all alike, and are made by Kubernetes' own controllers.
_BUILT_IN = ("Job", "CronJob", "StatefulSet", "Deployment")


@plant(weight=3)
def nodes_full(s):
    spare = s.rng.randint(0, 2)
    s.room(s.size + spare)
    etl = s.hold(spare + s.rng.randint(1, s.size))
    s.start()
    s.stuck("nodes-full")
    s.follow_advice()
    s.team.delete(etl)


@plant()
def nodes_full_of_fragments(s):
    nodes = [s.team.node(**s.slots(2)) for _ in range(s.size)]
    holders = [s.team.occupy(node, f"etl{number}", **s.slots(1)) for number, node in enumerate(nodes[: s.some()])]
    s.team.node(**s.slots(1)), s.team.node(**s.slots(1))
    s.start(requests=s.workload.requests | s.slots(2))
    s.stuck("nodes-full")
    s.follow_advice()
    for holder in holders:
        s.team.delete(holder)


@plant()
def nodes_full_of_pods(s):
    s.node(3 * s.size, pods=s.size)
    etl = s.hold(s.some())
    s.start()
    s.stuck("nodes-full")
    s.follow_advice()
    s.team.delete(etl)


@plant(weight=2)
def nodes_unavailable(s):
    node = s.rng.choice(s.room(s.size))
    s.rng.choice([s.team.cordon, s.team.disconnect])(node)
    s.start()
    s.stuck("nodes-unavailable")
    s.team.restore(node)


@plant()
def no_node_fits_in_number(s):
    s.room(slots := s.some())
    s.start()
    s.stuck("no-node-fits")
    s.room(s.size - slots)


@plant()
def no_node_fits_in_size(s):
    for _ in range(2 * s.size):
        s.node(1)
    s.start(requests=s.workload.requests | s.slots(2))
    s.stuck("no-node-fits")
    s.node(2 * s.size)


@plant()
def no_node_fits_for_a_taint(s):
    nodes = s.room(taints=[s.rng.choice([TAINT, {"key": "dedicated", "value": "etl", "effect": "NoSchedule"}])])
    s.start()
    s.stuck("no-node-fits")
    for node in nodes:
        s.team.restore(node)


@plant()
def no_node_fits_for_a_taint_on_busy_nodes(s):
    nodes = s.room(s.size, taints=[TAINT])
    etl = s.hold(s.some(), pod=TOLERANT)
    s.start()
    s.stuck("no-node-fits")
    s.team.delete(etl)
    for node in nodes:
        s.team.restore(node)


@plant()
def no_node_fits_for_a_label(s):
    s.room(labels={"disk": "hdd"})
    s.start(pod={"nodeSelector": {"disk": "ssd"}})
    s.stuck("no-node-fits")
    s.room(labels={"disk": "ssd"})


@plant("yunikorn", "volcano", weight=3)
def queue_full(s):
    s.room(3 * s.size)
    in_parent = s.scheduler == "yunikorn" and s.rng.random() < 0.4
    s.team.queue(None if in_parent else "main", limit=s.slots(s.size + (spare := s.rng.randint(0, 1))))
    etl = s.hold(spare + s.some(), queue="other" if in_parent else "main")
    s.start()
    s.stuck("queue-full")
    s.follow_advice()
    s.team.delete(etl)


@plant("yunikorn", kinds=("Pod", *_BUILT_IN))
def user_limit(s):
    """An operator's pods would be another user's than the holder's."""
    s.room(3 * s.size)
    s.team.queue(limits=[{"limit": "each", "users": ["admin"], "maxresources": vcores(s.slots(s.size))}])
    etl = s.hold(s.some(), queue="main")
    s.start()
    s.stuck("user-limit")
    s.follow_advice()
    s.team.delete(etl)


@plant("yunikorn")
def application_limit(s):
    s.room(2 * s.size)
    s.team.queue(maxapplications=1)
    s.hold(1, queue="main")
    s.start()
    s.stuck("application-limit")
    s.team.queue(maxapplications=2)


@plant("yunikorn", kinds=("Pod", "Job", "JobSet"))
def timed_out_hard(s):
    _time_out(s, hard=20, soft=None, job={"backoffLimit": 0})


@plant("yunikorn")
def timed_out_soft(s):
    _time_out(s, hard=None, soft=20)


def _time_out(s, **policy):
    s.room(s.size)
    etl = s.hold(s.some())
    s.team.given_reserving(s.start(**policy))
    s.team.given_timeout(s.workload)
    s.stuck("timed-out")
    s.team.delete(etl)
    s.start_again()


@plant("yunikorn")
def placeholders_lost(s):
    s.room(s.size)
    etl = s.hold(s.some())
    s.team.given_reserving(s.start())
    s.team.delete_pods(s.team.reserved(s.workload)[0])
    s.team.delete(etl)
    s.stuck("placeholders-lost")
    s.start_again()


@plant("yunikorn", gangs=(WRITTEN,), kinds=("Job", "StatefulSet", "Deployment"))
def placeholders_lost_with_the_first_pod(s):
    s.room(s.size)
    etl = s.hold(s.some())
    s.team.given_reserving(s.start())
    s.team.delete_pods(s.team.first_pod(s.workload))
    s.team.settle()
    s.team.delete(etl)
    s.stuck("placeholders-lost")
    s.start_again()


@plant("yunikorn", gangs=(WRITTEN,), kinds=("StatefulSet", "Deployment"))
def timed_out_and_joined_by_its_next_pods(s):
    s.room(s.size)
    etl = s.hold(s.some())
    s.team.given_reserving(s.start(hard=20, soft=None))
    s.team.given_timeout(s.workload)
    s.team.settle()
    s.team.delete(etl)
    s.stuck("timed-out")
    s.start_again()


@plant("yunikorn")
def deadlock(s):
    s.node(s.size - 1)
    kept_for_the_rival = s.node(s.some(), taints=[TAINT])
    s.team.given_reserving(s.start())
    rival = s.team.apply(replace(s.workload, kind="Job", name="rival", queue="other", pod=TOLERANT))
    s.team.given_reserving(rival)
    s.team.restore(kept_for_the_rival)
    s.stuck("deadlock")
    s.follow_advice()
    s.team.delete(rival)


@plant("volcano", needs_own_total=True)
def fair_share(s):
    # Once it is cured, it needs a slot to spare, as in overcommit.
    s.team.node(**s.slots(max(2 * s.size - 2, s.size + 1)))
    s.team.queue("other", weight=s.rng.randint(1, 3))
    # Its pods fit nowhere, so that its queue has demand while every node is empty. It has no minResources to hold.
    nowhere = {"nodeSelector": {"disk": "none"}}
    rival = s.team.start("Job", s.size, "rival", WRITTEN, s.workload.requests, queue="other", pod=nowhere)
    s.team.settle(3)
    s.start()
    s.stuck("fair-share")
    s.follow_advice()
    s.team.delete(rival)


@plant("volcano", needs_own_total=True)
def guarantee(s):
    s.team.node(**s.slots(2 * s.size))
    kept = s.slots(s.size + s.some())
    s.team.queue("other", guarantee={"resource": kept}, deserved=kept)
    s.start()
    s.stuck("guarantee")
    s.team.queue("other")


@plant("volcano", needs_own_total=True, gangs=(AUTO,))
def overcommit(s):
    # Volcano's shares stop just short of a total, so the gang needs a slot to spare.
    s.team.node(**s.slots(s.size + 1))
    _behind_a_pod_group_without_pods(s, "other", "overcommit")


@plant("volcano", gangs=(AUTO,))
def queue_full_of_what_does_not_run(s):
    s.room()
    s.team.queue(limit=s.slots(s.size))
    _behind_a_pod_group_without_pods(s, "main", "queue-full")


def _behind_a_pod_group_without_pods(s, queue, cause):
    s.team.ensure_queue(queue)
    spec = {"minMember": 1, "minResources": s.slots(s.size), "queue": s.team.scheduler.queue_name(s.team.name, queue)}
    left = s.team.add("PodGroup", "left-over", "scheduling.volcano.sh/v1beta1", spec=spec)
    s.team.given("it was admitted", lambda: s.team.plane.get(left).get("status", {}).get("phase") == "Inqueue")
    s.start()
    s.stuck(cause)
    s.follow_advice()
    s.team.remove(left)


def _mirrored(s, placement):
    """Written task groups repeat what the pods say of other workloads' pods."""
    return {"pod": placement, "group": placement if s.scheduler == "yunikorn" else {}}


@plant()
def pod_constraint_of_anti_affinity(s):
    db = s.team.occupy(s.node(2 * s.size), "db", cpu="100m")
    s.room(s.some())
    s.start(**_mirrored(s, away_from("db")))
    s.stuck("pod-constraint")
    s.team.delete(db)


@plant()
def pod_constraint_of_affinity(s):
    node = s.node(2 * s.size, zone="a")
    s.start(**_mirrored(s, near("cache")))
    s.stuck("pod-constraint")
    s.team.occupy(node, "cache", cpu="100m")


@plant("volcano", "coscheduling")
def pod_constraint_of_a_host_port(s):
    nodes = [s.node(2) for _ in range(s.size)]
    agent = s.team.occupy(s.rng.choice(nodes), "agent", container=HOST_PORT, cpu="100m")
    s.start(container=HOST_PORT)
    s.stuck("pod-constraint")
    s.team.delete(agent)


@plant("yunikorn", gangs=(AUTO,), kinds=_BUILT_IN)
def pod_constraint_of_a_spread(s):
    s.node(8, zone="a"), s.node(1, zone="b")
    s.start(size=4 + s.some(), pod=spread("train"))
    s.stuck("pod-constraint")
    s.node(8, zone="b")


@plant()
def volume_without_a_claim(s):
    s.room()
    s.start(pod=MOUNTS_DATA)
    s.stuck("volume")
    s.team.claim(s.team.volume())
    s.start_again(pod=MOUNTS_DATA)


@plant("volcano", "coscheduling")
def volume_is_unbound(s):
    s.room()
    s.team.claim()
    s.start(pod=MOUNTS_DATA)
    s.stuck("volume")
    s.team.volume()


@plant("volcano", "coscheduling")
def volume_is_out_of_reach(s):
    s.room(zone="a")
    s.team.claim(s.team.volume(zone="b"))
    s.start(pod=MOUNTS_DATA)
    s.stuck("volume")
    s.room(zone="b")


@plant(kinds=_CONTROLLED)
def pods_refused(s):
    s.room()
    if s.rng.random() < 0.5:
        s.start(pod={"priorityClassName": "urgent"})
    else:
        s.team.label_namespace({"pod-security.kubernetes.io/enforce": "baseline"})
        s.team.settle(2)
        s.start(pod={"hostIPC": True})
    s.stuck("pods-refused")
    s.start_again()


@plant(kinds=_BUILT_IN)
def exceeds_quota_that_is_used_up(s):
    s.room(4 * s.size)
    quota = s.team.quota(**{f"requests.{name}": amount for name, amount in s.slots(2 * s.size).items()})
    s.hold(2 * s.size)
    s.start()
    s.stuck("exceeds-quota", "pods-refused")
    s.team.remove(quota)
    s.start_again()


@plant(kinds=("Pod", "JobSet", "VolcanoJob", *_BUILT_IN))
def scheduling_gate(s):
    s.room()
    s.start(pod=GATED)
    s.stuck("scheduling-gate")
    s.team.ungate(s.workload)


@plant(kinds=("Job", "JobSet", "MPIJob"))
def suspended(s):
    s.room()
    s.start()
    s.team.given("it ran", lambda: s.team.runs_whole(s.workload))
    s.team.suspend(s.workload)
    s.stuck("suspended")
    s.start_again()


@plant(batch=SCHEDULER_OUTAGE)
def scheduler_silent(s):
    s.room()
    s.team.queue()
    with s.team.outage():
        s.start()
        s.team.settle(30)
        s.stuck("scheduler-silent")


@plant("volcano", "coscheduling", gangs=(WRITTEN,))
def missing_pod_group(s):
    s.room()
    s.team.apply(s.workload, without="PodGroup")
    s.stuck("missing-pod-group")
    s.team.create(s.workload.objects(s.team.site)[0])
