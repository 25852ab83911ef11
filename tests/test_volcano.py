"""What was seen on Volcano, and the Queues, updates and sizes around it."""

import json

import pytest
import yaml

from tests.support import automatic as auto
from tests.support.fronts import admit, cli, findings_in, lint, rules_of, save
from tests.support.objects import merged, sized, volcano_deployment
from tests.support.tools import ROOT
from webhook.admission.reviewer import Reviewer
from webhook.core.kinds.registry import kind_of
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.lint.checker import Checker
from webhook.yamltext.source import read

SEEN = {
    line["name"]: line for line in map(json.loads, (ROOT / "tests/observed/volcano.jsonl").read_text().splitlines())
}
# These ran under other plugins, which no manifest shows, and have no labels.
UNDER_OTHER_PLUGINS = {
    "capacity-pg-leaf-queue": [],
    "capacity-pg-leaf-over-parent": ["queue-rejects-gang"],
    "capacity-vcjob-minimum-over-quota": ["exceeds-quota"],
    "capacity-pg-parent-queue": ["queue-rejects-gang"],
    "capacity-bystander-of-parent-queue": ["queue-rejects-gang"],
    "capacity-bystander-then-deleted": ["queue-rejects-gang"],
}
NEEDS_SEVERAL_OBJECTS = {
    "pg-fewer-pods",
    "pg-roles-not-carried",
    "pg-no-minresources-over-queue",
    "pg-subgroups-selector-typo",
    "pg-subgroups-size-too-large",
    "jobset-dependson-ready",
}
each_line = pytest.mark.parametrize("line", SEEN.values(), ids=list(SEEN))


def labels_of(line):
    if line["name"] in UNDER_OTHER_PLUGINS:
        return {"expect": UNDER_OTHER_PLUGINS[line["name"]], "allow": [], "errors": False}
    return line


def assert_as_labelled(rules, labels, is_whole=True):
    expected = [set(each.split("|")) for each in labels["expect"]]
    assert not is_whole or all(either & rules for either in expected), rules
    assert rules <= set(labels["allow"]).union(*expected)


def reviewer_of(line, folder):
    checker = Checker(DEFAULT_POLICY, Context())
    checker.add(read(str(save(folder / "all.yaml", *line["objects"]))))
    context = checker.described_context()
    names = {obj["metadata"].get("namespace"): {} for obj in line["objects"]}
    return Reviewer(context=context._replace(namespaces=names))


@each_line
def test_lint_says_what_happened(line, folder):
    report, labels = lint(save(folder / "all.yaml", *line["objects"])), labels_of(line)
    assert_as_labelled(set(rules_of(report)), labels)
    assert report["code"] in ({int(labels["errors"])} if "errors" in labels else {0, 1})


@each_line
def test_admission_says_as_much_as_one_object_shows(line, folder):
    reviewer, labels = reviewer_of(line, folder), labels_of(line)
    responses = [admit(obj, reviewer=reviewer) for obj in line["objects"] if kind_of(obj)]
    rules = {rule for response in responses for rule, _ in findings_in(response)}
    assert_as_labelled(rules, labels, line["name"] not in NEEDS_SEVERAL_OBJECTS)
    if "errors" in labels:
        assert all(response["allowed"] for response in responses) != labels["errors"]


def updates():
    for name, line in SEEN.items():
        for step in line.get("steps", ()):
            if "patch" in step:
                old = line["objects"][step["object"]]
                yield pytest.param(old, merged(old, step["patch"]), id=name)
            elif "image" in step:
                old = line["objects"][-1]
                yield pytest.param(
                    old, json.loads(json.dumps(old).replace("example.com/app:1", step["image"])), id=name
                )


@pytest.mark.parametrize(("old", "new"), list(updates()))
def test_no_later_step_is_denied(old, new):
    assert new != old
    assert admit(new, old=old)["allowed"]


def ordered_job(workers, minimum):
    tasks = [
        {"name": "worker", "replicas": workers},
        {"name": "leader", "replicas": 2, "dependsOn": {"name": ["worker"]}},
    ]
    return {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "spec": {"minAvailable": minimum, "tasks": tasks}}


def ordered_set(replicas):
    return merged(SEEN["sts-ordered"]["objects"][0], {"spec": {"replicas": replicas}})


@pytest.mark.parametrize(
    ("old", "new", "is_allowed"),
    [
        (ordered_job(4, 4), ordered_job(3, 4), True),
        (ordered_job(4, 4), ordered_job(4, 5), False),
        (ordered_job(4, 3), ordered_job(3, 4), False),
        (ordered_set(5), ordered_set(4), True),
        (ordered_set(3), ordered_set(2), True),
        (ordered_set(3), ordered_set(0), True),
        (SEEN["sts-ordered-min-1"]["objects"][0], ordered_set(3), False),
    ],
)
def test_the_order_of_starting_never_stops_a_scale_down(old, new, is_allowed):
    assert admit(new, old=old)["allowed"] == is_allowed


def test_a_min_count_stops_neither_a_scale_down_nor_a_controllers_job():
    gang = {"scheduling": {"schedulingPolicy": {"gang": {"minCount": 4}}}}
    whole, short = [{"apiVersion": "batch/v1", "kind": "Job", "spec": gang | {"parallelism": n}} for n in (4, 2)]
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "controller": True}
    assert findings_in(admit(short)) == [("unreachable-minimum", "error")]
    for response in admit(short, old=whole), admit(short | {"metadata": {"ownerReferences": [owner]}}):
        assert findings_in(response) == [("unreachable-minimum", "warning")]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("sts-parallel", None),
        ("job-min", None),
        ("deploy-update-recreate", None),
        ("sts-ordered", "Set podManagementPolicy: Parallel"),
        ("deploy-update-default", "Set maxSurge: 100%"),
        ("jobset-control", "its gang is a PodGroup"),
    ],
)
def test_suggest_writes_only_a_minimum_that_works(name, advice, folder):
    obj = merged(SEEN[name]["objects"][-1], {"metadata": {"annotations": None}})
    if obj["kind"] == "JobSet":
        job = merged(obj["spec"]["replicatedJobs"][0], {"template": {"spec": {"template": {"metadata": None}}}})
        obj = merged(obj, {"spec": {"replicatedJobs": [job]}})
    path = save(folder / "a.yaml", obj)
    assert (advice or "add under metadata") in cli("suggest", path).out
    cli("suggest", "--write", path)
    assert ("group-min-member" in path.read_text()) == (advice is None)
    assert lint(path)["findings"] == []


def test_a_plain_job_is_only_warned_of_its_queue(folder):
    line = SEEN["job-over-queue"]
    response = admit(line["objects"][1], reviewer=reviewer_of(line, folder))
    assert findings_in(response) == [("queue-rejects-gang", "warning")]


STYLES = {
    "block": lambda obj: yaml.dump(obj),
    "crlf": lambda obj: yaml.dump(obj).replace("\n", "\r\n"),
    "flow": lambda obj: yaml.dump(obj, default_flow_style=True),
    "json": lambda obj: json.dumps(obj, indent=2),
    "in a list": lambda obj: yaml.dump([obj]),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("broken", "working"),
    [
        ("vcjob-dependson-default", {"minAvailable": 2, "minSuccess": 3}),
        ("sts-ordered", {"podManagementPolicy": "Parallel"}),
        ("deploy-update-default", {"strategy": {"rollingUpdate": {"maxSurge": "100%"}}}),
        ("vcjob-min-below-task-sum-room-3", {"minAvailable": 4}),
    ],
)
def test_a_fix_writes_what_was_seen_to_work(broken, working, style, folder):
    obj, path = SEEN[broken]["objects"][-1], folder / "a.yaml"
    path.write_bytes(STYLES[style](obj).encode())
    assert lint(path, "--fix", "--unsafe-fixes")["findings"] == []
    assert yaml.safe_load(path.read_text()) == yaml.safe_load(STYLES[style](merged(obj, {"spec": working})))
    assert path.read_bytes().count(b"\r") in (0, path.read_bytes().count(b"\n"))


@pytest.mark.parametrize("is_cycle", [False, True])
def test_a_chain_of_ten_thousand_tasks(is_cycle):
    tasks = [{"name": f"t{n}", "replicas": 10, "dependsOn": {"name": [f"t{(n - 1) % 10_000}"]}} for n in range(10_000)]
    if not is_cycle:
        del tasks[0]["dependsOn"]
    response = admit(merged(ordered_job(1, None), {"spec": {"tasks": tasks}}))
    assert findings_in(response) == [("unreachable-minimum", "error")]
    assert ("forms a cycle" if is_cycle else "only 10 pods exist") in response["status"]["message"]


def test_two_billion_members_are_counted_and_not_listed(folder):
    queue, group, job = SEEN["pg-no-minresources-over-queue"]["objects"]
    many = 2 * 10**9
    job = merged(job, {"spec": {"parallelism": many, "completions": many}})
    outcome = cli("lint", save(folder / "a.yaml", queue, merged(group, {"spec": {"minMember": many}}), job))
    assert f"cpu {many} > 2" in outcome.out


def queue_of(name, cpu):
    return merged(
        SEEN["vcjob-over-queue"]["objects"][0], {"metadata": {"name": name}, "spec": {"capability": {"cpu": cpu}}}
    )


@pytest.mark.parametrize(
    ("name", "files", "verdict"),
    [
        ("default", {"apps/a/queue.yaml": 2}, ("warning", "apps/a/queue.yaml")),
        ("default", {"queue.yaml": 2}, ("warning", "queue.yaml")),
        ("default", {"examples/queue.yaml": 2}, None),
        ("team", {"cluster/queues.yaml": 2}, ("error", "cluster/queues.yaml")),
        ("team", {"apps/b/queue.yaml": 2}, ("warning", "apps/b/queue.yaml")),
        ("team", {"apps/a/queue.yaml": 2, "apps/b/queue.yaml": 9}, ("error", "apps/a/queue.yaml")),
        ("team", {"apps/a/queue.yaml": 9, "cluster/queues.yaml": 2}, None),
        ("team", {"dev/queue.yaml": 2, "prod/queue.yaml": 9}, None),
    ],
)
@pytest.mark.parametrize("others", [0, 250], ids=["alone", "in batches"])
def test_a_queue_applies_where_it_is_deployed_with_the_gang(name, files, verdict, others, folder):
    save(folder / "apps/a/job.yaml", merged(SEEN["vcjob-over-queue"]["objects"][1], {"spec": {"queue": name}}))
    for index in range(others + 1):
        save(folder / f"apps/b/{index}.yaml", sized(SEEN["job-min"]["objects"][0], cpu="1m"))
    for path, cpu in files.items():
        save(folder / path, queue_of(name, cpu))
    findings = lint(".")["findings"]
    assert [each["severity"] for each in findings] == ([verdict[0]] if verdict else [])
    assert all(f"queue {name} in {verdict[1]} (" in each["message"] for each in findings)


def _job_set(*minimums):
    pods = merged(auto.template(schedulerName="volcano"), {"metadata": None})
    jobs = [
        merged(
            auto.replicated(f"r{index}", pods, replicas=3, parallelism=2),
            {"template": {"metadata": {"annotations": {volcano_keys.GROUP_MIN_MEMBER: minimum}}}},
        )
        for index, minimum in enumerate(minimums)
    ]
    return auto.job_set(*jobs)


def test_each_job_of_a_job_set_has_its_own_minimum(folder):
    report = lint(save(folder / "a.yaml", _job_set("2", "2")))
    assert (report["findings"], [gang["ask"]["pods"] for gang in report["gangs"]]) == ([], [2, 2])
    assert "nothing to suggest" in cli("suggest", "a.yaml").err
    [finding] = lint(save(folder / "a.yaml", _job_set("2", "4")))["findings"]
    assert "'train-r1'" in finding["message"]
    assert "group-min-member: '4'" in (folder / "a.yaml").read_text().splitlines()[finding["line"] - 1]
    assert findings_in(admit(_job_set("2", "4"))) == [(finding["rule"], "error")]


def test_a_missing_queue_is_found_on_the_line_that_names_it(folder):
    queue = {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": {"name": "q"}}
    closed = queue | {"status": {"state": "Closed"}}
    [finding] = lint(save(folder / "a.yaml", volcano_deployment("1", 1, "q"), closed))["findings"]
    assert "queue-name: q" in (folder / "a.yaml").read_text().splitlines()[finding["line"] - 1]
