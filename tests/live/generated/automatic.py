"""Property 2: a random workload lives the same life twice, without `gangcheck.io/gang: auto` and with it."""

import random
from dataclasses import replace

from tests.live import fields
from tests.live.constraints import broken_constraints
from tests.live.kinds import GANGS
from tests.live.outcomes import FAILED, HELD, SHARED, VOLUMES, DeniedError, UnconfirmedError, Verdict
from tests.live.scenarios.volumes import own_claims
from tests.live.workloads import AUTO, ZONE, Workload

_ANY = GANGS["yunikorn"][AUTO]
# A Job waits 10 s before it replaces a pod, and twice as long after each further failure.
_BACKOFF = 50
_LONGEST_BACKOFF = 600


# A need lays out nodes on which the workload can run, beside some that tempt a placeholder, and returns its fields.
def nothing(team, workload, rng):
    team.nodes(*rng.choice([[workload.size], [1] * workload.size, [32, 2]]))
    return {}


def larger_leader(team, workload, rng):
    team.nodes(workload.size + 2)
    return {"leader_requests": {"cpu": "3", "memory": "5Gi"}}


def node_selection(team, workload, rng):
    team.nodes(32, workload.size, zones="ab")
    return {"pod": rng.choice([{"nodeSelector": {ZONE: team.zone("b")}}, fields.on_nodes_with(ZONE, team.zone("b"))])}


def tainted_gpus(team, workload, rng):
    team.nodes(32)
    team.node(taints=[fields.TAINT], **{"nvidia.com/gpu": 2 * workload.size})
    return {"requests": {"cpu": "1", "nvidia.com/gpu": "2"}, "pod": fields.TOLERANT}


def helper_container(team, workload, rng):
    team.nodes(3 * workload.size)
    return {"pod": fields.init_container("2", restartPolicy=rng.choice([None, "Always"]))}


def limit_range(team, workload, rng):
    team.nodes(workload.size)
    team.limit_range(defaultRequest={"memory": "2Gi"})
    return {"requests": {"cpu": "1"}}


def overhead(team, workload, rng):
    team.nodes(2 * workload.size)
    team.add("RuntimeClass", team.name, "node.k8s.io/v1", handler="kata", overhead={"podFixed": {"cpu": "250m"}})
    return {"pod": {"runtimeClassName": team.name}}


def quota(team, workload, rng):
    team.nodes(workload.size)
    team.quota(**{"requests.cpu": workload.size + rng.choice([1, workload.size, 3 * workload.size])})
    return {}


def one_pod_a_node(team, workload, rng):
    team.nodes(32, *[2] * (workload.size - 1))
    return rng.choice([{"pod": fields.away_from("train")}, {"container": fields.HOST_PORT}])


def host_port_in_use(team, workload, rng):
    large, *_ = team.nodes(32, *[2] * workload.size)
    team.occupy(large, "agent", container=fields.HOST_PORT, cpu="100m")
    return {"container": fields.HOST_PORT}


def away_from_a_pod(team, workload, rng):
    large, _ = team.nodes(32, workload.size)
    team.occupy(large, "db", cpu="100m")
    return {"pod": fields.away_from("db")}


def near_a_pod(team, workload, rng):
    _, small = team.nodes(32, workload.size + 1, zones="ab")
    team.occupy(small, "cache", cpu=1)
    return {"pod": fields.near("cache")}


def one_zone(team, workload, rng):
    team.nodes(workload.size, workload.size + rng.randint(0, 2), zones="ab")
    return {"pod": fields.near("train")}


def spread(team, workload, rng):
    team.nodes(32, workload.size, zones="ab")
    return {"pod": fields.spread("train")}


def shared_volume(team, workload, rng):
    team.nodes(workload.size)
    team.claim(team.volume())
    return {"pod": fields.MOUNTS_DATA}


def zonal_volume(team, workload, rng):
    team.nodes(32, 2, zones="ab")
    team.claim(team.volume(zone="b"))
    return {"size": 2, "pod": fields.MOUNTS_DATA}


def own_volumes(team, workload, rng):
    """Each is in a zone or on a node, and no place has room for a pod more than it has volumes."""
    places = [rng.choice("bc") for _ in range(workload.size)]
    team.nodes(32, zones="a")
    nodes = {zone: team.node(cpu=places.count(zone), zone=zone) for zone in sorted(set(places))}
    volumes = [team.volume(zone=zone) if rng.random() < 0.5 else team.volume(node=nodes[zone]) for zone in places]
    for number, volume in enumerate(volumes):
        team.claim(volume, f"data-train-{number}")
    return {"spec": own_claims(team)}


def exclusive_topology(team, workload, rng):
    team.nodes(8, 8, 8, zones="abc")
    spec = rng.choice([{}, fields.NO_LEADER_TEMPLATE]) if workload.kind == "LeaderWorkerSet" else {}
    return {"copies": 2, "annotations": fields.EXCLUSIVE[workload.kind], "spec": spec}


# A life applies the workload, and does to it what may happen to any.
def starts(team, workload):
    team.apply(workload)


def loses_a_pod(team, workload):
    team.must_run(team.apply(workload))
    team.delete_pods(team.pods(workload)[-1])


def waits_for_room(team, workload, meanwhile=None):
    """Its queue has room for one pod less, whatever the pods ask of the nodes."""
    team.queue(limit={"pods": workload.pods})
    etl = team.occupy(queue="main", cpu="0", memory="1Mi")
    team.apply(workload)
    team.until(lambda: team.reserved(workload) or team.running(workload))
    team.settle(3)
    if meanwhile:
        meanwhile()
    team.delete(etl)


def loses_its_first_pod_while_it_waits(team, workload):
    waits_for_room(team, workload, lambda: (team.delete_pods(team.first_pod(workload)), team.settle(3)))


def is_suspended_while_it_waits(team, workload):
    waits_for_room(team, workload, lambda: (team.suspend(workload), team.resume(workload), team.settle(3)))


def outlasts_a_hard_timeout(team, workload):
    workload.hard, workload.soft = 20, None
    waits_for_room(team, workload, lambda: workload.gang and team.given_timeout(workload))


_WITH_LEADER = ("JobSet", "LeaderWorkerSet", "MPIJob")
_NEEDS = dict.fromkeys((nothing, node_selection, tainted_gpus, helper_container, limit_range, overhead, quota), _ANY)
_NEEDS |= dict.fromkeys((one_pod_a_node, host_port_in_use, away_from_a_pod, near_a_pod, one_zone, spread), _ANY)
_NEEDS |= {shared_volume: _ANY, zonal_volume: _ANY, larger_leader: _WITH_LEADER, exclusive_topology: fields.EXCLUSIVE}
_NEEDS |= {own_volumes: ("StatefulSet",)}
_LIVES = {
    starts: _ANY,
    waits_for_room: _ANY,
    loses_a_pod: _ANY,
    loses_its_first_pod_while_it_waits: _ANY,
    is_suspended_while_it_waits: ("Job", "JobSet", "MPIJob"),
    # The other kinds give up on pods that have failed, which is what their author asked for with Hard.
    outlasts_a_hard_timeout: ("Job", "StatefulSet", "LeaderWorkerSet"),
}


class Automatic:
    def __init__(self, scheduler, seed, rng):
        self._need = rng.choice(list(_NEEDS))
        kind = rng.choice(list(_NEEDS[self._need]))
        lives = [life for life, kinds in _LIVES.items() if kind in kinds]
        self._life = starts if rng.random() < 0.4 else rng.choice(lives)
        policy = rng.choice([{}, {"hard": 900}, {"soft": 900}])
        # Each pod that a timeout fails doubles a Job's backoff.
        size = min(rng.randint(2, 5), 3 if self._life is outlasts_a_hard_timeout else 5)
        self._workload = Workload(kind, size, job={"backoffLimit": 20}, **policy)
        self._layout = rng.random()
        self.batch = VOLUMES if self._need in (zonal_volume, own_volumes) else SHARED
        self.about = f"{self._need.__name__}, {kind} that {self._life.__name__}".replace("_", "-")

    def run(self, team):
        with team.twin() as control:
            try:
                self._live(control, self._lay_out(control, None))
            except AssertionError as error:
                raise UnconfirmedError(f"without the annotation: {error}") from None
        workload = self._lay_out(team, AUTO)
        try:
            self._live(team, workload)
            verdict = Verdict("2", HELD, "ran")
        except DeniedError as error:
            is_at_once = not team.history(workload)
            verdict = Verdict("2", HELD, "refused", str(error)) if is_at_once else Verdict("2", FAILED, "", str(error))
        except AssertionError as error:
            verdict = Verdict("2", FAILED, "", f"it runs without the annotation, but with it: {error}")
        verdict.evidence = self._evidence(team, workload, verdict)
        team.verdicts.append(verdict)

    def _lay_out(self, team, gang):
        return replace(self._workload, gang=gang, **self._need(team, self._workload, random.Random(self._layout)))

    def _live(self, team, workload):
        self._life(team, workload)
        # Each timeout fails every pod, and on a busy machine there may be a second before the room is free.
        failed = sum(pod.phase == "Failed" for pod in team.history(workload))
        backoff = _BACKOFF + (min(10 * 2**failed, _LONGEST_BACKOFF) if failed else 0)
        patience = None if self._life in (starts, waits_for_room) else backoff
        is_retried = workload.kind not in ("StatefulSet", "LeaderWorkerSet")
        team.must_run(workload, patience=patience if is_retried else None)

    def _evidence(self, team, workload, verdict):
        """Without a scheduler, all that can be replayed is whether the gang would allow the nodes that it got."""
        nodes = [pod.node for pod in team.placeholder_history(workload) if pod.node]
        pods = [pod.obj for pod in team.history(workload)][: workload.size]
        if workload.kind not in ("Job", "StatefulSet") or not len(nodes) == len(pods) == workload.size:
            return {}
        evidence = team.manifests(workload) | {"reserved": nodes}
        moved = [pod | {"spec": pod["spec"] | {"nodeName": node}} for pod, node in zip(pods, nodes, strict=True)]
        others = [each for each in evidence["setting"] if each["kind"] == "Pod"]
        suits = not broken_constraints(moved + others, team.surroundings())
        return evidence | {"suits_the_pods": suits} if suits == (verdict.outcome == HELD) else {}
