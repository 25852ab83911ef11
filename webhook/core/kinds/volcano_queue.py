"""Volcano's Queue. It has no pods, but a typo in it silently lifts a limit."""

from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, dig, mapping
from webhook.core.base.subject import Subject
from webhook.core.base.text import closest, quote
from webhook.core.kinds.limit_typos import misspelt_resources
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


def _extract(obj: Json, subject: Subject, context: Context) -> Workload:
    problems = [*_misspelt_field(mapping(obj.get("spec")))]
    for path, verb in _LISTS.items():
        problems += misspelt_resources(mapping(dig(obj, *path)), path, verb)
    return Workload(subject, []).noticing("unknown-key", VOLCANO.name, problems)


def _misspelt_field(spec: Json) -> Iterator[Problem]:
    for key in () if "capability" in spec else spec:
        if closest(key, ("capability",), 0.75):
            text, path = f"a Queue has no field {quote(key)}, so it caps nothing", ("spec", key)
            yield Problem(path, text, "Write capability", fix("rename", path, "capability"), on_key=True)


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
