"""What the rules say of a mistake comes true, and their advice cures it."""

from tests.live.fields import away_from, spread
from tests.live.scenarios.registry import must_be_denied, scenario
from tests.live.workloads import WRITTEN, YUNIKORN, Workload
from tests.support.objects import merged

_GPU = "nvidia.com/gpu"
_QUIET = 8


def must_warn(team, workload, rule):
    team.ensure_queue(workload.queue)
    dry_run = workload.objects(team.site)[-1]
    assert team.until(lambda: f"{rule}: " in str(team.plane.create(dry_run, True).warnings), 5), f"no {rule}"
    return workload


def must_not_warn(team, workload):
    team.ensure_queue(workload.queue)
    warnings = team.plane.create(workload.objects(team.site)[-1], True).warnings
    assert not warnings, warnings
    return workload


def must_run_only(team, workload, count):
    assert team.until(lambda: len(team.running(workload)) == count), team.summary(workload)
    team.settle(_QUIET)
    assert len(team.running(workload)) == count, team.summary(workload)


def without_gangcheck(team):
    team.label_namespace({"gangcheck.io/mode": "warn"})


@scenario("volcano", each=("VolcanoJob", "Job"))
def requests_hold_a_gang_together(team, kind):
    team.nodes(4, 4)
    loose = team.apply(must_warn(team, Workload(kind, requests={}, pod=away_from("train")), "ineffective-minimum"))
    must_run_only(team, loose, 2)
    team.delete(loose)
    cured = team.apply(must_not_warn(team, Workload(kind, name="cured", pod=away_from("cured"))))
    must_run_only(team, cured, 0)
    team.nodes(4)
    team.must_run_as_gang(cured)


@scenario("volcano", each=(WRITTEN, "auto"))
def later_wave_is_no_gang(team, gang):
    lost, _ = team.nodes(1, 2)
    train = team.apply(must_warn(team, Workload(gang=gang, job={"completions": 6}), "ineffective-minimum"))
    team.must_run_as_gang(train)
    team.cordon(lost)
    team.exit(*team.pods(train), code=0)
    must_run_only(team, train, 2)


@scenario("volcano", each=(WRITTEN, "auto"))
def second_run_of_a_cron_job(team, gang):
    """With the minimum on the jobTemplate, as advised, each run has a PodGroup of its own."""
    lost, _ = team.nodes(1, 2)
    nightly = Workload("CronJob", gang=gang)
    team.apply(must_warn(team, nightly, "ineffective-minimum") if gang == WRITTEN else must_not_warn(team, nightly))
    team.must_run_as_gang(nightly)
    team.cordon(lost)
    team.exit(*team.pods(nightly), code=0)
    team.settle()
    template = nightly.objects(team.site)[-1]["spec"]["jobTemplate"]
    team.create(
        merged(
            template, {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "second", "namespace": team.name}}
        )
    )
    team.given("the second run had its pods", lambda: len(team.pods(nightly)) == 3)
    must_run_only(team, nightly, 2 if gang == WRITTEN else 0)


def spread_task(team, size, name="train", when="DoNotSchedule"):
    """One task alone: beside another, the outcome depends on which of them Volcano places first."""
    constraints = [each | {"whenUnsatisfiable": when} for each in spread(name)["topologySpreadConstraints"]]
    workload = Workload("VolcanoJob", size, name, pod={"topologySpreadConstraints": constraints})
    workers = workload.objects(team.site)[-1]["spec"]["tasks"][-1]
    workload.spec = {"tasks": [workers | {"replicas": size}]}
    return workload


@scenario("volcano")
def hard_spread_of_three_runs(team):
    team.nodes(8, 8, zones="ab")
    team.must_run_as_gang(team.apply(must_not_warn(team, spread_task(team, 3))))


@scenario("volcano")
def soft_spread_cures_a_hard_one(team):
    team.nodes(8, 8, zones="ab")
    train = team.apply(must_warn(team, spread_task(team, 4), "unreachable-minimum"))
    must_run_only(team, train, 0)
    team.delete(train)
    team.must_run(team.apply(must_not_warn(team, spread_task(team, 4, "cured", "ScheduleAnyway"))))


@scenario("coscheduling", each=("short", "whole", "lower"))
def last_wave(team, shape):
    team.nodes(4)
    train = Workload(
        size=4, gang=WRITTEN, minimum=2 if shape == "lower" else 4, job={"completions": 8 if shape == "whole" else 6}
    )
    team.apply(must_warn(team, train, "unreachable-minimum") if shape == "short" else train)
    team.must_run(train)
    team.exit(*team.pods(train), code=0)
    must_run_only(team, train, {"short": 0, "whole": 4, "lower": 2}[shape])


@scenario("volcano", "coscheduling", "yunikorn", each=("exceeds-quota", "exceeds-limit-range"))
def stated_limits_let_pods_be_created(team, rule):
    team.nodes(8)
    team.quota(**{"limits.cpu": 50}) if rule == "exceeds-quota" else team.limit_range(default={"cpu": "500m"})
    train = team.apply(must_warn(team, Workload(gang=WRITTEN), rule))
    team.given("its pods were refused", lambda: any(each["reason"] == "FailedCreate" for each in team.events()))
    assert not team.pods(train)
    cured = Workload(name="cured", gang=WRITTEN, container={"resources": {"limits": {"cpu": "1"}}})
    team.must_run_as_gang(team.apply(must_not_warn(team, cured)))


@scenario("volcano")
def default_requests_pass_the_queue(team):
    team.nodes(8)
    team.queue(limit={"cpu": 4})
    team.limit_range(default={"cpu": "2"})
    train = team.apply(must_warn(team, Workload("VolcanoJob", requests={}), "queue-rejects-gang"))
    must_run_only(team, train, 0)
    team.delete(train)
    team.must_run_as_gang(team.apply(must_not_warn(team, Workload("VolcanoJob", name="cured"))))


@scenario("volcano", each=("ray", "mpi"))
def plugin_needs_its_leading_task(team, plugin):
    team.nodes(4)
    train = Workload("VolcanoJob", spec={"plugins": {plugin: []}})
    team.ensure_queue(train.queue)
    if plugin == "mpi":
        assert "mpi" in team.plane.create(train.objects(team.site)[-1], True).message
    else:
        must_be_denied("unreachable-minimum", team.apply, train)
        without_gangcheck(team)
        team.until(lambda: team.plane.create(train.objects(team.site)[-1], True).ok)
        must_run_only(team, team.apply(train), 0)
        assert not team.history(train)
    flag = f"--{'head' if plugin == 'ray' else 'master'}=worker"
    team.must_run_as_gang(
        team.apply(must_not_warn(team, Workload("VolcanoJob", name="cured", spec={"plugins": {plugin: [flag]}})))
    )


@scenario("volcano")
def volcano_job_joins_no_other_pod_group(team):
    team.nodes(4)
    naming = {"annotations": {"scheduling.k8s.io/group-name": "shared"}}
    train = team.apply(must_warn(team, Workload("VolcanoJob", pod_metadata=naming), "misplaced-annotation"))
    team.must_run(train)
    assert "shared" not in {pod.annotations["scheduling.k8s.io/group-name"] for pod in team.pods(train)}


@scenario("yunikorn", each=("cpu", "gpus"))
def misspelt_maximum_caps_nothing(team, word):
    name = word.replace("gpu", _GPU)
    team.node(**{_GPU: 8})
    team.queue(resources={"max": {name: "1"}})
    requests = {"cpu": "1", _GPU: "1"}
    team.must_run_as_gang(team.apply(must_warn(team, Workload(requests=requests), "unknown-key")))
    team.queue("mended", limit={name.removesuffix("s"): 1})
    cured = Workload(name="cured", requests=requests, queue="mended")
    team.until(lambda: not team.plane.create(cured.objects(team.site)[-1], True).ok)
    must_be_denied("queue-rejects-gang", team.apply, cured)


@scenario("volcano", each=("gpu", "limits_gpu", "requests_gpus", "requests_gpu"))
def quota_counts_devices_by_one_name(team, words):
    name = words.replace("_", ".").replace("gpu", _GPU)
    team.node(**{_GPU: 8})
    team.add("ResourceQuota", "quota", spec={"hard": {name: "1", "pods": "9"}})
    team.settle()
    train = team.start(gang=None, requests={"cpu": "1", _GPU: "1"})
    must_run_only(team, train, 1 if name == f"requests.{_GPU}" else 3)


@scenario("yunikorn")
def pod_with_no_gang_meets_its_queue(team):
    team.nodes(8)
    team.queue(limit={"cpu": 1})
    team.queue("fair", properties={"application.sort.policy": "fair"})
    large = team.start("Pod", 1, "large", None, {"cpu": "2"})
    team.must_run(team.start("Pod", 1, "fair", None, {"cpu": "2"}, queue="fair"))
    must_run_only(team, large, 0)
    assert [pod.phase for pod in team.pods(large)] == ["Pending"]
    gone = {"labels": {YUNIKORN + "queue": f"root.{team.name}.gone"}}
    moved = team.start("Pod", 1, "moved", None, {"cpu": "2"}, pod_metadata=gone)
    team.must_run(moved)  # in root.default, since its own queue would not hold it
