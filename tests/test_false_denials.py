"""What runs on the real schedulers is neither denied nor called an error."""

import pytest

from tests.support import automatic as auto
from tests.support import played
from tests.support.fronts import admit, cli, findings_in, lint, rules_of, save
from tests.support.objects import annotated, merged, pod_group, volcano_deployment
from tests.support.stuck import dump, why
from tests.test_updates import CONTEXT
from webhook.admission.reviewer import Reviewer
from webhook.core.model.context import Context
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.yunikorn import keys

DENIED, WARNED = [("queue-rejects-gang", "error")], [("queue-rejects-gang", "warning")]
ON_VOLCANO = merged(auto.template({"cpu": "1"}, schedulerName="volcano"), {"metadata": None})
TASKS = {"queue": "q", "tasks": [{"name": "a", "replicas": 2, "template": ON_VOLCANO}]}
NAMES_QUEUE = {volcano_keys.QUEUE_NAME: "q"}


def queue(name, state="Open", **capability):
    identity = {"apiVersion": VOLCANO_QUEUES.api_version, "kind": "Queue", "metadata": {"name": name}}
    return identity | {"spec": {"capability": capability}, "status": {"state": state}}


def volcano_with(*queues, **namespace):
    facts = {each["metadata"]["name"]: VOLCANO_QUEUES.facts(each) for each in queues}
    complete = frozenset({VOLCANO_QUEUES.field})
    return Reviewer(
        context=Context(per_scheduler={"volcano_queues": facts}, namespaces={"ml": namespace}, complete=complete)
    )


def severities(report):
    return sorted((each["rule"], each["severity"]) for each in report["findings"])


def runtime(pods, name="node", **spec):
    labels = {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}
    jobs = [
        {"name": name, "template": {"metadata": {"labels": labels}, "spec": {"template": pods}}},
        *([] if name == "node" else [{"name": "node", "template": {"spec": {"template": pods}}}]),
    ]
    template = {"metadata": {"annotations": {volcano_keys.QUEUE_NAME: "q"}}} if "podGroupPolicy" in spec else {}
    spec = merged({"mlPolicy": {"numNodes": 1}, "template": template | {"spec": {"replicatedJobs": jobs}}}, spec)
    return auto.workload("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", spec, "torch")


def train_job(**requests):
    trainer = {"numNodes": 4, "resourcesPerNode": {"requests": requests}}
    spec = {"runtimeRef": {"kind": "TrainingRuntime", "name": "torch"}, "trainer": trainer}
    return auto.workload("trainer.kubeflow.org/v1alpha1", "TrainJob", spec)


IN_QUEUE = {
    "Deployment": (volcano_deployment(2, 2, "q"), WARNED),
    "Job": (
        annotated(auto.job(annotated(ON_VOLCANO, NAMES_QUEUE)), {volcano_keys.GROUP_MIN_MEMBER: "3"}),
        WARNED,
    ),
    "Volcano CronJob": (
        auto.workload("batch.volcano.sh/v1alpha1", "CronJob", {"jobTemplate": {"spec": TASKS}}),
        WARNED,
    ),
    "Volcano Job": (auto.workload("batch.volcano.sh/v1alpha1", "Job", TASKS), DENIED),
    "PodGroup": (merged(pod_group(cpu="2"), {"spec": {"queue": "q"}}), DENIED),
}


@pytest.mark.parametrize(("obj", "found"), IN_QUEUE.values(), ids=list(IN_QUEUE))
def test_a_missing_or_closed_queue_denies_only_what_volcano_refuses(obj, found, folder):
    for reviewer in volcano_with(), volcano_with(queue("q", "Closed")):
        assert findings_in(admit(obj, reviewer=reviewer)) == found
    path = save(folder / "a.yaml", obj, queue("q", "Closed"))
    assert severities(lint(path)) == found
    assert "queue 'q' is Closed" in cli("explain", path).out
    assert findings_in(admit(obj, reviewer=volcano_with(queue("q", "Closed", cpu="100m")))) == DENIED


def test_a_pod_group_may_move_to_a_queue_that_is_still_to_come():
    moved = IN_QUEUE["PodGroup"][0]
    assert findings_in(admit(moved, old=pod_group(cpu="2"), reviewer=volcano_with())) == WARNED


@pytest.mark.parametrize(
    "obj", [volcano_deployment(2, 2), auto.workload("batch.volcano.sh/v1alpha1", "Job", TASKS | {"queue": "default"})]
)
@pytest.mark.parametrize(
    ("queues", "found"),
    [
        ([queue("default")], []),
        ([queue("default"), queue("q", cpu="100m")], []),
        ([queue("default"), queue("q", "Closed")], []),
        ([queue("default", cpu="100m"), queue("q")], WARNED),
        ([queue("default", "Closed"), queue("q")], WARNED),
    ],
)
def test_a_namespaces_queue_may_or_may_not_be_applied(obj, queues, found, folder):
    assert findings_in(admit(obj, reviewer=volcano_with(*queues, **NAMES_QUEUE))) == found
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ml", "annotations": NAMES_QUEUE}}
    assert severities(lint(save(folder / "a.yaml", obj, namespace, *queues))) == found


def test_a_pod_group_under_review_has_its_last_queue():
    reviewer = volcano_with(queue("default", cpu="1"), queue("q"), **NAMES_QUEUE)
    assert findings_in(admit(pod_group(cpu="2"), reviewer=reviewer)) == DENIED


def in_queue(name="large", cpu="1"):
    return auto.template({"cpu": cpu}, labels={"queue": f"root.{name}", "app": "a"})


def stateful_set(replicas, pods=None):
    return merged(auto.stateful_set(replicas), {"spec": {"template": pods or in_queue()}})


def py_torch_job(workers, **spec):
    roles = {"Master": {"template": in_queue()}, "Worker": {"replicas": workers, "template": in_queue()}}
    return merged(auto.training_job(), {"spec": {"pytorchReplicaSpecs": roles, **spec}})


def job_of(parallelism, **spec):
    return merged(auto.job(in_queue(), parallelism), {"spec": spec})


def cron_job(parallelism):
    return merged(auto.cron_job(), {"spec": {"jobTemplate": {"spec": job_of(parallelism)["spec"]}}})


def leader_worker_set(size):
    group = {"size": size, "leaderTemplate": in_queue(), "workerTemplate": in_queue()}
    return merged(auto.leader_worker_set(), {"spec": {"leaderWorkerTemplate": group}})


RESIZED = {
    "a Job": (job_of(3), job_of(12), WARNED),
    "further": (job_of(12), job_of(15), WARNED),
    "back, but not enough": (job_of(15), job_of(12), WARNED),
    "a StatefulSet": (stateful_set(3), stateful_set(12), WARNED),
    "with a new revision": (stateful_set(3), stateful_set(12, annotated(in_queue(), {"v": "2"})), WARNED),
    "a PyTorchJob": (py_torch_job(3), py_torch_job(12), WARNED),
    "a JobSet": (*[auto.job_set(auto.replicated("a", in_queue(), parallelism=n)) for n in (3, 12)], WARNED),
    "a suspended Job": (job_of(3, suspend=True), job_of(12), DENIED),
    "a suspended PyTorchJob": (py_torch_job(3, runPolicy={"suspend": True}), py_torch_job(12), DENIED),
    "from no replicas": (stateful_set(0), stateful_set(12), DENIED),
    "a CronJob's next run": (cron_job(3), cron_job(12), DENIED),
    "groups that are made anew": (leader_worker_set(3), leader_worker_set(12), DENIED),
    "into another queue": (stateful_set(3), stateful_set(4, in_queue("small")), DENIED),
    "larger pods": (stateful_set(3), stateful_set(4, in_queue(cpu="10")), DENIED),
}


@pytest.mark.parametrize(("old", "new", "found"), RESIZED.values(), ids=list(RESIZED))
def test_a_running_automatic_gang_may_grow_past_its_queue(old, new, found):
    response = admit(new, old=old, reviewer=Reviewer(context=CONTEXT))
    assert findings_in(response) == found
    assert ("further pods would wait" in str(response)) == (found == WARNED)


def running(owner, *roles):
    """Its pods as mutation leaves them, each on a node."""
    replica = auto.Replica(owner)
    made = [replica.mutate(auto.pod_of(owner, role, f"p{index}")) for index, role in enumerate(roles)]
    return [played.born(merged(each, {"spec": {"nodeName": "n"}, "status": {"phase": "Running"}})) for each in made]


def test_why_does_not_call_the_ask_of_a_second_role_forged(folder):
    owner = auto.training_job()
    pods = running(owner, "Master", *["Worker"] * 4)
    forged = annotated(pods[-1], {keys.PLACEHOLDER_ASK: "{}"})
    for last, is_forged in (pods[-1], False), (forged, True):
        said = cli("why", "pytorchjob/train", "--from", dump(folder, [played.born(owner), *pods[:-1], last])).out
        assert ("is running" in said, "forged-ask" in said) == (True, is_forged)


def test_why_knows_that_a_gang_which_has_grown_was_not_rejected(folder):
    first = running(auto.job(in_queue("ml"), 3), "", "", "")
    grown = merged(auto.job(in_queue("ml"), 6), {"status": {"active": 3, "ready": 3}})
    waits = {"spec": {"nodeName": None}, "status": {"phase": "Pending"}}
    later = [
        played.born(merged(each, waits | {"metadata": {"name": f"later-{index}"}}), 60)
        for index, each in enumerate(running(grown, "", "", ""))
    ]
    config = played.config(resources={"max": {"vcore": 3}})
    path = dump(folder, [config, played.node(), played.born(grown), *first, *later])
    [gang] = why("job/train", "--from", path)
    assert (gang["state"], ["further pods would wait" in each for each in gang["notes"]]) == ("running", [True])


def node(*, queue_name=None, **requests):
    pods = merged(ON_VOLCANO, {"spec": {"containers": [{"name": "node", "resources": {"requests": requests}}]}})
    if queue_name is None:
        return pods
    metadata = {"annotations": auto.AUTO, "labels": {"queue": queue_name}}
    return merged(pods, {"metadata": metadata, "spec": {"schedulerName": None}})


LARGE = {"cpu": "1", "memory": "64Gi"}
RUNTIMES = {
    "a PodGroup": runtime(node(**LARGE), podGroupPolicy={"volcano": {}}),
    "plain pods": runtime(annotated(node(**LARGE), NAMES_QUEUE)),
    "an automatic gang": runtime(node(queue_name="root.ml", **LARGE)),
}
LIMITS = [queue("q", cpu="8", memory="8Gi"), played.config(resources={"max": {"vcore": 8, "memory": "8Gi"}})]


@pytest.mark.parametrize("runtime_ref", RUNTIMES.values(), ids=list(RUNTIMES))
def test_a_train_job_is_refused_only_if_it_is_too_large_in_every_release(runtime_ref, folder):
    small = lint(save(folder / "a.yaml", train_job(cpu="1"), runtime_ref, *LIMITS))
    assert severities(small) == WARNED
    assert "except under Trainer 2.2 or earlier" in small["findings"][0]["message"]
    assert severities(lint(save(folder / "a.yaml", train_job(cpu="9"), runtime_ref, *LIMITS))) == DENIED


@pytest.mark.parametrize(
    ("name", "policy", "release"), [("launcher", {"mpi": {"runLauncherAsNode": True}}, "2.0"), ("node", None, "2.3")]
)
def test_some_releases_leave_a_runtimes_small_pods_as_they_are(name, policy, release, folder):
    runtime_ref = runtime(node(queue_name="root.ml", cpu="1"), name, mlPolicy=policy)
    [finding] = lint(save(folder / "a.yaml", train_job(cpu="4"), runtime_ref, *LIMITS))["findings"]
    assert (finding["severity"], f"except under Trainer {release}" in finding["message"]) == ("warning", True)


@pytest.mark.parametrize(("policy", "found"), [({"basic": {}}, []), ({"gang": {"minCount": 3}}, ["wrong-scheduler"])])
def test_a_kubernetes_pod_group_is_a_gang_only_by_its_policy(policy, found, folder):
    group = auto.workload("scheduling.k8s.io/v1alpha2", "PodGroup", {"schedulingPolicy": policy}, "g")
    member = auto.job(merged(ON_VOLCANO, {"spec": {"schedulingGroup": {"podGroupName": "g"}}}))
    assert rules_of(lint(save(folder / "a.yaml", group, member))) == found
    assert findings_in(admit(member)) == []
    path = dump(folder, [group, played.born(member), *played.pods(member, "n", "n", "n", scheduler="volcano")])
    assert ("wrong-scheduler" in cli("why", "job/train", "--from", path).out) == bool(found)
