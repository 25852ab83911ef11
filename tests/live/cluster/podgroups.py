"""The schedulers whose gangs are PodGroups. kube-scheduler runs beside each, as it does in a real cluster."""

from tests.live.cluster.plane import kube_scheduler, resource
from tests.live.cluster.pulse import NAMESPACE
from tests.live.cluster.releases import Release, is_listening
from tests.live.programs import released
from tests.support.controlplane import scheduler_configuration
from tests.support.tools import free_port


def _start_default_scheduler(plane):
    plane.launch(kube_scheduler(), f"--kubeconfig={plane.kubeconfig}", "--leader-elect=false", "--secure-port=0")


class Volcano:
    name = scheduler_name = "volcano"
    patience = 20

    def __init__(self, plane):
        self.plane = plane
        self._queues = {}

    def install(self):
        plane, port, pki = self.plane, free_port(), self.plane.folder / "pki"
        release = Release(plane, "volcano.yaml").install(port)
        self._kubeconfig = f"--kubeconfig={plane.account('volcano-system', 'volcano')}"
        [self._settings] = [each for each in release.of_kind("ConfigMap") if "volcano-scheduler.conf" in each["data"]]
        plane.apply(self._settings)
        (plane.folder / "volcano").mkdir()
        (plane.folder / "volcano/scheduler.conf").write_text(self._settings["data"]["volcano-scheduler.conf"])
        plane.launch(
            released("vc-webhook-manager"),
            self._kubeconfig,
            *(each for each in release.arguments("admission") if each.startswith("--enabled-admission")),
            f"--tls-cert-file={pki}/tls.crt",
            f"--tls-private-key-file={pki}/tls.key",
            f"--ca-cert-file={pki}/ca.crt",
            f"--webhook-url=https://127.0.0.1:{port}",
            "--listen-address=127.0.0.1",
            f"--port={port}",
        )
        plane.wait_for(lambda: is_listening(port))
        self.start()
        plane.launch(released("vc-controller-manager"), self._kubeconfig, "--leader-elect=false", "--kube-api-qps=200")
        _start_default_scheduler(plane)

    def start(self):
        settings = f"--scheduler-conf={self.plane.folder}/volcano/scheduler.conf"
        sockets = self.plane.folder / "volcano-sockets"
        self.plane.launch(
            released("vc-scheduler"), self._kubeconfig, settings, "--leader-elect=false", DEBUG_SOCKET_DIR=sockets
        )
        self.plane.wait_for(lambda: self.plane.send("GET", self.plane.path(_queue("default"))).ok)

    def stop(self):
        self.plane.kill("vc-scheduler")

    def queue_name(self, team, queue):
        return f"{team}-{queue}"

    def set_queue(self, team, queue, limit=None, **fields):
        obj = _queue(self.queue_name(team, queue), spec={"weight": 1, **fields})
        if limit:
            obj["spec"]["capability"] = {name: str(amount) for name, amount in limit.items()}
        self._queues.setdefault(team, {})[queue] = obj
        self.plane.apply(obj)
        # Volcano's webhook admits a PodGroup only once it has seen its queue open.
        # gangcheck may be down, and is switched off in the pulse's namespace.
        group = resource(obj["apiVersion"], "PodGroup", "probe", NAMESPACE, spec={"queue": obj["metadata"]["name"]})
        self.plane.wait_for(lambda: self.plane.create(group, dry=True).ok)

    def forget(self, team):
        for obj in self._queues.pop(team, {}).values():
            self.plane.send("DELETE", self.plane.path(obj))

    def configuration(self, team):
        queues = [_queue("root"), _queue("default"), *self._queues.get(team, {}).values()]
        return [self._settings, *map(self.plane.get, queues)]


def _queue(name, **fields):
    return resource("scheduling.volcano.sh/v1beta1", "Queue", name, **fields)


class Coscheduling:
    """It has no queues."""

    name = "coscheduling"
    scheduler_name = "scheduler-plugins-scheduler"
    # kube-scheduler looks for pods that it has set aside for too long every 30 s.
    patience = 50

    def __init__(self, plane):
        self.plane = plane

    def install(self):
        plane = self.plane
        Release(plane, "coscheduling.yaml").install()
        self._kubeconfig = plane.account("scheduler-plugins", "scheduler-plugins")
        controller = released("scheduler-plugins-controller")
        plane.launch(controller, "--metricsAddr=0", "--probeAddr=0", "--qps=100", KUBECONFIG=self._kubeconfig)
        self.start()
        _start_default_scheduler(plane)

    def start(self):
        plugin = {"enabled": [{"name": "Coscheduling"}]}
        plugins = {"multiPoint": plugin, "queueSort": plugin | {"disabled": [{"name": "*"}]}}
        profile = {"schedulerName": self.scheduler_name, "plugins": plugins}
        configuration = scheduler_configuration(profile, self._kubeconfig, qps=200, burst=400)
        self.plane.launch(
            released("kube-scheduler-plugins"),
            f"--config={self.plane.write('coscheduling-config.yaml', configuration)}",
            "--secure-port=0",
            # By default a gang may wait five minutes to be tried again.
            "--pod-max-in-unschedulable-pods-duration=5s",
        )

    def stop(self):
        self.plane.kill("kube-scheduler-plugins")

    def queue_name(self, team, queue):
        return None

    def set_queue(self, team, queue):
        pass

    def forget(self, team):
        pass

    def configuration(self, team):
        return []
