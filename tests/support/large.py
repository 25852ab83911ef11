"""Large reviews: those that people write, and those made to cost the most. Each is built when it is called."""

import json

from tests.support.objects import GROUP, SIZE, annotated, job, merged, pod, review, template, without_gang
from webhook.core.schedulers.yunikorn import keys


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def groups(count, prefix="g"):
    return compact([GROUP, *({"name": f"{prefix}{n}", "minMember": 1, "minResource": SIZE} for n in range(count - 1))])


def custom(api_version, kind, spec, **metadata):
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": "a", "namespace": "ml"} | metadata,
        "spec": spec,
    }


def job_set(templates):
    jobs = [{"name": f"j{n}", "template": {"spec": {"template": each}}} for n, each in enumerate(templates)]
    return custom("jobset.x-k8s.io/v1alpha2", "JobSet", {"replicatedJobs": jobs})


def ray_cluster(workers):
    spec = {"headGroupSpec": {"template": without_gang(template())}, "workerGroupSpecs": workers}
    return custom("ray.io/v1", "RayCluster", spec, labels={"ray.io/gang-scheduling-enabled": "true"})


def ray_workers(count, app=lambda _: "app-1"):
    return [
        {"groupName": f"g{n}", "replicas": 1, "minReplicas": 1, "template": without_gang(template(app=app(n)))}
        for n in range(count)
    ]


def crossed_ray_cluster(applications, empty_groups):
    """Each application gets every group, and every group is faulty."""
    named = [{"template": {"metadata": {"labels": {"applicationId": str(n)}}}} for n in range(applications)]
    return ray_cluster(named + [{}] * empty_groups)


def volcano_job(tasks):
    return custom("batch.volcano.sh/v1alpha1", "Job", {"tasks": tasks})


def with_spec(obj, **fields):
    return merged(obj, {"spec": fields})


def job_with_environment(kilobytes, **group):
    obj = job(**group)
    variables = [{"name": f"SETTING_{n:05}", "value": "some value"} for n in range(kilobytes * 20)]
    obj["spec"]["template"]["spec"]["containers"][0]["env"] = variables
    return obj


def _twenty_annotations(obj):
    return annotated(obj, {f"example.com/note-{n}": "a note of some length" for n in range(20)})


def _filled_with(entry, pod_sets):
    """Annotations of 250 kB that differ, so that no cache helps."""
    entries = [entry] * (250_000 // (len(compact(entry)) + 1))
    return job_set(template(compact(entries[n:])) for n in range(pod_sets))


def _distinct_gangs(pod_sets, prefix="g"):
    return job_set(template(groups(3000, f"{prefix}{n}-"), app=f"a{n}") for n in range(pod_sets))


LEGITIMATE = {
    "a JobSet of 180 jobs": lambda: review(job_set([_twenty_annotations(template(minMember=180))] * 180)),
    "a JobSet of 180 jobs and no gang": lambda: review(job_set([_twenty_annotations(without_gang(template()))] * 180)),
    "a RayCluster of 1,000 groups": lambda: review(ray_cluster(ray_workers(1000))),
    "an update of a RayCluster": lambda: review(ray_cluster(ray_workers(1000)), ray_cluster(ray_workers(999))),
    "a pod of 3,000 groups": lambda: review(pod(groups(3000))),
    "an update of a Job of 3,000 groups": lambda: review(job(groups(3000)), job(groups(3000, "h"))),
    "a Volcano Job of 3,000 tasks": lambda: review(
        volcano_job([{"name": f"t{n}", "replicas": 1, "template": {"spec": template()["spec"]}} for n in range(3000)])
    ),
    "an update of a Job of 3 MB": lambda: review(job_with_environment(3000), job_with_environment(3000, minMember=2)),
    "a pod with 3 MB of data and no gang": lambda: review(
        with_spec(without_gang(pod()), containers=[{"name": "a", "args": ["[0,0,0,0,0,0,0]," * 190_000]}])
    ),
}

COSTLY = {
    "5 annotations of zeros": lambda: review(_filled_with(0, 5)),
    "30 annotations of empty groups": lambda: review(_filled_with({}, 30)),
    "20 annotations of unknown keys": lambda: review(_filled_with({"a": 0}, 20)),
    "25 gangs of 3,000 groups": lambda: review(_distinct_gangs(25)),
    "an update of 12 gangs of 3,000 groups": lambda: review(_distinct_gangs(12), _distinct_gangs(12, "h")),
    "1,000 faulty gangs": lambda: review(job_set(template(compact([{}] * 1000), app=f"a{n}") for n in range(1000))),
    "1,000 Ray groups in 1,000 applications": lambda: review(ray_cluster(ray_workers(1000, "a{}".format))),
    "100,000 containers": lambda: review(with_spec(pod(), containers=[{"resources": {"requests": SIZE}}] * 100_000)),
    "100,000 tolerations": lambda: review(with_spec(pod(), tolerations=[{"key": f"k{n}"} for n in range(100_000)])),
    "400,000 annotations": lambda: review(annotated(pod(), {f"k{n}": "" for n in range(400_000)})),
    "60,000 near misses": lambda: review(annotated(pod(), {f"{keys.TASK_GROUPS}{n}": "" for n in range(60_000)})),
    "400,000 tasks": lambda: review(volcano_job([{}] * 400_000)),
    "60,000 tasks in 240 kB": lambda: review(volcano_job([{}] * 60_000)),
    "an update of 2 x 240,000 objects": lambda: review(*[with_spec(job(), x=[{"a": "bc"}] * 240_000)] * 2),
    "1,300,000 strings": lambda: review(with_spec(job(), x=["ab"] * 1_300_000)),
    "a wide string of 8 MB": lambda: review(pod("\U0001f600" + "a" * 8_000_000)),
    "a uid of 8 MB": lambda: review(pod(), uid="a" * 8_000_000),
    "5 annotations of mistyped tolerations": lambda: review(
        job_set(template(compact([{"tolerations": [0] * (120_000 - n)}])) for n in range(5))
    ),
    "80,000 empty groups": lambda: review(pod(compact([{}] * 80_000))),
    "2,100 Ray groups in 100 applications in 16 kB": lambda: review(crossed_ray_cluster(100, 2000)),
    "350 Ray groups in 100 applications in 8 kB": lambda: review(crossed_ray_cluster(100, 250)),
    "the most Ray groups that the worker checks itself": lambda: review(crossed_ray_cluster(31, 78)),
    "3,800 Ray groups in 16 kB": lambda: review(ray_cluster([{}] * 3800)),
    "3,900 tasks in 16 kB": lambda: review(volcano_job([{}] * 3900)),
    "5,000 empty groups in 16 kB": lambda: review(job(compact([{}] * 5000))),
    "17,000 keys on a pod": lambda: review(annotated(pod(), {f"y{n}": "" for n in range(17_000)})),
}
