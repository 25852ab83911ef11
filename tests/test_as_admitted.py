"""Quotas, defaults and the scheduler's name: what fixtures cannot say, since the fronts or the commands differ."""

import re

from hypothesis import given
from hypothesis import strategies as st

from tests.support.fronts import admit, cli, findings_in, lint, save
from tests.support.objects import GROUP, annotated, job, merged, pod, queues
from tests.test_admission import SMALL_QUEUE
from tests.test_live_applications import FIRST, Cluster
from webhook.admission.reviewer import Reviewer
from webhook.core import engine
from webhook.core.base.subject import Provenance
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.yunikorn import keys

SMALL = Reviewer(context=SMALL_QUEUE)


def quota(**hard):
    metadata = {"name": "q", "namespace": "ml"}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}}


def scheduled_by(name, obj):
    spec = {"spec": {"schedulerName": name}}
    return merged(obj, spec if obj["kind"] == "Pod" else {"spec": {"template": spec}})


def test_a_pod_for_another_scheduler_is_not_held_to_the_queue_but_its_groups_are_checked():
    assert findings_in(admit(pod(), reviewer=SMALL)) == [("queue-rejects-gang", "error")]
    assert findings_in(admit(scheduled_by("default-scheduler", pod()), reviewer=SMALL)) == [
        ("wrong-scheduler", "warning")
    ]
    assert not admit(scheduled_by("default-scheduler", pod(minMember=-1)))["allowed"]


def test_the_name_is_not_final_at_mutation_or_in_a_template():
    assert "patch" in admit(scheduled_by("default-scheduler", pod()), "mutate")
    assert findings_in(admit(scheduled_by("default-scheduler", job()), reviewer=SMALL)) == [
        ("queue-rejects-gang", "error")
    ]
    assert findings_in(admit(scheduled_by("volcano", job()), reviewer=SMALL)) == [
        ("queue-rejects-gang", "warning"),
        ("wrong-scheduler", "warning"),
    ]


def test_defaults_change_neither_the_ask_nor_a_pod_that_has_them_already():
    ranges = {"ml": {"l": [{"type": "Container", "default": {"cpu": "1", "ephemeral-storage": "1Gi"}}]}}
    reviewer, obj = Reviewer(context=Context(limit_ranges=ranges)), pod()
    obj["spec"]["containers"].append({"name": "side", "image": "x"})
    assert findings_in(admit(obj, reviewer=reviewer)) == []
    assert admit(obj, "mutate", reviewer) == admit(obj, "mutate")


def test_a_later_pods_faulty_groups_are_denied_but_do_not_lose_the_gang(folder):
    later = annotated(pod(name="later"), {keys.TASK_GROUPS: "[]x"})
    [finding] = lint(save(folder / "a.yaml", pod(), later))["findings"]
    assert "if this pod were its first" in finding["message"]
    assert "if this pod were its first" in admit(later, reviewer=Cluster(FIRST).reviewer)["status"]["message"]


def test_generate_unique_app_id_is_read_from_the_config_map(folder):
    data = {"admissionController.filtering.generateUniqueAppId": "true"}
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "yunikorn-configs"}, "data": data}
    save(folder / "a.yaml", merged(job(), {"spec": {"template": {"metadata": {"labels": None}}}}))
    assert (
        "every pod would reserve the whole gang"
        in cli("lint", "a.yaml", "--queues", save(folder / "q.yaml", settings)).out
    )
    assert "share the namespace's" in cli("lint", "a.yaml", "--queues", save(folder / "q.yaml", queues())).out


def test_explain_counts_placeholders_and_pods_against_a_quota(folder):
    assert (
        """\
  ResourceQuota 'q', for placeholders and pods together
    cpu  [####################]  3 of 1500m  200% (over the limit)
  does not fit: it asks for too much cpu in ResourceQuota 'q'
  largest minMember that fits for group 'workers': 1
    if it runs no more pods than that
"""
        in cli("explain", save(folder / "a.yaml", job(), quota(cpu="1500m"))).out
    )
    omitting = job(minResource={"memory": None})
    printed = cli("explain", save(folder / "a.yaml", omitting, quota(memory="1Ti"))).out
    assert "does not fit: a ResourceQuota refuses the placeholders" in printed


@given(st.integers(1, 12), st.integers(0, 8), st.integers(1, 30), st.integers(1, 30))
def test_following_the_advice_keeps_the_gang(members, spare, cores, most_pods):
    maxima = {"q": {"limits.cpu": f"{cores * 500}m"}, "r": {"pods": most_pods}}
    context = Context(quotas={"ml": {name: {"hard": hard, "scopes": []} for name, hard in maxima.items()}})

    def remediations(members, pods):
        obj = job([GROUP | {"minMember": members}], parallelism=pods)
        obj["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = GROUP["minResource"]
        workload = extract(obj, Provenance(final=False), context)
        return [finding.problem.remediation for finding in engine.check([workload], context, DEFAULT_POLICY).findings]

    pods, room = members + spare, min(cores, most_pods)
    advice = remediations(members, pods)
    assert len(advice) == (members + pods > room)
    if advice and room > 1:
        number = int(re.search(r"(?:to|at most) (\d+)(?: pods.*)?$", advice[0])[1])
        if "at most" in advice[0]:
            assert not remediations(members, number)
        else:
            assert not remediations(number, number if "and its pods" in advice[0] else pods)
