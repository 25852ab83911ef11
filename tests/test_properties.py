"""The engine against plain big-number arithmetic, and against anything at all."""

import json
import math
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from tests.support.fixtures import CASES
from tests.support.fronts import admit, findings_in, patched_annotations
from tests.support.objects import annotated, pod, queues
from webhook.admission.reviewer import Reviewer
from webhook.core import engine
from webhook.core.base.subject import Provenance
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import read_resources, spell, spell_enough
from webhook.core.kinds.registry import extract
from webhook.core.model.charges import charge_of_ask
from webhook.core.model.context import Context
from webhook.core.model.headroom import largest_fitting
from webhook.core.model.queue_assignment import Limit, LimitKey
from webhook.core.policy import DEFAULT_POLICY, Policy
from webhook.core.schedulers.yunikorn import keys, taskgroups
from webhook.core.schedulers.yunikorn.context import with_yunikorn, yunikorn_in
from webhook.core.schedulers.yunikorn.queue_config import read_queue_config
from webhook.core.schedulers.yunikorn.taskgroups import decode

MOST = 2**63 - 1
SCALES = {
    "": 1,
    "n": Fraction(1, 10**9),
    "m": Fraction(1, 1000),
    "k": 1000,
    "G": 10**9,
    "E": 10**18,
    "Ki": 2**10,
    "Gi": 2**30,
    "Ei": 2**60,
    "e5": 10**5,
    "E-4": Fraction(1, 10**4),
}
numbers = st.builds("{}.{}".format, st.integers(0, 10**4) | st.integers(0, 10**19), st.integers(0, 10**12))
quantities = st.builds(
    lambda number, suffix: (number + suffix, Fraction(number) * SCALES[suffix]), numbers, st.sampled_from(list(SCALES))
)
sizes = st.dictionaries(st.sampled_from(["cpu", "memory", "ephemeral-storage"]), quantities)
groups = st.lists(st.tuples(st.integers(1, 8) | st.integers(1, 2**31 - 1), sizes), min_size=1, max_size=3)
FIELDS = [
    "name",
    "minMember",
    "minResource",
    "labels",
    "tolerations",
    "affinity",
    "nodeAffinity",
    "key",
    "operator",
    "cpu",
    "values",
]
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8)
    | st.sampled_from(["{{a}}", "1", "-1Gi"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=4),
    max_leaves=12,
)


def annotation_of(drawn):
    return json.dumps(
        [
            {"name": f"g{n}", "minMember": members, "minResource": {name: text for name, (text, _) in size.items()}}
            for n, (members, size) in enumerate(drawn)
        ]
    )


@given(quantities)
def test_a_quantity_is_its_exact_value_rounded_up(drawn):
    nanos = quantity.parse(drawn[0])
    assert (quantity.whole_units(nanos), quantity.milli_units(nanos)) == (
        math.ceil(drawn[1]),
        math.ceil(drawn[1] * 1000),
    )


@given(groups)
def test_the_ask_is_the_plain_sum_or_an_overflow(drawn):
    ask, overflows = {"pods": sum(members for members, _ in drawn)}, False
    for members, size in drawn:
        for name, (_, value) in size.items():
            key, factor = ("vcore", 1000) if name == "cpu" else (name, 1)
            overflows |= value > MOST // (members * factor)
            ask[key] = ask.get(key, 0) + members * math.ceil(value * factor)
    overflows |= max(ask.values()) > MOST
    obj = pod(annotation_of(drawn))
    assert (("int64-overflow", "error") in findings_in(admit(obj))) == overflows
    patched = patched_annotations(obj, admit(obj, "mutate"))
    assert json.loads(patched.get(keys.PLACEHOLDER_ASK, "null")) == (None if overflows else ask)
    assert "patch" not in admit(annotated(obj, patched), "mutate")


@given(st.sampled_from(["cpu", "memory", "nvidia.com/gpu"]), st.integers(0, MOST))
def test_a_spelled_amount_reads_back(name, amount):
    resource = "vcore" if name == "cpu" else name
    assert read_resources({name: spell(resource, amount)}) == {resource: amount}
    assert 0 <= read_resources({name: spell_enough(resource, amount)})[resource] - amount < 2**20


@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=1, max_size=3),
    st.integers(0, 99),
    st.integers(1, 30),
)
def test_the_largest_fitting_count_fits_and_one_more_does_not(drawn, cores, pods):
    limit = Limit(LimitKey("queue", "q"), "q", {"vcore": cores * 1000, "pods": pods})

    def declared(first):
        listed = [(first, drawn[0][1]), *drawn[1:]]
        return decode(annotation_of([(members, {"cpu": (str(cpu), 0)}) for members, cpu in listed]), True)

    declaration = declared(drawn[0][0])
    most = largest_fitting(declaration.groups[0], [charge_of_ask(declaration, limit)]).members
    assert limit.excess(declared(most + 1).ask)
    assert most == 0 or not limit.excess(declared(most).ask)


tasks = st.lists(
    st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 9), st.integers(0, 2)), min_size=1, max_size=4
)


@given(tasks, st.integers(1, 20))
def test_a_volcano_minimum_is_that_of_counting_pod_by_pod(drawn, wanted):
    drawn = [(replicas, min(least, replicas), cpu, priority) for replicas, least, cpu, priority in drawn]
    wanted = min(wanted, sum(task[0] for task in drawn))
    ordered = sorted(drawn, key=lambda task: -task[3])
    if wanted < sum(task[1] for task in drawn):
        pods = [cpu for replicas, _, cpu, _ in ordered for _ in range(replicas)]
    else:
        pods = [cpu for _, least, cpu, _ in ordered for _ in range(least)]
        pods += [cpu for replicas, least, cpu, _ in ordered for _ in range(replicas - least)]
    written = [
        {
            "replicas": replicas,
            "minAvailable": least,
            "template": {
                "spec": {"priorityClassName": f"p{priority}", "containers": [{"resources": {"requests": {"cpu": cpu}}}]}
            },
        }
        for replicas, least, cpu, priority in drawn
    ]
    obj = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "spec": {"minAvailable": wanted, "tasks": written}}
    context = Context(priorities={f"p{n}": n for n in range(3)})
    report = engine.check([extract(obj, Provenance(final=True), context)], context, DEFAULT_POLICY)
    assert report.gangs[0].ask == {"pods": wanted, "vcore": sum(pods[:wanted]) * 1000}


@given(st.text() | st.lists(anything, max_size=3).map(json.dumps))
def test_any_annotation_gets_a_verdict_in_plain_text(annotation):
    response = admit(pod(annotation))
    lines = response.get("status", {}).get("message", "").split("\n") + response.get("warnings", [])
    assert all(line.isprintable() for line in lines)
    assert response["allowed"] or "patch" not in admit(pod(annotation), "mutate")


def paths_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(each for key, child in children for each in paths_in(child, (*path, key)))]


def replaced(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return copy


def test_a_field_of_the_wrong_type_never_breaks_the_engine():
    checked = 0
    for obj in [
        obj for case in CASES if not case.topic.startswith("invalid") for obj in case.objects if obj["kind"] != "Pod"
    ]:
        for path in [path for path in paths_in(obj) if path[:1] in (("spec",), ("metadata",))]:
            for wrong in (None, "x", -1, 1.5, True, ["x"], [{}], {"x": []}):
                for final in (True, False):
                    workload = extract(replaced(obj, path, wrong), Provenance(final=final), Context())
                    report = engine.check([workload], Context(), DEFAULT_POLICY)
                    assert all(finding.message.isprintable() for finding in report.findings)
                    checked += 1
    assert checked > 10_000


@given(st.data())
def test_a_cache_never_changes_a_verdict(data):
    contexts = [
        Context(),
        *(
            with_yunikorn(Context(), queues=read_queue_config(queues(resources={"max": {"vcore": cores}})))
            for cores in ("1", "9")
        ),
    ]
    policy = data.draw(st.sampled_from([DEFAULT_POLICY, Policy({"negative-amount": "off", "unknown-key": "error"})]))
    pods = [obj for case in CASES for obj in case.objects if obj["kind"] == "Pod"]
    few = data.draw(st.lists(st.sampled_from(pods), min_size=1, max_size=3))
    users = [{"username": name} for name in ("ana", "system:serviceaccount:yunikorn:yunikorn-admin")]
    steps = st.tuples(
        st.sampled_from(few),
        st.sampled_from(["mutate", "enforce", "warn"]),
        st.sampled_from(users),
        st.none() | st.sampled_from(contexts),
    )
    warm, context = Reviewer(policy), contexts[0]
    for obj, mode, user, new_context in data.draw(st.lists(steps, max_size=12)):
        if new_context:
            warm.set_context(context := new_context)
        cached = admit(obj, mode, warm, userInfo=user)
        taskgroups._cache._entries.clear()
        if yunikorn_in(context).queues:
            yunikorn_in(context).queues.assignments._entries.clear()
        assert cached == admit(obj, mode, Reviewer(policy, context), userInfo=user)
