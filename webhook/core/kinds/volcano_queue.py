"""Volcano's Queue. It has no pods, but a typo in it silently lifts a limit."""

from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, dig, mapping
from webhook.core.base.subject import Subject
from webhook.core.base.text import closest, quote
from webhook.core.base.unrendered import is_template
from webhook.core.model.context import Context
from webhook.core.model.kind import Kind, hint
from webhook.core.model.workload import Workload
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.volcano.scheduler import VOLCANO

_LISTS: dict[Path, str] = {
    ("spec", "capability"): "caps",
    ("spec", "deserved"): "sets aside",
    ("spec", "guarantee", "resource"): "guarantees",
}
_NATIVE = ("cpu", "memory", "pods", "ephemeral-storage")
_NATIVE_PREFIXES = ("hugepages-", "attachable-volumes-")
_GPU = "nvidia.com/gpu"
_OTHER_WORDS = {"mem": "memory", "ram": "memory", "vcore": "cpu", "core": "cpu", "gpu": _GPU, "nvidia/gpu": _GPU}


def _extract(obj: Json, subject: Subject, context: Context) -> Workload:
    problems = [*_misspelt_field(mapping(obj.get("spec")))]
    for path, verb in _LISTS.items():
        problems += _misspelt_resources(mapping(dig(obj, *path)), path, verb)
    return Workload(subject, []).noticing("unknown-key", VOLCANO.name, problems)


def _misspelt_field(spec: Json) -> Iterator[Problem]:
    for key in () if "capability" in spec else spec:
        if closest(key, ("capability",), 0.75):
            text, path = f"a Queue has no field {quote(key)}, so it caps nothing", ("spec", key)
            yield Problem(path, text, "Write capability", fix("rename", path, "capability"), on_key=True)


def _misspelt_resources(resources: Json, path: Path, verb: str) -> Iterator[Problem]:
    for name in resources:
        meant = _resource_meant(name)
        if meant == name or is_template(name):
            continue
        text = f"no pod requests {quote(name)}, so this {verb} nothing"
        if meant is None:
            yield Problem((*path, name), text, "Write the name that pods request", on_key=True)
        elif meant in resources:
            yield Problem((*path, name), text, f"Remove it; {quote(meant)} is set already", on_key=True)
        else:
            yield Problem((*path, name), text, f"Write {quote(meant)}", fix("rename", (*path, name), meant), True)


def _resource_meant(name: str) -> str | None:
    """The resource that was most likely meant. That is the name itself where a pod could request it."""
    bare = name.removeprefix("requests.").removeprefix("limits.")  # as in a ResourceQuota
    if bare in _NATIVE or bare.startswith(_NATIVE_PREFIXES):
        return bare
    singular = bare.lower().removesuffix("s")
    if singular in _OTHER_WORDS:
        return _OTHER_WORDS[singular]
    if "/" in bare:
        return singular if singular.endswith("/gpu") else bare
    return closest(bare, (*_NATIVE, _GPU), 0.65)


KINDS: tuple[Kind, ...] = (
    Kind(
        VOLCANO_QUEUES.api_version,
        VOLCANO_QUEUES.kind,
        _extract,
        (VOLCANO,),
        opt_in_fields=(hint(VOLCANO, (), "apiVersion", VOLCANO_QUEUES.api_version),),
        shows_pods=False,
    ),
)
