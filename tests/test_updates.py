"""An update is denied only for what it brings in, or makes worse."""

import pytest

from tests.support.fronts import admit, findings_in
from tests.support.objects import annotated, deployment, job, merged, pod_group, sized, volcano_deployment
from webhook.admission.reviewer import Reviewer
from webhook.core.model.context import Context
from webhook.core.model.keys import IGNORE
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.yunikorn.context import with_yunikorn
from webhook.core.schedulers.yunikorn.queue_config import read_queue_config

_CORES = {"tiny": "500m", "small": "1", "large": "9"}
_LEAVES = [{"name": name, "submitacl": "*", "resources": {"max": {"vcore": most}}} for name, most in _CORES.items()]
_VOLCANO_QUEUES = {name: VOLCANO_QUEUES.facts({"spec": {"capability": {"cpu": most}}}) for name, most in _CORES.items()}
CONTEXT = Context(
    limit_ranges={"ranged": {"l": [{"type": "Container", "max": {"cpu": "100m"}}]}},
    per_scheduler={"volcano_queues": _VOLCANO_QUEUES},
)
CONTEXT = with_yunikorn(CONTEXT, queues=read_queue_config({"partitions": [{"name": "default", "queues": _LEAVES}]}))
DENIED, WARNED = "error", "warning"


def queued(queue, **options):
    return merged(deployment(**options), {"spec": {"template": {"metadata": {"labels": {"queue": f"root.{queue}"}}}}})


def ranged(cpu):
    return sized(queued("large", namespace="ranged", minResource={"cpu": cpu}), cpu=cpu, memory="1Gi")


def volcano(queue="large", replicas=4, cpu="1"):
    return sized(volcano_deployment(4, replicas, queue), cpu=cpu)


def volcano_job(replicas, memory="4Ei"):
    task = {
        "replicas": replicas,
        "template": {"spec": {"containers": [{"resources": {"requests": {"memory": memory}}}]}},
    }
    return {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "spec": {"tasks": [task]}}


UPDATES = {
    "into a small queue": (queued("large"), queued("small"), {"queue-rejects-gang": DENIED}),
    "into a smaller one still": (queued("small"), queued("tiny"), {"queue-rejects-gang": DENIED}),
    "into no queue": (queued("small"), queued("none"), {"queue-rejects-gang": DENIED}),
    "out of a small queue": (queued("small"), queued("large"), {}),
    "more replicas over a limit": (queued("small"), queued("small", replicas=9), {}),
    "a smaller gang, still over": (queued("tiny"), queued("tiny", minMember=2), {"queue-rejects-gang": WARNED}),
    "a larger gang": (queued("tiny", minMember=2), queued("tiny"), {"queue-rejects-gang": DENIED}),
    "a new application": (queued("small"), queued("small", app="another"), {"queue-rejects-gang": DENIED}),
    "an id that no placeholder can have": (queued("large"), queued("large", app="A"), {"invalid-placeholder": DENIED}),
    "nearer to a LimitRange": (ranged("300m"), ranged("200m"), {"exceeds-limit-range": WARNED}),
    "further from it": (ranged("200m"), ranged("300m"), {"exceeds-limit-range": DENIED}),
    "larger pods": (
        queued("large"),
        sized(queued("large"), cpu="1", memory="1Gi"),
        {"pod-exceeds-placeholder": WARNED},
    ),
    "Volcano: more cpu": (volcano(), volcano(cpu="3"), {"queue-rejects-gang": DENIED}),
    "Volcano: less cpu, still over": (volcano(cpu="4"), volcano(cpu="3"), {"queue-rejects-gang": WARNED}),
    "Volcano: another queue": (volcano(), volcano("small"), {"queue-rejects-gang": DENIED}),
    "Volcano: replicas below the minimum": (volcano(), volcano(replicas=3), {"unreachable-minimum": DENIED}),
    "Volcano: fewer still": (volcano(replicas=3), volcano(replicas=2), {"unreachable-minimum": WARNED}),
    "Volcano: to zero": (volcano(), volcano(replicas=0), {}),
    "Volcano: down, over a limit": (volcano("small", replicas=9), volcano("small"), {}),
    "Volcano: down, still overflowing": (volcano_job(4), volcano_job(3), {"int64-overflow": WARNED}),
    "Volcano: down, still past int32": (
        volcano_job(2**32, "1Gi"),
        volcano_job(2**31, "1Gi"),
        {"int64-overflow": WARNED},
    ),
    "Volcano: from too few to zero, over a limit": (
        volcano("small", replicas=3),
        volcano("small", replicas=0),
        {"queue-rejects-gang": WARNED},
    ),
    "Volcano: from too few to enough, over a limit": (
        volcano("small", replicas=3),
        volcano("small"),
        {"queue-rejects-gang": WARNED},
    ),
    "Volcano: another queue, with the replicas left to an autoscaler": (
        volcano(replicas=1),
        volcano("small", replicas=1),
        {"queue-rejects-gang": DENIED, "unreachable-minimum": WARNED},
    ),
    "one fault mended of two": (
        job(minMember=-1, minResource={"cpu": "x"}),
        job(minMember=-1),
        {"negative-amount": WARNED},
    ),
    "a second fault": (
        job(minMember=-1),
        job(minMember=-1, minResource={"cpu": "x"}),
        {"negative-amount": WARNED, "invalid-quantity": DENIED},
    ),
    "a PodGroup goes negative": (pod_group(cpu="1"), pod_group(cpu="-1"), {"negative-amount": DENIED}),
    "a bad PodGroup is annotated": (pod_group(cpu="-1"), annotated(pod_group(cpu="-1"), {IGNORE: "a"}), {}),
}


@pytest.mark.parametrize("name", UPDATES)
def test_an_update(name):
    old, new, expected = UPDATES[name]
    response = admit(new, reviewer=Reviewer(context=CONTEXT), old=old)
    assert findings_in(response) == sorted(expected.items())
    assert response["allowed"] == (DENIED not in expected.values())


def test_warn_mode_would_deny_the_same():
    old, new, _ = UPDATES["a second fault"]
    assert admit(new, "warn", old=old)["auditAnnotations"]["would-deny"] == "invalid-quantity"
