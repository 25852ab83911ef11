"""What the webhook answers, without HTTP."""

import json

import pytest

from tests.support.fronts import admit, findings_in, patched_annotations
from tests.support.objects import GROUP, annotated, job, merged, pod, queues, review, without_gang
from tests.support.tools import ROOT
from webhook.admission.request import BadRequestError
from webhook.admission.reviewer import Reviewer, WouldBlockError
from webhook.core.base import bounds
from webhook.core.base.cache import Cache
from webhook.core.model.context import Context
from webhook.core.policy import Policy
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.context import with_yunikorn
from webhook.core.schedulers.yunikorn.queue_config import read_queue_config

ASKS = {
    keys.PLACEHOLDER_ASK: '{"memory":3221225472,"pods":3,"vcore":1500}',
    keys.TASK_GROUP_ASKS: '{"workers":{"memory":3221225472,"pods":3,"vcore":1500}}',
}
UNTOUCHED = {"uid": "uid-1", "allowed": True}
BAD = pod(minMember=-1)
SMALL_QUEUE = with_yunikorn(Context(), queues=read_queue_config(queues(resources={"max": {"vcore": "1"}})))


def asks_after(obj, **request):
    annotations = patched_annotations(obj, admit(obj, "mutate", **request))
    return {key: value for key, value in annotations.items() if key in keys.ASK_ANNOTATIONS}


def test_the_patch_is_the_stored_format():
    assert asks_after(pod()) == ASKS
    assert admit(annotated(pod(), ASKS), "mutate") == admit(annotated(pod(), ASKS)) == UNTOUCHED


def test_a_captured_review():
    body = (ROOT / "bench/review.json").read_bytes()
    assert [Reviewer().review(mode, body).verdict.decision for mode in ("enforce", "mutate")] == ["admitted", "patched"]


def test_mutation_overwrites_or_removes_a_forged_ask_and_never_denies():
    forged = dict.fromkeys(ASKS, "{}")
    assert asks_after(annotated(pod(), forged)) == ASKS
    assert asks_after(annotated(BAD, forged)) == asks_after(annotated(without_gang(pod()), forged)) == {}
    assert admit(BAD, "mutate") == UNTOUCHED


def test_a_rule_switched_off_still_patches_no_wrong_ask():
    reviewer = Reviewer(Policy({"negative-amount": "off"}))
    assert admit(BAD, reviewer=reviewer) == admit(BAD, "mutate", reviewer) == UNTOUCHED


@pytest.mark.parametrize(
    ("spare", "kept"), [(0, 2), (-1, 1), (-len(keys.TASK_GROUP_ASKS + ASKS[keys.TASK_GROUP_ASKS]) - 1, 0)]
)
def test_the_patch_stays_within_the_annotation_limit(spare, kept):
    used = sum(len(key + value) for key, value in (pod()["metadata"]["annotations"] | ASKS | {"pad": ""}).items())
    padding = bounds.ANNOTATION_BYTES - used - spare
    obj = annotated(pod(), {"pad": "é" * (padding // 2) + "x" * (padding % 2)})
    assert asks_after(obj) == dict(list(ASKS.items())[:kept])


@pytest.mark.parametrize("mode", ["mutate", "enforce"])
@pytest.mark.parametrize(
    ("obj", "fields"),
    [
        (without_gang(pod()), {}),
        ({"apiVersion": "v1", "kind": "Pod", "metadata": {"annotations": None}}, {}),
        (BAD, {"operation": "DELETE", "object": None}),
        (BAD, {"operation": "CONNECT"}),
        (BAD, {"subResource": "status"}),
        (BAD | {"apiVersion": "example.com/v1"}, {}),
        ({"apiVersion": "example.com/v1", "kind": "Thing", "spec": 5}, {}),
        (job(), {}),
    ],
)
def test_what_is_admitted_untouched(mode, obj, fields):
    assert admit(obj, mode, **fields) == UNTOUCHED


def test_a_denial():
    response = admit(pod(minMember=-1, minResource={"cpu": "x"}, maxMember=1))
    assert (response["allowed"], response["status"]["code"]) == (False, 422)
    assert findings_in(response) == [
        ("invalid-quantity", "error"),
        ("negative-amount", "error"),
        ("unknown-key", "warning"),
    ]


def test_warn_mode_admits_warns_and_annotates():
    response = admit(BAD, "warn")
    assert response["allowed"]
    assert response["warnings"][0].startswith("would be denied: negative-amount")
    assert response["auditAnnotations"]["would-deny"] == "negative-amount"


def test_thousands_of_findings_give_a_bounded_message_that_names_each_rule():
    groups = [{"name": f"g{n}", "minMember": -1, "minResource": {}, "x" * 9: 1} for n in range(3000)]
    response = admit(pod([*groups, GROUP | {"minResource": {"cpu": "x"}}, GROUP]))
    assert len(json.dumps(response)) < 8000
    assert {rule for rule, _ in findings_in(response)} >= {
        "negative-amount",
        "invalid-quantity",
        "duplicate-task-group",
    }
    assert sum(map(len, response["warnings"])) < 4096


def test_a_long_warning_keeps_its_mend():
    (warning,) = admit(merged(pod(), {"spec": {"nodeSelector": {"é" * 60: "a", "b" * 60: "c" * 60}}}))["warnings"]
    assert len(warning.encode()) <= 256
    assert warning.endswith("Copy it into the group.")


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ("[" * 100_000, "nests deeper than 100"),
        ('"' * 200_001 + "[" * 101, "not JSON"),
        (json.dumps([GROUP]).replace("3", "9" * 50_000), "within int32"),
        (json.dumps([GROUP]).replace("500m", "9" * 50_000), "over 100 characters"),
        (json.dumps([GROUP]).replace('"500m"', "1e999999999"), "exponent"),
        (json.dumps([GROUP | {"name": "\ud800\x1b[2J"}]), r"'\ud800\x1b[2J'"),
        ("[" + " " * bounds.ANNOTATION_BYTES + "]", "256 KiB"),
    ],
    ids=lambda value: value[:12],
)
def test_input_past_a_limit_is_denied_with_its_cause(annotation, cause):
    message = admit(pod(annotation))["status"]["message"]
    assert cause in message
    assert len(message) < 500


class TestUpdate:
    @pytest.mark.parametrize("mode", ["mutate", "enforce"])
    def test_an_old_bad_pod_can_lose_its_finalizer(self, mode):
        old = annotated(merged(BAD, {"metadata": {"finalizers": ["a/b"]}}), ASKS)
        assert admit(annotated(BAD, ASKS | {"note": "new"}), mode, old=old) == UNTOUCHED

    def test_an_old_bad_workload_can_scale(self):
        assert admit(job(minMember=-1, parallelism=9), old=job(minMember=-1)) == UNTOUCHED

    def test_a_changed_declaration_is_checked_and_its_ask_recomputed(self):
        old = annotated(pod(minMember=1), dict.fromkeys(ASKS, "old"))
        assert asks_after(annotated(pod(), dict.fromkeys(ASKS, "old")), old=old) == ASKS
        assert not admit(BAD, old=pod())["allowed"]
        assert not admit(job(minMember=-1), old=job())["allowed"]

    def test_an_ask_cannot_be_forged_later(self):
        response = admit(annotated(BAD, ASKS), old=BAD)
        assert findings_in(response) == [("forged-ask", "error")] * 2 + [("negative-amount", "warning")]


@pytest.mark.parametrize(
    ("obj", "fields", "allowed"),
    [
        (pod(), {}, False),
        (pod(), {"userInfo": {"username": "system:serviceaccount:yunikorn:yunikorn-admin"}}, True),
        (merged(pod(), {"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod"}]}}), {}, True),
        (merged(pod(), {"metadata": {"labels": {"spark-role": "executor"}}}), {}, True),
        (
            merged(
                pod(),
                {
                    "metadata": {
                        "ownerReferences": [{"apiVersion": "sparkoperator.k8s.io/v1beta2", "kind": "SparkApplication"}]
                    }
                },
            ),
            {},
            False,
        ),
        (pod(), {"old": pod(minMember=2)}, True),
    ],
)
def test_only_a_new_application_is_held_to_its_queue(obj, fields, allowed):
    assert admit(obj, reviewer=Reviewer(context=SMALL_QUEUE), **fields)["allowed"] == allowed


def test_disabled_gang_scheduling_skips_the_queue_and_the_patch():
    reviewer = Reviewer(context=with_yunikorn(SMALL_QUEUE, gangs_disabled=True))
    assert admit(pod(), reviewer=reviewer) == admit(pod(), "mutate", reviewer) == UNTOUCHED
    # Another replica may have patched it just before the switch.
    assert admit(annotated(pod(), ASKS), reviewer=reviewer) == UNTOUCHED


def test_a_verdict_is_not_reused_in_another_namespace():
    reviewer = Reviewer(context=Context(limit_ranges={"small": {"l": [{"type": "Pod", "max": {"cpu": "1m"}}]}}))
    allowed = [admit(pod(namespace=name), reviewer=reviewer)["allowed"] for name in ("ml", "small", "ml")]
    assert allowed == [True, False, True]


def test_one_replica_may_be_where_an_autoscaler_starts():
    obj = {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 1}}
    assert findings_in(admit(annotated(obj, {volcano_keys.GROUP_MIN_MEMBER: "2"}))) == [
        ("unreachable-minimum", "warning")
    ]


def test_one_annotation_on_many_pod_sets_is_decoded_once(monkeypatch):
    too_long_to_cache = json.dumps([GROUP]) + " " * 250_000
    texts, decode = [], json.JSONDecoder.raw_decode
    monkeypatch.setattr(
        json.JSONDecoder, "raw_decode", lambda self, text, idx: texts.append(text) or decode(self, text, idx)
    )
    jobs = [{"template": {"spec": job(too_long_to_cache)["spec"]}}] * 10
    obj = {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "spec": {"replicatedJobs": jobs}}
    assert admit(obj) == UNTOUCHED
    assert texts.count(too_long_to_cache) == 1


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff",
        b"[" * 100_000,
        review(pod()).replace(b"k8s.io/v1", b"k8s.io/v1beta1"),
        review(pod(), uid=None),
        review(pod(), object=None),
        review(pod()).replace(b"app-1", b"\xff"),
        review(pod()).replace(b"500m", b"\\ud800"),
        review(job()).replace(b'"parallelism": 3', b'"x": ' + b"[" * 50_000 + b"]" * 50_000),
    ],
    ids=range(10),
)
def test_a_bad_request_is_no_verdict(body):
    with pytest.raises(BadRequestError, match=r"\A[^\n]{20,300}\Z"):
        Reviewer().review("enforce", body)


@pytest.mark.parametrize(
    "obj", [pod([{}] * 5000), job([{}] * 5000), annotated(pod(), {"a": "x" * 300_000})], ids=range(3)
)
def test_a_large_review_is_kept_off_the_event_loop(obj):
    with pytest.raises(WouldBlockError):
        Reviewer().review("enforce", review(obj), only_if_quick=True)


@pytest.mark.parametrize(("capacity", "most_entries"), [(100, 1000), (10_000, 3)])
def test_the_cache_holds_no_more_than_its_capacity(capacity, most_entries):
    cache = Cache(capacity, most_entries)
    for key in range(50):
        cache.put(key, key, 30)
    cache.put("huge", 1, capacity + 1)
    assert [key for key in [*range(50), "huge"] if cache.get(key)] == [48, 49]


def test_nesting_that_decodes_but_is_too_deep_to_check_is_no_crash():
    labels = {"ray.io/gang-scheduling-enabled": "true", "ray.io/scheduler-name": "yunikorn"}
    spec = {"headGroupSpec": {"template": {"spec": {"affinity": {"a": "DEEP"}}}}}
    body = review({"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"labels": labels}, "spec": spec})
    outcomes = set()
    for depth in (*range(800, 1000, 2), 100_000):
        try:
            outcomes.add(
                Reviewer().review("enforce", body.replace(b'"DEEP"', b"[" * depth + b"]" * depth)).verdict.decision
            )
        except BadRequestError as error:
            outcomes.add(str(error))
    assert outcomes == {"denied", "the review nests too deep"}


def test_an_odd_version_does_not_change_the_kind():
    assert asks_after(pod(), kind={"group": "", "version": "a/b", "kind": "Pod"}) == ASKS
