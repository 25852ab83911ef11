"""`gangcheck plan` on the full cluster of bench/why.py, and on a tenth of it."""

import json

from bench.apiserver import serving
from bench.lint import growth_row
from bench.measure import Row, installed, run_process
from bench.why import ApiServer, cluster_items, selecting
from tests.support.fronts import save
from tests.support.objects import job, queues, sized
from tests.support.tools import ROOT, run

_PODS = 50_000
_GANGS = 200


def _gangs(folder, count):
    """No cpu is free, so every other gang asks only for memory, and starts. No two are alike."""
    gangs = []
    for number in range(count):
        size = {"memory": f"{100 + number}Mi"} | ({"cpu": "1"} if number % 2 else {})
        group = {"name": "workers", "minMember": 20, "minResource": size}
        gangs.append(sized(job([group], f"new-{number}", "team-0", 20, app=f"new-{number}"), **size))
    return save(folder / f"{count}-gangs.yaml", *gangs)


def _plan(path, kubeconfig):
    return [installed(), "plan", path, "-o", "json", "--kubeconfig", kubeconfig]


def at_scale(folder):
    example = [installed(), "plan", ROOT / "examples/job-auto.yaml", "--from", ROOT / "examples/busy-cluster.yaml"]
    yield Row("plan for one gang, from a small file", "", run_process(example)[0], "s")
    smaller = save(folder / "queues.yaml", queues(resources={"max": {"vcore": 19}}))
    with (
        serving(folder / "small", ApiServer, select=selecting(cluster_items(_PODS // 10))) as few,
        serving(folder / "large", ApiServer, select=selecting(cluster_items(_PODS))) as many,
    ):
        answers = json.loads(run(*_plan(_gangs(folder, 2), few), check=False).stdout)["gangs"]
        assert [each["verdict"] for each in answers] == ["start", "wait"], answers
        assert json.loads(run(*_plan(smaller, few), check=False).stdout)["change"]["worse"]
        for work, small, large in (
            ("one gang", _gangs(folder, 1), _gangs(folder, 1)),
            (f"{_GANGS // 10} to {_GANGS} gangs", _gangs(folder, _GANGS // 10), _gangs(folder, _GANGS)),
            ("a queue change that breaks every workload", smaller, smaller),
        ):
            measured = run_process(_plan(small, few)), run_process(_plan(large, many))
            yield growth_row(f"plan for {work}, {_PODS // 10:,} to {_PODS:,} pods", *measured)
