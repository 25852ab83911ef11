"""Objects that are whole only together with another file's."""

import pytest

from tests.support.fronts import cli, lint, rules_of, save
from tests.support.objects import job, merged, pod_group
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys
from webhook.lint import batches

TRAINER = "trainer.kubeflow.org/v1alpha1"
TRAIN_JOB = {
    "apiVersion": TRAINER,
    "kind": "TrainJob",
    "metadata": {"name": "tune"},
    "spec": {"runtimeRef": {"name": "torch"}},
}


@pytest.fixture(params=[100, 1], ids=["at once", "in batches"])
def tree(request, folder, monkeypatch):
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", request.param)
    return folder


def group_in(namespace):
    return merged(pod_group(), {"metadata": {"namespace": namespace}})


def member_in(namespace, parallelism=1):
    annotations = dict.fromkeys(keys.GANG_ANNOTATIONS) | {volcano_keys.GROUP_NAME: "g"}
    pods = {"metadata": {"annotations": annotations, "labels": None}, "spec": {"schedulerName": "volcano"}}
    return merged(job(parallelism=parallelism), {"metadata": {"namespace": namespace}, "spec": {"template": pods}})


@pytest.mark.parametrize(
    ("of_group", "of_member", "place", "is_joined"),
    [
        (None, "ml", "a", True),
        ("ml", None, "a", True),
        (None, None, "b", True),
        ("ml", "ml", "b", True),
        (None, "ml", "b", False),
        ("ml", None, "b", False),
        ("ml", "web", "a", False),
    ],
)
def test_a_pod_group_is_joined_where_it_may_share_the_namespace(tree, of_group, of_member, place, is_joined):
    save(tree / "a/group.yaml", group_in(of_group))
    save(tree / place / "job.yaml", member_in(of_member))
    assert rules_of(lint(".")) == ["member-count"] * is_joined


def test_a_workload_joins_the_pod_group_of_its_own_namespace_alone(tree):
    save(tree / "a/group.yaml", group_in(None))
    save(tree / "a/job.yaml", member_in("ml"))
    save(tree / "b/group.yaml", group_in("ml"))
    assert [finding["file"] for finding in lint("a", "b")["findings"]] == ["b/group.yaml"]


def test_the_pods_of_another_overlay_do_not_fill_a_pod_group(tree):
    for overlay, parallelism in (("dev", 1), ("prod", 2)):
        save(tree / overlay / "group.yaml", group_in(None))
        save(tree / overlay / "job.yaml", member_in(None, parallelism))
    assert [finding["file"] for finding in lint("dev", "prod")["findings"]] == ["dev/group.yaml"]


def test_a_train_job_without_its_runtime_is_said_to_be_uncompared(tree):
    save(tree / "job.yaml", TRAIN_JOB)
    save(tree / "other.yaml", job())
    for command in (("lint", "--strict"), ("explain",)):
        code, out, _ = cli(*command, ".")
        assert code == 0
        assert "ClusterTrainingRuntime 'torch'" in out
        assert out.endswith(": sizes could not be compared in 1 workload.\n")
    assert [list(note) for note in lint("job.yaml")["notes"]] == [["file", "message"]]
    save(
        tree / "runtime.yaml", {"apiVersion": TRAINER, "kind": "ClusterTrainingRuntime", "metadata": {"name": "torch"}}
    )
    assert cli("lint", ".").out.endswith(": no findings.\n")
