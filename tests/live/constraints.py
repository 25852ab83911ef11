"""Finds the constraints that bound pods break. It shares no code with gangcheck or a scheduler."""

from collections import Counter

from tests.live.fields import REQUIRED


def broken_constraints(pods, objects):
    """`pods` are the bound pods of one namespace, and `objects` hold their nodes, claims and volumes."""
    placement = _Placement(pods, objects)
    checks = (placement.node, placement.volumes, placement.ports, placement.affinity, placement.spread)
    return [f"{pod['metadata']['name']} {problem}" for pod in pods for check in checks for problem in check(pod)]


def _labels(obj):
    return obj["metadata"].get("labels", {})


def _selects(selector, labels):
    def holds(key, operator, values=()):
        found = key in labels if operator in ("Exists", "DoesNotExist") else labels.get(key) in values
        return found == (operator in ("Exists", "In"))

    expressions = selector.get("matchExpressions", ())
    return selector.get("matchLabels", {}).items() <= labels.items() and all(holds(**each) for each in expressions)


def _admits(node_selector, node):
    def holds(term):
        named = {"matchExpressions": term.get("matchFields", ())}
        return _selects(term, _labels(node)) and _selects(named, {"metadata.name": node["metadata"]["name"]})

    return not node_selector or any(map(holds, node_selector["nodeSelectorTerms"]))


def _required(pod, kind):
    return pod["spec"].get("affinity", {}).get(kind, {}).get(REQUIRED, [])


def _may_use(pod, node):
    selected = pod["spec"].get("nodeSelector", {}).items() <= _labels(node).items()
    return selected and _admits(_required(pod, "nodeAffinity"), node)


def _host_ports(pod):
    ports = (port for each in pod["spec"].get("containers", ()) for port in each.get("ports", ()))
    return {port["hostPort"] for port in ports if "hostPort" in port}


class _Placement:
    def __init__(self, pods, objects):
        self._pods = pods
        self._nodes = [each for each in objects if each["kind"] == "Node"]
        self._named = {(each["kind"], each["metadata"]["name"]): each for each in objects}

    def _node(self, pod):
        return self._named["Node", pod["spec"]["nodeName"]]

    def _domain(self, pod, term):
        return _labels(self._node(pod)).get(term["topologyKey"])

    def _matching(self, term):
        return [each for each in self._pods if _selects(term["labelSelector"], _labels(each))]

    def node(self, pod):
        node = self._node(pod)
        if not _may_use(pod, node):
            yield "is on a node that it does not select"
        tolerated = {each.get("key") for each in pod["spec"].get("tolerations", ())}
        if any(taint["key"] not in tolerated for taint in node["spec"].get("taints", ())):
            yield "is on a node whose taint it does not tolerate"

    def volumes(self, pod):
        for source in filter(None, (each.get("persistentVolumeClaim") for each in pod["spec"].get("volumes", ()))):
            claim = self._named.get(("PersistentVolumeClaim", source["claimName"]))
            volume = claim and self._named.get(("PersistentVolume", claim["spec"].get("volumeName")))
            if not volume or not _admits(volume["spec"].get("nodeAffinity", {}).get("required"), self._node(pod)):
                yield "cannot reach its volume"

    def ports(self, pod):
        for other in self._pods:
            if other is not pod and self._node(other) is self._node(pod) and _host_ports(pod) & _host_ports(other):
                yield f"shares a host port with {other['metadata']['name']}"

    def affinity(self, pod):
        for term in _required(pod, "podAntiAffinity"):
            others = [each for each in self._matching(term) if each is not pod]
            if self._domain(pod, term) in {self._domain(each, term) for each in others}:
                yield "breaks its anti-affinity"
        for term in _required(pod, "podAffinity"):
            matching = self._matching(term)
            # Pods that only attract each other must all follow whichever came first.
            anchors = [each for each in matching if term not in _required(each, "podAffinity")] or matching[:1]
            if self._domain(pod, term) not in {self._domain(each, term) for each in anchors}:
                yield "breaks its pod affinity"

    def spread(self, pod):
        for term in pod["spec"].get("topologySpreadConstraints", ()):
            counts = Counter(self._domain(each, term) for each in self._matching(term))
            domains = {_labels(node).get(term["topologyKey"]) for node in self._nodes if _may_use(pod, node)}
            skew = counts[self._domain(pod, term)] - min(counts[each] for each in domains)
            if term["whenUnsatisfiable"] == "DoNotSchedule" and skew > term["maxSkew"]:
                yield "breaks its spread"
