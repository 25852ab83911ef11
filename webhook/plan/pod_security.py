"""The Pod Security Standards that a namespace enforces, as far as workloads commonly break them."""

from collections.abc import Iterator, Mapping

from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence, string
from webhook.core.base.text import plain
from webhook.core.k8s.placement import host_ports

_ENFORCE = "pod-security.kubernetes.io/enforce"
_BASELINE_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
    *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
_RESTRICTED_VOLUMES = {
    *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim"),
    *("projected", "secret"),
}


def level_of(namespace_labels: Mapping[str, str]) -> str:
    """Empty where every pod is allowed."""
    level = namespace_labels.get(_ENFORCE, "")
    return level if level in ("baseline", "restricted") else ""


def forbidden(spec: Json, level: str) -> list[str]:
    """What this level forbids of the pod."""
    containers = [each for field in ("containers", "initContainers") for _, each in mappings(spec.get(field))]
    contexts = [mapping(each.get("securityContext")) for each in containers]
    found = list(_over_baseline(spec, contexts))
    if level == "restricted":
        found += _over_restricted(spec, contexts)
    return list(dict.fromkeys(found))


def _added(context: Json) -> set[str]:
    return set(map(string, sequence(dig(context, "capabilities", "add"))))


def _over_baseline(spec: Json, contexts: list[Json]) -> Iterator[str]:
    yield from (field for field in ("hostNetwork", "hostPID", "hostIPC") if spec.get(field) is True)
    if any("hostPath" in volume for _, volume in mappings(spec.get("volumes"))):
        yield "a hostPath volume"
    if host_ports(spec):
        yield "a host port"
    for context in (mapping(spec.get("securityContext")), *contexts):
        if context.get("privileged") is True:
            yield "a privileged container"
        yield from (f"the capability {plain(name)}" for name in sorted(_added(context) - _BASELINE_CAPABILITIES))
        for profile in ("seccompProfile", "appArmorProfile"):
            if dig(context, profile, "type") == "Unconfined":
                yield f"an Unconfined {profile}"


def _over_restricted(spec: Json, contexts: list[Json]) -> Iterator[str]:
    for _, volume in mappings(spec.get("volumes")):
        yield from (f"a {plain(source)} volume" for source in sorted(volume.keys() - _RESTRICTED_VOLUMES - {"name"}))
    for own in contexts:
        context = mapping(spec.get("securityContext")) | own
        if own.get("allowPrivilegeEscalation") is not False:
            yield "a container without allowPrivilegeEscalation: false"
        if "ALL" not in sequence(dig(own, "capabilities", "drop")):
            yield "a container that does not drop ALL capabilities"
        yield from (f"the capability {plain(name)}" for name in sorted(_added(own) - {"NET_BIND_SERVICE"}))
        if context.get("runAsNonRoot") is not True or context.get("runAsUser") == 0:
            yield "a container that may run as root"
        if not dig(context, "seccompProfile", "type"):
            yield "a container without a seccompProfile"
