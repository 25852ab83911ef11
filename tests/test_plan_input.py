"""`gangcheck plan` on input that it cannot use, on hostile text, and on many gangs."""

import pytest

from tests.support.fronts import cli, save
from tests.support.objects import job, queues
from tests.support.plans import answers, automatic, cluster_file, machine, planned, setting, volcano_job
from tests.support.played import bystander, config
from tests.test_why_volcano import queue, running, settings
from webhook.diagnosis.capacity.placer import Placer
from webhook.diagnosis.snapshot.index import Index

CLUSTER = [config(), machine()]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ([[setting("Service")]], "hold no workload, and no queue"),
        ([[automatic(size=1)], [automatic(size=2)]], "Job ml/train differs from that in"),
        ([[queues()], [config()]], "has queues too"),
        ([[queues()], [queues(maxapplications=1)]], "holds YuniKorn's queues too"),
        ([[automatic(namespace="a/b")]], "'a/b' is not a namespace's name"),
        (["kind: Job\napiVersion: batch/v1\nspec: [\n"], "it does not parse"),
        ([""], "holds no YAML or JSON document"),
    ],
)
def test_what_cannot_be_planned_is_exit_2_with_its_cause(tmp_path, files, words):
    for number, content in enumerate(files):
        path = tmp_path / f"files/{number}.yaml"
        save(path).write_text(content) if isinstance(content, str) else save(path, *content)
    outcome = cli("plan", tmp_path / "files", "--from", cluster_file(tmp_path, CLUSTER))
    assert (outcome.code, outcome.out) == (2, "")
    assert words in outcome.err


def test_a_gang_that_is_scaled_to_zero_is_no_failure(tmp_path):
    outcome = cli("plan", save(tmp_path / "a.yaml", automatic(size=0)), "--from", cluster_file(tmp_path, CLUSTER))
    assert outcome == (0, "The files start no gang.\n", "")


def test_a_template_in_a_task_group_is_left_open(tmp_path):
    assert answers(planned(tmp_path, CLUSTER, job(nodeSelector={"pool": "{{ pool }}"}))) == [("open", None)]


def test_stdin_is_read_only_once():
    assert cli("plan", "-", "--from", "-").err == "gangcheck: stdin can be read only once\n"


def test_an_object_in_two_files_is_one_gang_and_takes_the_namespace_given(tmp_path):
    paths = [save(tmp_path / name, automatic(size=8, namespace=None)) for name in ("a.yaml", "b.yaml")]
    outcome = cli("plan", *paths, "-n", "data", "--from", cluster_file(tmp_path, CLUSTER))
    assert outcome.out.startswith("Job data/train would start\n  members: 8 of 8 would start now\n")
    assert outcome.out.endswith("\n1 gang: 1 would start.\n")


def test_users_text_stays_text(tmp_path):
    evil = "\x1b[2J\r\u202e\nx"
    gangs = [automatic(evil, nodeSelector={evil: evil}), volcano_job(f"v{evil}", evil, **{evil: (9, 1)})]
    files = [*gangs, setting("ResourceQuota", evil, spec={"hard": {"pods": "1"}}), queue(evil, "1")]
    source = cluster_file(tmp_path, [*CLUSTER, settings(), queue(evil), automatic(f"live{evil}")])
    outcome = cli("plan", save(tmp_path / f"{evil}.yaml", *files), "--from", source)
    assert outcome.out.count("\\x1b[2J") > 5
    assert outcome.out.replace("\n", "").isprintable()
    assert "\nx" not in outcome.out


def test_a_count_past_any_cluster_is_answered_without_making_its_pods(tmp_path):
    huge = job(parallelism=2**31 - 1, minMember=2**31 - 1)
    assert answers(planned(tmp_path, CLUSTER, huge)) == [("never", "member-count")]


def test_a_gang_does_not_have_the_room_of_every_node_counted(tmp_path, monkeypatch):
    counted, rooms = [], Placer._rooms
    monkeypatch.setattr(Placer, "_rooms", lambda *arguments: counted.extend(arguments[1]) or rooms(*arguments))
    cluster = [config(), *(machine(f"node-{number}") for number in range(300))]
    assert answers(planned(tmp_path, cluster, automatic(), automatic("huge", cpu="9")))[0] == ("start", None)
    assert 0 < len(counted) < 30


@pytest.mark.parametrize("scheduler", ["yunikorn", "volcano"])
def test_further_gangs_do_not_go_over_the_clusters_pods_again(tmp_path, monkeypatch, scheduler):
    traced, root_owner = [], Index.root_owner
    monkeypatch.setattr(Index, "root_owner", lambda index, ref: traced.append(ref) or root_owner(index, ref))
    big = machine(cpu="1000", status={"allocatable": {"pods": "1000", "memory": "9Ti"}})
    cluster = [config(), settings(), queue("a"), big, bystander("etl", *"n" * 200), running("other", 200)]

    def lookups(count):
        make = automatic if scheduler == "yunikorn" else lambda name: volcano_job(name, workers=(3, 1))
        traced.clear()
        assert planned(tmp_path, cluster, [make(f"g{number}") for number in range(count)])["code"] == 0
        return len(traced)

    assert lookups(21) - lookups(1) < 20 * 50
