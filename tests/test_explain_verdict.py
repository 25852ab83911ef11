"""explain says "fits" only where no finding says otherwise."""

import pytest

from tests.support.fronts import cli, save
from tests.support.objects import job, merged, queues, sized, template

CONTRADICTED = {
    "pod-exceeds-placeholder": sized(job(), cpu="2"),
    "member-count": job(parallelism=2),
    "wrong-scheduler": merged(job(), {"spec": {"template": {"spec": {"schedulerName": "volcano"}}}}),
}


@pytest.mark.parametrize("leaf", [{}, {"resources": {"max": {"vcore": 8}}}])
@pytest.mark.parametrize("rule", CONTRADICTED)
def test_no_verdict_stands_above_a_finding_that_says_otherwise(folder, rule, leaf):
    def explained(obj):
        return cli("explain", save(folder / "a.yaml", obj), "--queues", save(folder / "q.yaml", queues(**leaf))).out

    assert "  fits: " in explained(job())
    printed = explained(CONTRADICTED[rule])
    assert rule in printed.partition("within the limits, but see below")[2]
    assert "fits" not in printed


def test_a_finding_stands_under_the_gang_that_it_is_about(folder):
    roles = [
        {"name": name, "template": {"spec": {"parallelism": pods, "template": template(app=name)}}}
        for name, pods in (("sound", 3), ("short", 2))
    ]
    jobset = job() | {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "spec": {"replicatedJobs": roles}}
    printed = cli("explain", save(folder / "a.yaml", jobset), "--queues", save(folder / "q.yaml", queues())).out
    sound, short, _ = printed.split("\n\n")
    assert ("member-count" in sound, "fits: " in sound) == (False, True)
    assert ("member-count" in short, "fits: " in short) == (True, False)


def test_the_minimum_to_lower_is_named_as_the_workload_names_it(folder):
    pods = {"spec": {"containers": [{"name": "c", "image": "i", "resources": {"requests": {"cpu": "1"}}}]}}
    spec = {"schedulerName": "volcano", "tasks": [{"name": "a", "replicas": 6, "template": pods}]}
    volcano_job = job() | {"apiVersion": "batch.volcano.sh/v1alpha1", "spec": spec}
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q", "namespace": "ml"}}
    quota["spec"] = {"hard": {"pods": "5"}}
    printed = cli("explain", save(folder / "a.yaml", volcano_job), save(folder / "q.yaml", quota)).out
    assert "largest minAvailable that fits for task 'a': 5" in printed
