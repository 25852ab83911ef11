"""`gangcheck plan` promises a start only if the pods fit, in whichever order and wherever a scheduler puts them."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.plans import HOST, ZONE, affinity, answers, machine, planned, term, volcano_job
from tests.test_why_volcano import queue
from tests.test_why_volcano import settings as volcano_settings

GATES_OFF = [volcano_settings("gang"), queue("a")]


def endings(free, sizes):
    """Whether all pods get a node, for each way in which a scheduler that never looks ahead could go."""

    @cache
    def search(free, sizes):
        if not sizes:
            return {True}
        found = set()
        for size in set(sizes):
            rest = list(sizes)
            rest.remove(size)
            left = [(*free[:at], room - size, *free[at + 1 :]) for at, room in enumerate(free) if room >= size]
            found |= {ending for each in left for ending in search(tuple(sorted(each)), tuple(rest))} or {False}
        return found

    return search(tuple(free), tuple(sizes))


_ROLES = st.lists(st.tuples(st.integers(1, 3), st.integers(1, 4)), min_size=1, max_size=3)


@settings(max_examples=120)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), _ROLES)
def test_a_start_holds_in_every_order_and_a_misfit_in_none(tmp_path_factory, free, roles):
    nodes = [machine(f"n{at}", str(cpu)) for at, cpu in enumerate(free)]
    train = volcano_job(**{f"r{at}": role for at, role in enumerate(roles)})
    [(verdict, _)] = answers(planned(tmp_path_factory.getbasetemp(), [*GATES_OFF, *nodes], train))
    possible = endings(free, [cpu for count, cpu in roles for _ in range(count)])
    assert verdict == "open" or possible == {verdict == "start"}
    assert verdict != "open" or len({cpu for _, cpu in roles}) > 1


def test_no_misfit_is_not_yet_a_start(tmp_path):
    """Each role fits by itself, and so does their sum."""
    nodes = [machine("n", "5"), machine("m", "5")]
    [gang] = planned(tmp_path, [*GATES_OFF, *nodes], volcano_job(leader=(1, 2), workers=(2, 4)))["gangs"]
    assert gang["leftOpen"] == ["whether its pods fit together: nodes were found for only 2 of 3"]


def test_a_gang_may_lose_its_node_to_where_an_earlier_one_lands(tmp_path):
    nodes = [machine("small", "4"), machine("large", "6")]
    picky = volcano_job("picky", workers=(1, 4), pod={"nodeSelector": {HOST: "small"}})
    report = planned(tmp_path, [*GATES_OFF, *nodes], volcano_job(workers=(1, 1)), picky)
    assert [verdict for verdict, _ in answers(report)] == ["start", "open"]


def test_a_small_leader_does_not_spoil_workers_that_just_fit(tmp_path):
    nodes = [machine("n", "5"), machine("m", "5")]
    assert answers(planned(tmp_path, [*GATES_OFF, *nodes], volcano_job(leader=(1, 1), workers=(2, 4)))) == [
        ("start", None)
    ]


_SPREAD = {"topologySpreadConstraints": [term("train", ZONE) | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]}
_PORT = {
    "containers": [{"name": "c", "image": "x", "resources": {"requests": {"cpu": "1"}}, "ports": [{"hostPort": 1}]}]
}


@pytest.mark.parametrize(
    ("pod", "verdicts"),
    [
        (affinity("podAntiAffinity", "train"), {3: "start", 4: "never"}),
        (affinity("podAntiAffinity", "train", ZONE), {2: "start", 3: "never"}),
        (_PORT, {3: "start", 4: "never"}),
        (_SPREAD, {5: "start", 6: "never"}),
        # The first pod may choose the small zone.
        (affinity("podAffinity", "train", ZONE), {2: "start", 3: "open", 8: "open", 9: "never"}),
    ],
)
@pytest.mark.parametrize("leaders", [0, 1])
def test_constraints_among_its_pods(tmp_path, pod, verdicts, leaders):
    cluster = [*GATES_OFF, machine("a1", "4"), machine("a2", "4"), machine("b1", "2", "b")]
    for size, verdict in verdicts.items():
        group, train = written_gang(size, leaders, pod)
        assert [each for each, _ in answers(planned(tmp_path, cluster, group, train))] == [verdict], size


def written_gang(size, leaders, pod):
    """Batch Jobs under a PodGroup, since a Volcano Job hangs on a spread."""
    template = volcano_job(workers=(1, 1), pod=pod | {"schedulerName": "volcano"})["spec"]["tasks"][0]["template"]
    template["metadata"]["annotations"] = {"scheduling.k8s.io/group-name": "g"}
    jobs = [
        {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name, "namespace": "ml"},
            "spec": {"parallelism": count, "template": template},
        }
        for name, count in (("leader", leaders), ("workers", size - leaders))
        if count
    ]
    group = {
        "apiVersion": "scheduling.volcano.sh/v1beta1",
        "kind": "PodGroup",
        "spec": {"minMember": size, "queue": "a"},
    }
    return group | {"metadata": {"name": "g", "namespace": "ml"}}, jobs
