"""What the linted files say of the cluster: Namespaces, LimitRanges, queues and the like."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from webhook.config import configmaps
from webhook.core.base.shapes import dig
from webhook.core.base.subject import Subject
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.names import group_and_kind
from webhook.core.model import keys
from webhook.core.model.context import VOLCANO_QUEUES, ClusterKind, Context
from webhook.core.model.queue_files import WrittenQueue, parts_of
from webhook.core.schedulers.registry import CLUSTER_KINDS
from webhook.lint.manifests import Manifest, Placed
from webhook.lint.pointer import Pointer
from webhook.report.results import Unchecked

_CLUSTER_KINDS = {group_and_kind({"apiVersion": kind.api_version, "kind": kind.kind}): kind for kind in CLUSTER_KINDS}
_DISPUTED = object()  # two versions of one object, as in a dev and a prod overlay, leave it unknown


class Description(NamedTuple):
    context: Context
    unchecked: list[Unchecked]


def describe(
    manifests: Iterable[Manifest], given: Context, namespace: str | None, folder_has: Callable[[str, str], bool]
) -> Description:
    """The given context, with what the files add to it. `folder_has` tells whether a word is in a folder's files."""
    known: dict[ClusterKind, dict[tuple[str, str], Any]] = {}
    config_maps: list[Placed] = []
    queue_files: dict[str, list[WrittenQueue]] = {}
    for manifest in manifests:
        for document, found in manifest.objects:
            name = group_and_kind(found.obj) if found.host is None else ("", "")
            if kind := _CLUSTER_KINDS.get(name):
                subject = Subject(found.obj, Placed(manifest, document, found).arrival(namespace))
                objects, facts = known.setdefault(kind, {}), kind.facts(found.obj)
                key = (subject.home if kind.namespaced else "", subject.name)
                objects[key] = facts if objects.get(key, facts) == facts else _DISPUTED
                if kind is VOLCANO_QUEUES:
                    scope, folder = subject.arrival.scope, subject.arrival.folder
                    queue = WrittenQueue(
                        facts, scope, manifest.source.label, parts_of(folder), folder_has(folder, "containers")
                    )
                    queue_files.setdefault(subject.name, []).append(queue)
            elif name == ("", "ConfigMap") and dig(found.obj, "metadata", "name") in configmaps.NAMES:
                config_maps.append(Placed(manifest, document, found))
    context = given._replace(queue_files=queue_files)
    for kind, objects in known.items():
        agreed = kind.arrange((key, facts) for key, facts in objects.items() if facts is not _DISPUTED)
        context = context._replace(**{kind.field: getattr(context, kind.field) | agreed})
    if given.queues is not None:
        # A bare queues.yaml cannot say how ids are made.
        among_files = configmaps.with_switches(context, configmaps.among([each.found.obj for each in config_maps]))
        return Description(context._replace(unique_app_ids=given.unique_app_ids or among_files.unique_app_ids), [])
    # A folder with gangs of its own may be a whole, such as an example.
    folders = {each.arrival(namespace).folder for each in config_maps}
    if all(folder_has(folder, keys.TASK_GROUPS) for folder in folders):
        context = context._replace(queue_folders=tuple(map(parts_of, folders)))
    return _with_queues(context, config_maps)


def _with_queues(context: Context, config_maps: list[Placed]) -> Description:
    objects = configmaps.among([each.found.obj for each in config_maps])
    versions = {(each["metadata"]["name"], repr((each.get("data"), each.get("binaryData")))) for each in objects}
    if len(versions) != len(dict(versions)):
        return Description(context, [])
    try:
        # Without queues of its own it may be a patch, or one half of the settings.
        stated = configmaps.queue_text(objects)
        queues = configmaps.queues(objects) if stated and not is_template(stated) else None
    except configmaps.ConfigMapError as error:
        manifest, document, found = next(each for each in config_maps if each.found.obj is error.config_map)
        line = Pointer(manifest.source).position(document, found.path, error.path).line
        cause = f"YuniKorn would refuse this configuration, so no gang was checked against its queues: {error}"
        return Description(context, [Unchecked(manifest.source.label, cause, line)])
    return Description(configmaps.with_switches(context._replace(queues=queues), objects) if objects else context, [])
