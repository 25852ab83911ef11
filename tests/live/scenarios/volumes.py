"""An automatic gang reserves nodes from which its volumes can be reached."""

from tests.live.fields import MOUNTS_DATA
from tests.live.outcomes import VOLUMES
from tests.live.scenarios.placement import GANG
from tests.live.scenarios.registry import scenario


@scenario("yunikorn")
def volume_with_no_topology(team):
    team.nodes(4)
    team.claim(team.volume())
    team.must_run_as_gang(team.start(pod=MOUNTS_DATA))


@scenario("yunikorn", batch=VOLUMES, each=GANG, or_refused=True)
def zonal_volume(team, gang):
    team.nodes(4, 32, zones="ab")
    team.claim(team.volume(zone="a"))
    team.must_run(team.start(size=2, gang=GANG[gang], pod=MOUNTS_DATA))


@scenario("yunikorn", batch=VOLUMES, each=GANG, or_refused=True)
def local_volumes_of_a_stateful_set(team, gang):
    _, *holders = team.nodes(32, 2, 2)
    for number, node in enumerate(holders):
        team.claim(team.volume(node=node), f"data-train-{number}")
    claims = [{"metadata": {"name": "data"}, "spec": team.claim_spec()}]
    team.must_run(team.start("StatefulSet", 2, gang=GANG[gang], spec={"volumeClaimTemplates": claims}))


@scenario("yunikorn", batch=VOLUMES, each=GANG, or_refused=True)
def unbound_claim(team, gang):
    team.nodes(4)
    team.claim()
    team.must_wait(team.start(gang=GANG[gang], pod=MOUNTS_DATA))
