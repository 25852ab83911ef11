"""Mistakes that were seen on the schedulers, other cases of the same kinds, and near misses that are none."""

import pytest

from tests.support.fronts import admit, findings_in, lint, rules_of, save
from tests.support.mistakes import NEED_SEVERAL_OBJECTS, RAN, assert_as_labelled
from tests.support.objects import annotated, merged
from tests.support.objects import job as yunikorn_job
from webhook.admission.reviewer import Reviewer
from webhook.core.kinds.registry import kind_of
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.volcano.keys import GROUP_MIN_MEMBER, GROUP_NAME, QUEUE_NAME
from webhook.lint.checker import Checker
from webhook.yamltext.source import read

CPU = {"requests": {"cpu": "1"}}
ON_POOL = {"nodeSelector": {"pool": "a"}}
VERSIONS = {
    "volcano": "scheduling.volcano.sh/v1beta1",
    "coscheduling": "scheduling.x-k8s.io/v1alpha1",
    "kubernetes": "scheduling.k8s.io/v1alpha2",
}


def resource(api_version, kind, name="train", **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "ml"}, "spec": spec}


def pods(resources=CPU, scheduler="volcano", joins=None, **spec):
    containers = [{"name": "main", "image": "x", "resources": resources}]
    template = {
        "metadata": {"labels": {"app": "train"}},
        "spec": {"schedulerName": scheduler, "containers": containers},
    }
    joining = {
        "volcano": {"metadata": {"annotations": {GROUP_NAME: joins}}},
        "coscheduling": {"metadata": {"labels": {"scheduling.x-k8s.io/pod-group": joins}}},
        "kubernetes": {"spec": {"schedulingGroup": {"podGroupName": joins}}},
    }
    return merged(merged(template, {"spec": spec}), joining[scheduler] if joins else {})


def pod_group(scheduler="volcano", minimum=4, name="train", **spec):
    stated = (
        {"schedulingPolicy": {"gang": {"minCount": minimum}}} if scheduler == "kubernetes" else {"minMember": minimum}
    )
    return resource(VERSIONS[scheduler], "PodGroup", name, **stated, **spec)


def job(template, **spec):
    return resource("batch/v1", "Job", template=template, **{"parallelism": 4} | spec)


def joined(scheduler="volcano", minimum=4, resources=CPU, pod=None, **spec):
    return [pod_group(scheduler, minimum), job(pods(resources, scheduler, "train", **pod or {}), **spec)]


def with_minimum(obj, minimum=4):
    return annotated(obj, {GROUP_MIN_MEMBER: str(minimum)})


def volcano_job(template, replicas=4, **spec):
    tasks = [{"name": "worker", "replicas": replicas, "template": template}]
    return resource("batch.volcano.sh/v1alpha1", "Job", **{"tasks": tasks} | spec)


def job_set(*jobs):
    return resource("jobset.x-k8s.io/v1alpha2", "JobSet", replicatedJobs=list(jobs))


def replicated(name, made, **fields):
    template = {"metadata": {"annotations": made["metadata"].get("annotations", {})}, "spec": made["spec"]}
    return {"name": name, "template": template, **fields}


def cron_job(made, **spec):
    return resource("batch/v1", "CronJob", schedule="@daily", jobTemplate=replicated("", made)["template"], **spec)


def torch_job(template):
    return resource(
        "kubeflow.org/v1", "PyTorchJob", pytorchReplicaSpecs={"Worker": {"replicas": 4, "template": template}}
    )


def leader_worker_set(template):
    group = {"size": 4, "workerTemplate": template}
    return resource("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", leaderWorkerTemplate=group)


def queue(**capability):
    return resource(VERSIONS["volcano"], "Queue", "team", capability=capability)


def limit_range(**item):
    return resource("v1", "LimitRange", limits=[{"type": "Container"} | item])


def quota(hard, **spec):
    return resource("v1", "ResourceQuota", hard=hard, **spec)


def spread(**fields):
    selector = {"matchLabels": {"app": "train"}}
    hard = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
    return {"topologySpreadConstraints": [hard | fields]}


def findings_of(folder, *objects):
    return [(each["rule"], each["severity"]) for each in lint(save(folder / "all.yaml", *objects))["findings"]]


def admitted(folder, objects):
    checker = Checker(DEFAULT_POLICY, Context())
    checker.add(read(str(save(folder / "all.yaml", *objects))))
    reviewer = Reviewer(context=checker.described_context())
    return [each for obj in objects if kind_of(obj) for each in findings_in(admit(obj, reviewer=reviewer))]


@pytest.mark.parametrize("line", RAN, ids=lambda line: line["name"])
def test_both_fronts_say_what_happened(line, folder):
    assert_as_labelled(line, findings_of(folder, *line["objects"]))
    assert_as_labelled(line, admitted(folder, line["objects"]), line["name"] not in NEED_SEVERAL_OBJECTS)


# Each way to give Volcano a gang of four pods from one template.
ON_VOLCANO = {
    "Volcano Job": lambda template: [volcano_job(template, queue="team")],
    "annotated Job": lambda template: [with_minimum(job(annotated(template, {QUEUE_NAME: "team"})))],
    "JobSet": lambda template: [job_set(replicated("w", ON_VOLCANO["annotated Job"](template)[0]))],
    "PodGroup": lambda template: [pod_group(queue="team"), job(annotated(template, {GROUP_NAME: "train"}))],
    "PyTorchJob": lambda template: [
        merged(torch_job(template), {"spec": {"runPolicy": {"schedulingPolicy": {"queue": "team"}}}})
    ],
    "LeaderWorkerSet": lambda template: [annotated(leader_worker_set(template), {QUEUE_NAME: "team"})],
}
NEEDS_LIMITS = quota({"limits.cpu": "100"})
# The pods' template, the objects around it, and the rule that warns.
TEMPLATES = {
    "no requests": (pods({}, **ON_POOL), [], "ineffective-minimum"),
    "requests of zero": (pods({"requests": {"cpu": "0"}}, **ON_POOL), [], "ineffective-minimum"),
    "no requests, and any node will do": (pods({}), [], None),
    "requests by default": (pods({}, **ON_POOL), [limit_range(default={"cpu": "1"}), queue(cpu="4")], None),
    "defaults over the queue": (pods({}), [limit_range(default={"cpu": "2"}), queue(cpu="4")], "queue-rejects-gang"),
    "a quota needs limits": (pods(), [NEEDS_LIMITS], "exceeds-quota"),
    "a quota needs requests": (pods(), [quota({"memory": "1Ti"})], "exceeds-quota"),
    "an init container states nothing": (pods(initContainers=[{"name": "i"}]), [quota({"cpu": "9"})], "exceeds-quota"),
    "limits are stated": (pods(CPU | {"limits": {"cpu": "1"}}), [NEEDS_LIMITS], None),
    "limits by default": (pods(), [NEEDS_LIMITS, limit_range(default={"cpu": "1"})], None),
    "the quota is for other pods": (pods(), [quota({"limits.cpu": "9"}, scopes=["Terminating"])], None),
    "a request above the default limit": (pods(), [limit_range(default={"cpu": "500m"})], "exceeds-limit-range"),
    "under a container's minimum": (pods(), [limit_range(min={"cpu": "2"})], "exceeds-limit-range"),
    "over a pod's maximum": (
        pods(CPU | {"limits": {"cpu": "3"}}),
        [limit_range(type="Pod", max={"cpu": "2"})],
        "exceeds-limit-range",
    ),
    "at a container's bounds": (pods(), [limit_range(min={"cpu": "1"}, max={"cpu": "1"})], None),
}


@pytest.mark.parametrize("kind", ON_VOLCANO)
@pytest.mark.parametrize("name", TEMPLATES)
def test_every_kind_on_volcano(kind, name, folder):
    template, setting, rule = TEMPLATES[name]
    objects, expected = [*setting, *ON_VOLCANO[kind](template)], [(rule, "warning")] if rule else []
    assert findings_of(folder, *objects) == expected
    # The webhook does not know the queue of a PodGroup that is another object.
    assert admitted(folder, objects) == ([] if (kind, rule) == ("PodGroup", "queue-rejects-gang") else expected)


@pytest.mark.parametrize(
    ("setting", "rule"),
    [(NEEDS_LIMITS, "exceeds-quota"), (limit_range(default={"cpu": "100m"}), "exceeds-limit-range")],
)
def test_yunikorns_pods_can_be_refused_where_their_placeholders_are_not(setting, rule, folder):
    objects = [setting, yunikorn_job()]
    assert findings_of(folder, *objects) == admitted(folder, objects) == [(rule, "warning")]


def test_a_request_over_the_maximum_is_not_told_to_raise_its_limit(folder):
    (finding,) = lint(save(folder / "all.yaml", limit_range(max={"cpu": "500m"}), volcano_job(pods())))["findings"]
    assert finding["message"].endswith("Give it at most 500m.")


AFTER_WORKERS = {"dependsOn": [{"name": "workers", "status": "Complete"}]}
COSCHEDULED = pods(scheduler="coscheduling", joins="train")
JOINING = job(pods(joins="train"))
WARNINGS = {
    "ineffective-minimum": {
        "waves under a PodGroup": joined(completions=8),
        "waves under the annotation": [with_minimum(job(pods(), completions=8))],
        "runs under one PodGroup": [pod_group(), cron_job(JOINING)],
    },
    "unreachable-minimum": {
        "a short last wave": joined("coscheduling", completions=9),
        "a CronJob's last wave": [pod_group("coscheduling"), cron_job(job(COSCHEDULED, completions=6))],
        "a JobSet's last wave": [
            pod_group("coscheduling", 8),
            job_set(replicated("w", job(COSCHEDULED, completions=6), replicas=2)),
        ],
        "a JobSet's last job": [
            pod_group("coscheduling"),
            job_set(
                replicated("workers", job(COSCHEDULED)),
                replicated("merge", job(COSCHEDULED, parallelism=1), **AFTER_WORKERS),
            ),
        ],
        "a spread in a training job": [torch_job(pods(**spread()))],
        "a spread on pods with a role": [
            pod_group(),
            job(annotated(pods(joins="train", **spread()), {"volcano.sh/task-spec": "w"})),
        ],
        "a Volcano Job that may be a patch": [resource("batch.volcano.sh/v1alpha1", "Job", queue="team")],
    },
    "exceeds-quota": {f"a quota needs limits on {each}": [NEEDS_LIMITS, *joined(each)] for each in VERSIONS},
    "misplaced-annotation": {
        "a queue beside another": [pod_group(queue="a"), job(annotated(pods(joins="train"), {QUEUE_NAME: "b"}))],
    },
    "unknown-key": {
        f"{name} on {each}": [pod_group(each), job(pods(scheduler=each, joins=name))]
        for each in VERSIONS
        for name in ("trian", "train-pg", "Train")
    },
}
NEAR_MISSES = {
    "one wave": joined(completions=4),
    "a single pod comes later": joined(completions=5),
    "waves of no gang": joined(minimum=1, completions=8),
    "whole waves": joined("coscheduling", completions=8),
    "a last wave at the minimum": joined("coscheduling", 2, completions=6),
    "others fill the last wave": [
        *joined("coscheduling", completions=6),
        resource("apps/v1", "Deployment", replicas=2, template=COSCHEDULED),
    ],
    "runs on coscheduling": [pod_group("coscheduling"), cron_job(job(COSCHEDULED))],
    "runs that are not kept": [pod_group(), cron_job(JOINING, successfulJobsHistoryLimit=0)],
    "runs that are cleaned up": [pod_group(), cron_job(job(pods(joins="train"), ttlSecondsAfterFinished=60))],
    "no requests on coscheduling": joined("coscheduling", resources={}, pod=ON_POOL),
    "a spread on pods with no role": joined(pod=spread()),
    "a soft spread": [volcano_job(pods(**spread(whenUnsatisfiable="ScheduleAnyway")))],
    "a spread of three": [volcano_job(pods(**spread()), 3)],
    "a spread with a low minimum": [volcano_job(pods(**spread()), 8, minAvailable=2)],
    "a wide spread": [volcano_job(pods(**spread(maxSkew=2)))],
    "a spread of other pods": [volcano_job(pods(**spread(labelSelector={"matchLabels": {"app": "web"}})))],
    "the same queue twice": [pod_group(queue="a"), job(annotated(pods(joins="train"), {QUEUE_NAME: "a"}))],
    "a PodGroup from elsewhere": [pod_group(name="serve"), JOINING],
    "a sibling's PodGroup": [pod_group(name="train-1"), job(pods(joins="train-2"))],
    "a like PodGroup that others join": [*joined(), merged(job(pods(joins="trian")), {"metadata": {"name": "b"}})],
    "a name that is filled in": [pod_group(), job(pods(joins="${GROUP}")), job(pods(joins="GROUP_NAME"))],
    "a ray head by another name": [volcano_job(pods(), plugins={"ray": ["--port=1", "-head", "worker"]})],
    "a plugin that needs no leader": [volcano_job(pods(), plugins={"pytorch": []})],
}


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, cases in WARNINGS.items() for name in cases])
def test_lint_warns(rule, name, folder):
    assert findings_of(folder, *WARNINGS[rule][name]) == [(rule, "warning")]


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_draws_nothing_in_lint_and_no_denial(name, folder):
    assert findings_of(folder, *NEAR_MISSES[name]) == []
    assert "error" not in dict(admitted(folder, NEAR_MISSES[name])).values()


@pytest.mark.parametrize("spec", [{"plugins": {"mpi": []}}, {"plugins": {"ray": []}}, {"tasks": None, "task": [{}]}])
def test_a_volcano_job_that_never_gets_a_pod_is_an_error(spec, folder):
    objects = [merged(volcano_job(pods()), {"spec": spec})]
    assert findings_of(folder, *objects) == admitted(folder, objects) == [("unreachable-minimum", "error")]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"script": {"image": "x"}}, [("underivable-gang", "error")]),
        ({"dag": {"tasks": []}}, [("underivable-gang", "warning")]),
    ],
)
def test_an_automatic_gang_is_an_error_only_on_an_argo_step_that_makes_a_pod(step, expected, folder):
    workflow = resource("argoproj.io/v1alpha1", "Workflow", templates=[annotated(step, {"gangcheck.io/gang": "auto"})])
    assert findings_of(folder, workflow) == expected


def test_fixes_mend_a_misspelt_pod_group_and_a_hard_spread(folder):
    path = save(folder / "all.yaml", pod_group(), job(pods(joins="trian")), volcano_job(pods(**spread())))
    assert rules_of(lint(path)) == ["unknown-key", "unreachable-minimum"]
    assert rules_of(lint(path, "--fix", "--unsafe-fixes")) == []
