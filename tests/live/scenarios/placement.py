"""An automatic gang keeps its pods' constraints. Each control shows that YuniKorn keeps them without a gang."""

from tests.live.fields import EXCLUSIVE, HOST_PORT, NO_LEADER_TEMPLATE, REQUIRED, away_from, near, spread
from tests.live.scenarios.registry import must_be_denied, scenario
from tests.live.workloads import AUTO, HOST, ZONE

GANG = {"auto": AUTO, "control": None}


@scenario("yunikorn", each=GANG)
def one_pod_a_node(team, gang):
    team.nodes(32, 4, 4)
    team.must_run(team.start(gang=GANG[gang], pod=away_from("train")))


@scenario("yunikorn", each=GANG)
def away_from_another_pod(team, gang):
    large, _ = team.nodes(32, 4)
    team.occupy(large, "db", cpu=1)
    team.must_run(team.start(gang=GANG[gang], pod=away_from("db")))


@scenario("yunikorn", each=GANG)
def spread_over_zones(team, gang):
    team.nodes(32, 4, zones="ab")
    team.must_run(team.start(size=4, gang=GANG[gang], pod=spread("train")))


@scenario("yunikorn", each=GANG)
def all_in_one_zone(team, gang):
    team.nodes(2, 2, 2, 2, zones="aabb")
    team.must_run(team.start(size=4, gang=GANG[gang], pod=near("train")))


@scenario("yunikorn", each=GANG)
def near_another_pod(team, gang):
    small, _ = team.nodes(4, 32, zones="ab")
    team.occupy(small, "cache", cpu=1)
    team.must_run(team.start(gang=GANG[gang], pod=near("cache")))


@scenario("yunikorn", each=GANG)
def host_port(team, gang):
    team.nodes(32, 4, 4)
    team.must_run(team.start(gang=GANG[gang], container=HOST_PORT))


@scenario("yunikorn", each=GANG)
def host_port_in_use(team, gang):
    large, *_ = team.nodes(32, 4, 4)
    team.occupy(large, "agent", container=HOST_PORT)
    team.must_run(team.start(size=2, gang=GANG[gang], container=HOST_PORT))


@scenario("yunikorn", each=GANG)
def host_port_in_use_with_no_node_to_spare(team, gang):
    node, _ = team.nodes(8, 8)
    team.occupy(node, "agent", container=HOST_PORT, cpu=1)
    team.start(size=2, gang=GANG[gang], container=HOST_PORT)
    team.settle(10)
    team.must_keep_constraints()


@scenario("yunikorn", each=GANG)
def host_port_of_another_gang(team, gang):
    team.nodes(32, 32, 2, 2)
    team.must_run(team.start(size=2, name="first", gang=GANG[gang], container=HOST_PORT))
    team.must_run(team.start(size=2, name="second", gang=GANG[gang], container=HOST_PORT))


@scenario("yunikorn", each=GANG)
def exclusive_job_set(team, gang):
    team.nodes(8, 8, 8, 8, zones="aabb")
    team.must_run(team.start("JobSet", gang=GANG[gang], copies=2, annotations=EXCLUSIVE["JobSet"]), patience=40)


@scenario("yunikorn", each=GANG)
def exclusive_leader_worker_set(team, gang):
    team.nodes(8, 8, 8, 8, zones="aabb")
    exclusive = {"copies": 2, "annotations": EXCLUSIVE["LeaderWorkerSet"], "spec": NO_LEADER_TEMPLATE}
    team.must_run(team.start("LeaderWorkerSet", gang=GANG[gang], **exclusive))


@scenario("yunikorn", each=("karpenter", "autoscaler"))
def placeholders_are_not_to_be_evicted(team, autoscaler):
    marks = {
        "karpenter": {"karpenter.sh/do-not-disrupt": "true"},
        "autoscaler": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},
    }[autoscaler]
    team.nodes(2)
    train = team.start(pod_metadata={"annotations": marks})
    team.given_reserving(train)
    assert all(marks.items() <= pod.annotations.items() for pod in team.placeholders(train)), f"they lack {marks}"


@scenario("yunikorn", each=GANG)
def exclusive_subgroups(team, gang):
    team.nodes(8, 8, 8, 8, zones="aabb")
    annotations = {"leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology": ZONE}
    spec = {"leaderWorkerTemplate": {"subGroupPolicy": {"subGroupSize": 2}}}
    team.must_run(team.start("LeaderWorkerSet", 4, gang=GANG[gang], annotations=annotations, spec=spec))


@scenario("yunikorn", each=GANG)
def away_from_the_pods_of_another_gang(team, gang):
    team.nodes(32, 32, 2, 2)
    term = {"labelSelector": {"matchLabels": {"tier": "db"}}, "topologyKey": HOST}
    apart = {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}}
    fields = {"gang": GANG[gang], "pod": apart, "pod_metadata": {"labels": {"tier": "db"}}}
    for name in ("first", "second"):
        team.must_run(team.start(size=2, name=name, **fields))


@scenario("yunikorn")
def waits_for_the_holder_of_its_host_port(team):
    node, _ = team.nodes(8, 8)
    agent = team.occupy(node, "agent", container=HOST_PORT, cpu=1)
    train = team.start(size=2, container=HOST_PORT)
    team.must_wait(train)
    team.delete(agent)
    team.must_run_as_gang(train)


@scenario("yunikorn", each=("Job", "Deployment"))
def host_port_held_in_another_namespace(team, kind):
    """Only a Deployment's pod has a label that tells nothing of it."""
    team.nodes(32, 2, 2)
    with team.twin() as other:
        agent = other.start(kind, 1, "agent", None, container=HOST_PORT, pod={"nodeSelector": {"pool": team.name}})
        other.given("the agent ran", lambda: other.runs_whole(agent))
        [holder] = other.pods(agent)
        train = team.start(size=2, container=HOST_PORT)
        (team.must_run_as_gang if kind == "Deployment" else team.must_run)(train)
        assert holder.node not in [pod.node for pod in team.pods(train)], "a pod shares the holder's node"
    shown = str([pod.annotations for pod in team.pods(train)])
    secrets = (holder.node, other.name, holder.obj["metadata"]["ownerReferences"][0]["uid"])
    assert not any(each in shown for each in secrets), "its annotations tell of the holder"


@scenario("yunikorn")
def resource_claims_are_refused(team):
    claims = [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]
    must_be_denied("underivable-gang", team.start, pod={"resourceClaims": claims})
