"""An automatic gang reserves nodes from which its volumes can be reached."""

from tests.live.fields import MOUNTS_DATA
from tests.live.outcomes import VOLUMES
from tests.live.scenarios.placement import GANG
from tests.live.scenarios.registry import must_be_denied, scenario
from tests.live.workloads import ZONE


def own_claims(team):
    return {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": team.claim_spec()}]}


@scenario("yunikorn")
def volume_with_no_topology(team):
    team.nodes(4)
    team.claim(team.volume())
    team.must_run_as_gang(team.start(pod=MOUNTS_DATA))


@scenario("yunikorn", batch=VOLUMES, each=GANG)
def zonal_volume(team, gang):
    team.nodes(4, 32, zones="ab")
    team.claim(team.volume(zone="a"))
    team.must_run(team.start(size=2, gang=GANG[gang], pod=MOUNTS_DATA))


@scenario("yunikorn", batch=VOLUMES, each=GANG)
def local_volumes_of_a_stateful_set(team, gang):
    _, *holders = team.nodes(32, 2, 2)
    for number, node in enumerate(holders):
        team.claim(team.volume(node=node), f"data-train-{number}")
    team.must_run(team.start("StatefulSet", 2, gang=GANG[gang], spec=own_claims(team)))


@scenario("yunikorn", batch=VOLUMES, each=GANG)
def unbound_claim(team, gang):
    team.nodes(4)
    team.claim()
    team.must_wait(team.start(gang=GANG[gang], pod=MOUNTS_DATA))


@scenario("yunikorn", batch=VOLUMES)
def claim_comes_after_its_workload(team):
    team.nodes(32, 4, zones="ab")
    train = team.start(pod=MOUNTS_DATA)
    team.must_wait(train)
    team.claim(team.volume(zone="b"))
    team.must_run(train, patience=70)


@scenario("yunikorn", batch=VOLUMES)
def zonal_volumes_of_a_stateful_set(team):
    team.nodes(32, 2, 1, zones="abc")
    for number, zone in enumerate("bcb"):
        team.claim(team.volume(zone=zone), f"data-train-{number}")
    train = team.start("StatefulSet", spec=own_claims(team))
    team.must_run_as_gang(train)
    team.delete_pods(*team.pods(train))
    team.must_run(train)


def _storage_class(team, provisioner, **fields):
    mode = "WaitForFirstConsumer"
    team.add("StorageClass", team.name, "storage.k8s.io/v1", provisioner=provisioner, volumeBindingMode=mode, **fields)


@scenario("yunikorn", batch=VOLUMES)
def volumes_within_the_topologies_of_their_class(team):
    """No provisioner runs, so the volumes that it would make are there already."""
    team.nodes(32, 4, zones="ab")
    allowed = [{"matchLabelExpressions": [{"key": ZONE, "values": [team.zone("b")]}]}]
    _storage_class(team, "example.com/disks", allowedTopologies=allowed)
    for _ in range(2):
        team.volume(zone="b")
    team.must_run_as_gang(team.start("StatefulSet", 2, spec=own_claims(team)))


@scenario("yunikorn")
def unbound_local_volumes_are_refused(team):
    _storage_class(team, "kubernetes.io/no-provisioner")
    must_be_denied("underivable-gang", team.start, "StatefulSet", spec=own_claims(team))
