"""A gang that release 0.2.0 started lives on under this one."""

import os
import sys

from tests.live.outcomes import UnconfirmedError
from tests.live.scenarios.lives import BACKOFF
from tests.live.scenarios.registry import scenario
from tests.support.installation import of_kind
from tests.support.server import Server
from tests.support.tools import ROOT, run

_RELEASE = "b8d236e"
_KINDS = ("Job", "StatefulSet", "JobSet", "MPIJob", "LeaderWorkerSet")


def _start_released_replica(cluster):
    """Its source comes from the repository's history, and its arguments are those of today."""
    folder, installation = cluster.plane.folder / "released", cluster.installation
    folder.mkdir()
    if run("git", "-C", ROOT, "archive", "-o", folder / "source.tar", _RELEASE, "webhook", check=False).returncode:
        raise UnconfirmedError(f"this checkout lacks the commit {_RELEASE}")
    run("tar", "-C", folder, "-xf", folder / "source.tar")
    command = [sys.executable, "-m", "webhook"]
    assert "0.2.0" in run(*command, "--version", cwd=folder).stdout
    arguments = of_kind(installation.objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]["args"]
    environment = os.environ | {"KUBECONFIG": str(cluster.plane.kubeconfig_of("gangcheck", "gangcheck"))}
    cluster.stop_gangcheck()
    replica = installation.enter_context(Server(*arguments, command=command, env=environment, cwd=folder))
    installation.balancer.replicas.append(replica)
    installation.await_ready(replica)
    return replica


@scenario("yunikorn", batch="upgrade")
def running_gangs_keep_their_ids_across_the_upgrade(team):
    """Each loses a pod while both releases answer, and another afterwards."""
    team.nodes(3 * len(_KINDS))
    released = _start_released_replica(team.cluster)
    try:
        keeps_its_group = {"leaderWorkerTemplate": {"restartPolicy": "None"}}
        gangs = [
            team.start(kind, name=kind.lower(), spec=keeps_its_group if kind == "LeaderWorkerSet" else {})
            for kind in _KINDS
        ]
        for gang in gangs:
            team.must_run_as_gang(gang)
        ids = [team.pods(gang)[0].application for gang in gangs]
        team.cluster.start_gangcheck()
        _must_replace_a_worker(team, gangs, ids)
    finally:
        team.cluster.installation.retire(released)
        if not team.cluster.installation.balancer.replicas:
            team.cluster.start_gangcheck()
    _must_replace_a_worker(team, gangs, ids)


def _must_replace_a_worker(team, gangs, ids):
    team.delete_pods(*(max(team.pods(gang), key=lambda pod: pod.name) for gang in gangs))
    for gang, app_id in zip(gangs, ids, strict=True):
        team.must_run(gang, patience=BACKOFF)
        assert {pod.application for pod in team.pods(gang)} == {app_id}, f"a pod of the {gang.kind} has another id"
