"""`gangcheck plan`: what does a change to queues, quotas or LimitRanges break?"""

import base64
import gzip

import pytest
import yaml

from tests.support.fronts import cli, save
from tests.support.objects import deployment, job, merged, queues, sized, without_gang
from tests.support.plans import automatic, cluster_file, machine, plan, planned, setting, volcano_job
from tests.support.played import born, config, owned, pods, quota
from tests.test_why_volcano import HIERARCHY, queue, running, settings
from webhook.core.schedulers.yunikorn import keys

SMALL = {"resources": {"max": {"vcore": 4}}}


@pytest.fixture
def worse(tmp_path):
    def ask(cluster, *objects):
        report = planned(tmp_path, [machine(cpu="16"), *cluster], *objects)
        assert not report["change"]["leftOpen"]
        assert report["code"] == bool(report["change"]["worse"])
        return {each["name"]: each["effect"] for each in report["change"]["worse"]}

    return ask


def tree(**leaves):
    root = {"name": "root", "submitacl": "*", "queues": [{"name": name, **leaf} for name, leaf in leaves.items()]}
    return merged(
        config(), {"data": {"queues.yaml": yaml.dump({"partitions": [{"name": "default", "queues": [root]}]})}}
    )


def nightly(workload):
    spec = {"schedule": "@daily", "jobTemplate": {"spec": workload["spec"]}}
    return setting("CronJob", "nightly", apiVersion="batch/v1", spec=spec)


def plain(name, cpu, queue_name):
    template = {"metadata": {"labels": {keys.QUEUE: queue_name}, "annotations": None}}
    return merged(sized(job(name=name), cpu=cpu), {"spec": {"template": template}})


def test_only_what_the_change_makes_worse_is_named_each_once_with_its_state(tmp_path):
    live = sized(job(name="live", app="live", parallelism=5, minMember=5, minResource={"cpu": "1"}), cpu="1")
    schedule = nightly(automatic(size=5))
    cluster = [
        *(config(resources={"max": {"vcore": 8}}), machine(cpu="16"), born(live), pods(live, *"n" * 5)),
        *(schedule, owned(automatic("nightly-1", 5), schedule)),
        merged(automatic("paused", 5), {"spec": {"suspend": True}}),
        *(automatic("small", 4), automatic("broken-already", 9)),
        merged(automatic("done", 5), {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}),
    ]
    found = planned(tmp_path, cluster, config(**SMALL))["change"]["worse"]
    assert {each["name"]: (each["state"], each["effect"]) for each in found} == {
        "live": ("running", "rejected"),
        "nightly": ("scheduled", "rejected"),
        "paused": ("suspended", "rejected"),
    }
    assert len(found) == 3


def _compressed():
    packed = base64.b64encode(gzip.compress(yaml.dump(queues(**SMALL)).encode())).decode()
    return merged(config(), {"data": None, "binaryData": {"queues.yaml.gz": packed}})


@pytest.mark.parametrize(
    "form",
    [
        queues(**SMALL),
        config(**SMALL),
        merged(config(**SMALL), {"metadata": {"namespace": None, "name": "queues"}}),
        {"apiVersion": "v1", "kind": "List", "items": [config(**SMALL)]},
        _compressed(),
        {"yunikornDefaults": config(**SMALL)["data"]},
        {"yunikorn": {"yunikornDefaults": config(**SMALL)["data"]}},
    ],
    ids=["bare", "configmap", "other name", "list", "compressed", "helm", "subchart"],
)
def test_queues_in_every_form(worse, form):
    present = merged(config(), {"metadata": {"name": "yunikorn-defaults"}})
    assert worse([present, automatic(size=5)], form) == {"train": "rejected"}


def test_helm_values_lose_to_the_clusters_own_config_map(tmp_path):
    values = {"yunikornDefaults": config(**SMALL)["data"]}
    report = planned(tmp_path, [config(), automatic(size=5)], values)
    assert (report["code"], report["change"]["changed"], report["change"]["worse"]) == (1, [], [])
    assert "would have no effect" in report["change"]["refused"][0]["message"]
    applied = merged(config(**SMALL), {"metadata": {"name": "yunikorn-defaults"}})
    assert planned(tmp_path, [config(), applied, automatic(size=5)], values)["code"] == 0


def test_a_quota_that_allows_no_job_names_the_jobs_and_what_makes_them(worse):
    cluster = [config(), nightly(automatic()), automatic()]
    assert worse(cluster, setting("ResourceQuota", spec={"hard": {"count/jobs.batch": "5"}})) == {}
    assert worse(cluster, setting("ResourceQuota", spec={"hard": {"count/jobs.batch": "0"}})) == {
        "nightly": "rejected",
        "train": "rejected",
    }


def test_a_live_workload_among_the_files_is_told_of_once_and_not_in_the_name_of_why(tmp_path):
    live = sized(job(name="live", app="live", parallelism=5, minMember=5, minResource={"cpu": "1"}), cpu="1")
    cluster = cluster_file(tmp_path, [config(), machine(cpu="16"), born(live), pods(live, *[None] * 5)])
    text = cli("plan", save(tmp_path / "new.yaml", config(**SMALL), live), "--from", cluster).out
    assert text.count("Job ml/live") == 1
    assert "1 would be rejected" in text
    assert "judged by the new settings" in text


def test_a_renamed_queue_moves_or_rejects_its_workloads_gang_or_not(worse):
    workloads = [automatic(queue="root.ml"), plain("etl", "1", "root.ml"), automatic("lost", queue="root.research")]
    assert worse([tree(ml={}, default={}), *workloads], tree(research={}, default={})) == {
        "train": "moved",
        "etl": "moved",
    }
    assert worse([tree(ml={}), *workloads], tree(research={})) == {"train": "rejected", "etl": "rejected"}


def test_a_workload_that_runs_without_its_gang_can_still_be_made_worse(worse):
    named = {"spec": {"template": {"metadata": {"labels": {keys.QUEUE: "root.ml"}}}}}
    for fault in ([merged(sized(job(), cpu="2"), named)], [merged(job(), named), quota("2")]):
        assert worse([tree(ml={}), *fault], tree(research={})) == {"train": "rejected"}
        assert worse([tree(ml={}, default={}), *fault], tree(default={})) == {"train": "moved"}
        assert worse([tree(ml={}), *fault], tree(ml={}, research={})) == {}


def test_switching_gangs_off_costs_each_its_gang(worse):
    switched = merged(config(), {"data": {"service.disableGangScheduling": "true"}})
    workloads = [automatic(), job(name="written"), plain("etl", "1", "root.ml")]
    assert worse([config(), *workloads], switched) == {"train": "loses-gang", "written": "loses-gang"}
    assert worse([switched, *workloads], config()) == {}


def test_the_last_run_of_a_cron_job_shows_its_scheduler(worse):
    unnamed = {"spec": {"template": {"metadata": None, "spec": {"schedulerName": None}}}}
    run = merged(plain("nightly-1", "5", None), unnamed)
    schedule = nightly(run)
    done = merged(owned(run, schedule), {"status": {"conditions": [{"type": "Complete", "status": "True"}]}})
    for scheduler, expected in (("yunikorn", {"nightly": "never-fits"}), ("default-scheduler", {})):
        ended = pods(run, "n", scheduler=scheduler, status={"phase": "Succeeded"})
        assert worse([config(), schedule, done, ended], config(**SMALL)) == expected


@pytest.mark.parametrize("scheduler", ["yunikorn", "volcano"])
def test_limits_that_refuse_the_pods_of_a_plain_workload(worse, scheduler):
    etl = merged(plain("etl", "1", "root.ml"), {"spec": {"template": {"spec": {"schedulerName": scheduler}}}})
    cluster = [tree(ml={}), settings(), queue("default"), etl]
    assert worse(cluster, setting("ResourceQuota", spec={"hard": {"limits.cpu": "9"}})) == {"etl": "rejected"}
    for most, expected in (("500m", {"etl": "rejected"}), ("1", {})):
        assert (
            worse(cluster, setting("LimitRange", spec={"limits": [{"type": "Container", "max": {"cpu": most}}]}))
            == expected
        )


def test_a_workload_that_the_same_files_move_along_is_not_broken(tmp_path):
    cluster = [machine(), tree(ml={}), nightly(automatic(queue="root.ml"))]
    report = planned(tmp_path, cluster, tree(research={}), nightly(automatic(queue="root.research")))
    assert (report["change"]["worse"], report["code"]) == ([], 0)


def test_what_is_no_gang_minds_only_the_size_of_one_pod(worse):
    cluster = [tree(ml={}), plain("large", "5", "root.ml"), plain("small", "4", "root.ml")]
    assert worse(cluster, tree(ml=SMALL)) == {"large": "never-fits"}
    fair = tree(ml={"properties": {"application.sort.policy": "fair"}})
    assert worse([*cluster, automatic(queue="root.ml")], fair) == {"train": "rejected"}


def test_pods_of_no_known_workload_and_their_users_count(worse):
    owner = merged(job(name="flow", app="flow"), {"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow"})
    info = {"metadata": {"annotations": {keys.USER_INFO: '{"user": "ana"}'}}}
    cluster = [config(), pods(owner, "n", template=without_gang(owner["spec"]["template"]), **info)]

    def limiting(user):
        return config(limits=[{"limit": "l", "users": [user], "maxresources": {"vcore": "100m"}}])

    assert worse(cluster, limiting("ana")) == {"flow": "never-fits"}
    assert worse(cluster, limiting("bob")) == {}


def test_volcano_queues(worse):
    cluster = [settings(), queue("a", "12"), queue("b"), volcano_job(workers=(9, 1)), running("etl", 5)]
    assert worse(cluster, queue("a", "9")) == {}
    assert worse(cluster, queue("a", "8")) == {"train": "never-fits"}
    assert worse(cluster, queue("a", "4")) == {"train": "never-fits", "etl": "never-fits"}
    assert worse(cluster, queue("b", guarantee="8")) == {"train": "never-fits"}
    assert worse(cluster, queue("child", parent="a")) == {"train": "rejected"}


def test_a_pod_group_that_volcano_made_counts_for_its_owner(worse):
    group, _, bare = running("notebook", 1)
    bare = merged(bare, {"metadata": {"ownerReferences": None}})
    assert worse([settings(), queue("a"), bare, owned(group, bare)], queue("a", "500m")) == {"notebook-0": "never-fits"}


def test_a_workload_that_is_scaled_to_zero_counts(worse):
    idle = deployment(replicas=0, minResource={"cpu": "2"})
    assert worse([config(), idle], config(**SMALL)) == {"web": "rejected"}


def test_a_parents_capability_counts_only_under_a_hierarchy(worse):
    cluster = [queue("root"), queue("team"), queue("a", parent="team"), volcano_job(workers=(9, 1))]
    assert worse([settings(), *cluster], queue("team", "8")) == {}
    assert worse([settings(HIERARCHY), *cluster], queue("team", "8")) == {"train": "never-fits"}
    assert worse([settings(), *cluster, queue("team", "8")], settings(HIERARCHY)) == {"train": "never-fits"}


def test_volcanos_configuration_replaces_the_live_one_though_it_names_no_namespace(worse):
    cluster = [settings(), queue("root"), queue("team", "8"), queue("a", parent="team"), volcano_job(workers=(9, 1))]
    nowhere = {"metadata": {"namespace": None}}
    assert worse(cluster, merged(settings("proportion"), nowhere)) == {}
    assert worse(cluster, merged(settings(HIERARCHY), nowhere)) == {"train": "never-fits"}


@pytest.mark.parametrize("text", ["actions: [", "action: allocate"])
def test_a_configuration_that_volcano_cannot_use_is_refused(tmp_path, text):
    report = planned(tmp_path, [settings(), queue("a")], merged(settings(), {"data": {"volcano-scheduler.conf": text}}))
    assert (len(report["change"]["refused"]), report["change"]["changed"], report["code"]) == (1, [], 1)


def test_a_change_to_volcanos_configuration_leaves_open_what_it_cannot_see(tmp_path):
    report = planned(tmp_path, [settings(), volcano_job(workers=(9, 1))], settings(HIERARCHY))
    assert (bool(report["change"]["leftOpen"]), report["code"]) == (True, 1)


def test_quotas_and_limit_ranges_reach_only_their_namespace(worse):
    cluster = [config(), quota("100"), automatic(), automatic("small", 2), automatic("apart", namespace="data")]
    assert worse(cluster, quota("4")) == {"train": "never-fits"}
    needs_limits = setting("ResourceQuota", "limits", spec={"hard": {"limits.memory": "1Ti"}})
    assert worse(cluster, needs_limits) == {"train": "rejected", "small": "rejected"}
    maximum = setting("LimitRange", spec={"limits": [{"type": "Container", "max": {"cpu": "500m"}}]})
    assert worse([*cluster[:3], settings(), queue("a"), volcano_job("v", w=(1, 1))], maximum) == {
        "train": "loses-gang",
        "v": "rejected",
    }
    defaults = setting("LimitRange", spec={"limits": [{"type": "Container", "default": {"ephemeral-storage": "1Gi"}}]})
    assert worse(cluster, defaults) == {}


def test_a_quota_that_no_pod_of_a_plain_workload_fits(worse):
    assert worse([tree(ml={}), plain("etl", "5", "root.ml")], quota("4")) == {"etl": "never-fits"}


@pytest.mark.parametrize("form", [queues, config])
def test_a_configuration_that_yunikorn_would_refuse_leaves_the_present_queues(tmp_path, form):
    cluster = [config(**SMALL), machine(), automatic("live", 3)]
    broken = save(tmp_path / "queues.yaml", form(maxApplications=1))
    report = plan(broken, save(tmp_path / "job.yaml", automatic(size=5)), "--from", cluster_file(tmp_path, cluster))
    [refusal] = report["change"]["refused"]
    assert refusal["file"].startswith(str(broken))
    assert refusal["message"].startswith("YuniKorn would refuse this configuration")
    assert (report["change"]["worse"], report["gangs"][0]["cause"], report["code"]) == ([], "queue-rejects-gang", 1)


def test_a_typo_that_lifts_a_limit_is_noted(tmp_path):
    change = planned(tmp_path, [config(**SMALL)], config(resources={"max": {"cpu": 4}}))["change"]
    assert "unknown-key" in change["notes"][0]


def test_settings_that_are_applied_already_change_nothing(tmp_path):
    present = [config(**SMALL), quota("4"), merged(queue("a", "4"), {"spec": {"weight": 1, "parent": "root"}})]
    source = cluster_file(tmp_path, [*present, automatic(size=9)])
    outcome = cli("plan", save(tmp_path / "new.yaml", config(**SMALL), quota("4"), queue("a", "4")), "--from", source)
    assert outcome == (0, "The settings in the files change nothing.\n", "")


def test_without_the_present_queues_it_says_what_is_left_open(tmp_path):
    report = planned(tmp_path, [machine(), automatic(size=5)], config(**SMALL))
    assert [each["name"] for each in report["change"]["worse"]] == ["train"]
    assert "which of these faults the cluster has already" in report["change"]["leftOpen"][0]
    present = save(tmp_path / "present.yaml", queues())
    assert not planned(tmp_path, [machine()], config(**SMALL), options=["--queues", present])["change"]["leftOpen"]
