"""JobSet, LeaderWorkerSet and mpi-operator, set up for the cluster's scheduler."""

from tests.live.cluster.releases import Release, is_listening
from tests.live.programs import released
from tests.support.tools import free_port


def start_operators(plane, scheduler):
    gangs = {"gangSchedulingManagement": {"schedulerProvider": "volcano"}} if scheduler.name == "volcano" else {}
    ports = [_start_manager(plane, "jobset"), _start_manager(plane, "lws", **gangs)]
    Release(plane, "mpi-operator.yaml").install()
    plane.launch(
        released("mpi-operator"),
        f"--gang-scheduling={'' if scheduler.name == 'yunikorn' else scheduler.scheduler_name}",
        "--kube-api-qps=200",
        "--kube-api-burst=400",
        # It always elects a leader, and exits when a busy machine makes it lose the lease.
        restarts=True,
        KUBECONFIG=plane.account("mpi-operator", "mpi-operator"),
    )
    plane.wait_for(lambda: all(map(is_listening, ports)))


def _start_manager(plane, name, **settings):
    port = free_port()
    Release(plane, f"{name}.yaml").install(port)
    configuration = {
        "apiVersion": f"config.{name}.x-k8s.io/v1alpha1",
        "kind": "Configuration",
        "webhook": {"host": "127.0.0.1", "port": port, "certDir": str(plane.folder / "pki")},
        "metrics": {"bindAddress": "0"},
        "health": {"healthProbeBindAddress": "0"},
        "leaderElection": {"leaderElect": False},
        "internalCertManagement": {"enable": False},
    }
    path = plane.write(f"{name}-config.yaml", configuration | settings)
    plane.launch(released(name), f"--config={path}", KUBECONFIG=plane.account(f"{name}-system", name))
    return port
