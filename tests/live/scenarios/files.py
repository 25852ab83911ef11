"""What gangcheck writes into a manifest runs as it promises."""

import yaml

from tests.live.fields import MOUNTS_DATA, near
from tests.live.outcomes import VOLUMES
from tests.live.scenarios.registry import scenario
from tests.live.workloads import WRITTEN, Workload
from tests.support.installation import objects_in
from tests.support.tools import GANGCHECK, run

_RULE = "unreserved-constraint"


def _apply_rewritten(team, workload, *command, beside=()):
    path = team.plane.folder / f"{team.name}.yaml"
    path.write_text("---\n".join(map(yaml.safe_dump, [*beside, *workload.objects(team.site)])))
    run(GANGCHECK, *command, path)
    team.ensure_queue(workload.queue)
    reply = team.plane.create(objects_in(path.read_text())[-1], dry=True)
    assert reply.ok, reply.message
    assert not reply.warnings, reply.warnings
    team.create(objects_in(path.read_text())[-1])
    return workload


def _must_be_warned_and_cured(team, workload, beside=()):
    team.queue()
    warnings = team.plane.create(workload.objects(team.site)[-1], dry=True).warnings
    assert any(_RULE in each for each in warnings), f"it draws no {_RULE}: {warnings}"
    team.must_run_as_gang(_apply_rewritten(team, workload, "lint", "--fix", "--unsafe-fixes", beside=beside))


@scenario("yunikorn")
def fix_keeps_a_written_gang_in_one_zone(team):
    train = Workload(size=4, gang=WRITTEN, pod=near("train"))
    with team.twin() as unfixed:
        unfixed.nodes(2, 2, 2, 2, zones="abab")
        unfixed.apply(train)
        unfixed.given("it had reserved", lambda: sum(bool(pod.node) for pod in unfixed.placeholder_history(train)) == 4)
        unfixed.settle()
        try:
            unfixed.must_run_as_gang(train, patience=1)
            is_broken = False
        except AssertionError:
            is_broken = True
        unfixed.given("the unfixed gang broke its affinity", lambda: is_broken, 1)
    team.nodes(2, 2, 2, 2, zones="abab")
    _must_be_warned_and_cured(team, train)


@scenario("yunikorn", batch=VOLUMES)
def fix_keeps_a_written_gang_near_its_volume(team):
    team.nodes(32, 2, zones="ab")
    team.claim(team.volume(zone="b"))
    storage = [each for each in team.created if each["kind"].startswith("PersistentVolume")]
    _must_be_warned_and_cured(team, Workload(size=2, gang=WRITTEN, pod=MOUNTS_DATA), storage)


@scenario("yunikorn", each=("Job", "StatefulSet", "JobSet", "MPIJob"))
def suggested_groups_are_a_gang_without_gangcheck(team, kind):
    team.label_namespace({"gangcheck.io/mode": "off"})
    team.nodes(4)
    etl = team.occupy(cpu=2)
    train = _apply_rewritten(team, Workload(kind), "suggest", "--write")
    team.must_wait(train)
    team.delete(etl)
    team.must_run_as_gang(train)
    assert not any("gangcheck.io/placeholder-ask" in pod.annotations for pod in team.pods(train)), "gangcheck was on"
