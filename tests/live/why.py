"""Property 3: asks `gangcheck why`, and judges its answer."""

import json
import time

from tests.live.cluster.kubelet import now
from tests.live.monitor import disagreement
from tests.live.outcomes import FAILED, HELD, UnconfirmedError, Verdict
from tests.support.objects import merged
from tests.support.tools import GANGCHECK, run

_MONITOR_SECONDS = 40
_NAMESPACED = {
    "v1": ("Pod", "Event", "ResourceQuota", "LimitRange", "PersistentVolumeClaim"),
    "apps/v1": ("Deployment", "ReplicaSet", "StatefulSet"),
    "batch/v1": ("Job", "CronJob"),
    "jobset.x-k8s.io/v1alpha2": ("JobSet",),
    "leaderworkerset.x-k8s.io/v1": ("LeaderWorkerSet",),
    "kubeflow.org/v2beta1": ("MPIJob",),
    "batch.volcano.sh/v1alpha1": ("Job",),
    "scheduling.volcano.sh/v1beta1": ("PodGroup",),
    "scheduling.x-k8s.io/v1alpha1": ("PodGroup",),
}


def check_why(team, workload, *causes, must_name=False):
    """With no causes, the gang runs whole. The verdict counts only if no pod changed while gangcheck looked."""
    for _ in range(4):
        changed_at = team.cluster.pods.changed_at[team.name]
        evidence = {"workload": workload.target, "namespace": team.name, "causes": causes, "must_name": must_name}
        evidence["items"] = _dump(team)
        answer = _ask(workload.target, team.name, "--kubeconfig", team.plane.kubeconfig)
        verdict = _judge(evidence, *answer)
        if changed_at == team.cluster.pods.changed_at[team.name]:
            if verdict.outcome == HELD and (differing := _monitor_against_why(team, answer[1])):
                verdict = Verdict("3", FAILED, "", differing)
            verdict.detail += f" ({team.summary(workload)})"
            return verdict
        team.settle(2)
    raise UnconfirmedError("its pods kept changing")


def _monitor_against_why(team, gangs):
    """`gangs` are those of one workload, which most often are all there are. The monitor gets time to catch up."""
    if not disagreement(team, gangs):
        return ""
    deadline = time.monotonic() + _MONITOR_SECONDS
    while True:
        _, gangs = _ask(None, team.name, "--kubeconfig", team.plane.kubeconfig)
        for _ in range(8):
            if not (differing := disagreement(team, gangs)):
                return ""
            time.sleep(0.5)
        if time.monotonic() > deadline:
            return differing


def follow_advice(team, workload):
    """Deletes the holder that `why` names, for as long as it names one. Returns a failure unless it then runs."""
    deleted = []
    while not team.runs_whole(workload):
        _, gangs = _ask(workload.target, team.name, "--kubeconfig", team.plane.kubeconfig)
        blamed = [each for gang in gangs for each in gang["holders"][:1] if each["name"] in gang["message"]]
        named = [(each["kind"], each["namespace"], each["name"]) for each in blamed]
        own = [obj for obj in team.created if (obj["kind"], team.name, obj["metadata"]["name"]) in named]
        if not own or own[0] in deleted:
            break
        team.remove(own[0])
        deleted.append(own[0])
        team.settle(2)
    if deleted and not team.until(lambda: team.runs_whole(workload), team.scheduler.patience + 15):
        names = ", ".join(each["metadata"]["name"] for each in deleted)
        detail = f"it does not run though {names} went, as why advised ({team.summary(workload)})"
        return Verdict("3", FAILED, "", detail)
    return None


def _ask(target, namespace, *source):
    done = run(GANGCHECK, "why", *filter(None, [target]), "-n", namespace, "-o", "json", *source, check=False)
    return done, json.loads(done.stdout)["gangs"] if done.stdout else []


def judge_why(evidence, *source):
    return _judge(evidence, *_ask(evidence["workload"], evidence["namespace"], *source))


def _judge(evidence, done, gangs):
    causes = evidence["causes"]
    stuck = [gang for gang in gangs if gang["state"] != "running"]
    named = {gang["cause"] for gang in stuck} - {"unknown"}
    is_right = bool(gangs) and bool(stuck) == bool(causes) == bool(done.returncode) and named <= set(causes)
    if causes and evidence["must_name"]:
        is_right = is_right and bool(named)
    said = "; ".join(f"{gang['state']}, {gang['cause']}: {gang['message']}" for gang in stuck or gangs)
    said = said or f"no gang, exit {done.returncode} {done.stderr.strip()}"
    how = ("named" if named else "unknown") if causes else "running"
    detail = f"it is {' or '.join(causes) or 'running'}, and why says: {said}"
    return Verdict("3", HELD if is_right else FAILED, how if is_right else "", detail, evidence)


def _dump(team):
    """What `why --from` needs of this team alone."""
    plane = team.plane
    own = [each for each in team.created if "namespace" not in each["metadata"]]
    items = [
        plane.get({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": team.name}}),
        *map(plane.get, own),
    ]
    # A dump's present is the newest time in it, which in a real cluster is some kubelet's heartbeat.
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now()}
    items += [merged(team.cluster.pulse.node, {"status": {"conditions": [ready]}})]
    items += team.scheduler.configuration(team.name)
    for version, kinds in _NAMESPACED.items():
        items += [each for kind in kinds for each in plane.list(version, kind, team.name)]
    trimmed = {"metadata": {"managedFields": None}}
    items = [merged(each, trimmed) if each["kind"] in ("Pod", "Event", "Node") else each for each in items]
    return [each for each in items if each["kind"] != "Status"]
