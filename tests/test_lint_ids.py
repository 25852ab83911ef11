"""Application ids across the files of a repository."""

import pytest

from tests.support.fronts import lint, rules_of, save
from tests.support.objects import job, merged, pod, queues, template
from webhook.lint import batches


@pytest.mark.parametrize("files_per_batch", [1, 100])
@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        (("team-a", "train"), ("team-b", "tune"), 1),
        (("ml", "train"), ("ml", "tune"), 1),
        (("ml", "train"), ("ml", "train"), 0),
        (("ml-dev", "train"), ("ml-prod", "train"), 0),
        (("ml", "dev-train"), ("ml", "train-prod"), 0),
        ((None, "train"), ("ml", "tune"), 0),
    ],
)
def test_one_id_in_two_folders(folder, monkeypatch, files_per_batch, first, second, found):
    monkeypatch.setattr(batches, "_FILES_PER_BATCH", files_per_batch)
    for place, (namespace, name) in (("a", first), ("b", second)):
        save(folder / place / "job.yaml", merged(job(name=name), {"metadata": {"namespace": namespace}}))
    assert rules_of(lint(".")) == ["reused-app-id"] * found


@pytest.mark.parametrize("arguments", [["."], ["job.yaml", "--queues", "map.yaml"], [".", "--queues", "queues.yaml"]])
def test_unique_ids_are_known_wherever_the_config_map_is(folder, arguments):
    data = {"admissionController.filtering.generateUniqueAppId": "true"}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "yunikorn-configs"}, "data": data}
    save(folder / "map.yaml", config_map)
    save(folder / "queues.yaml", queues())
    save(folder / "job.yaml", merged(job(), {"spec": {"template": {"metadata": {"labels": None}}}}))
    (finding,) = lint(*arguments)["findings"]
    assert "every pod would reserve the whole gang" in finding["message"]


@pytest.mark.parametrize(
    "chosen", [{"batchScheduler": "yunikorn"}, {"driver": template()["metadata"] | {"labels": {}}}]
)
def test_spark_gives_its_own_id_under_unique_ids_too(folder, chosen):
    data = {"admissionController.filtering.generateUniqueAppId": "true"}
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "yunikorn-configs"}, "data": data}
    spec = {"driver": {"cores": 1}, "executor": {"cores": 1, "instances": 2}} | chosen
    spark = job() | {"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication", "spec": spec}
    driver = pod(name="driver")
    driver["metadata"]["labels"] = {"spark-app-selector": "spark-1", "spark-role": "driver"}
    report = lint(save(folder / "a.yaml", config_map, spark, driver))
    assert (len(report["gangs"]), "missing-app-id" in rules_of(report)) == (2, False)
