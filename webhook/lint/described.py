"""What the linted files say of the cluster: Namespaces, LimitRanges, queues and the like."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from webhook.config import configmaps
from webhook.config.queue_file import helm_value_in
from webhook.core.base.shapes import dig, mapping
from webhook.core.base.subject import Subject, parts_of
from webhook.core.base.text import listing, printable, quote
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.names import group_and_kind
from webhook.core.model.context import STORAGE_KINDS, ClusterKind, Context
from webhook.core.prefilter import HELM_VALUE
from webhook.core.schedulers.registry import CLUSTER_KINDS
from webhook.core.schedulers.volcano.queue_files import WrittenQueue, queue_files_in, with_queue_files
from webhook.core.schedulers.volcano.queues import VOLCANO_QUEUES
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.context import with_yunikorn, yunikorn_in
from webhook.core.schedulers.yunikorn.queues import QueueConfig
from webhook.lint.manifests import Manifest, Placed
from webhook.lint.objects import Found
from webhook.lint.pointer import Pointer
from webhook.report.results import Note, Unchecked

_CLUSTER_KINDS = {
    group_and_kind({"apiVersion": kind.api_version, "kind": kind.kind}): kind
    for kind in (*CLUSTER_KINDS, *STORAGE_KINDS)
}
_MOST_NAMED = 10
_DISPUTED = object()  # two versions of one object, as in a dev and a prod overlay, leave it unknown


class Description(NamedTuple):
    context: Context
    unchecked: list[Unchecked]
    notes: Sequence[Note] = ()


def describe(
    manifests: Iterable[Manifest], given: Context, namespace: str | None, folder_has: Callable[[str, str], bool]
) -> Description:
    """The given context, with what the files add to it. `folder_has` tells whether a word is in a folder's files."""
    known: dict[ClusterKind, dict[tuple[str, str], Any]] = {}
    files: dict[tuple[ClusterKind, tuple[str, str]], list[str]] = {}
    config_maps: list[Placed] = []
    queue_files = {name: list(versions) for name, versions in queue_files_in(given).versions.items()}
    for manifest in manifests:
        for document, found in manifest.objects:
            name = group_and_kind(found.obj) if found.host is None else ("", "")
            if kind := _CLUSTER_KINDS.get(name):
                subject = Subject(found.obj, Placed(manifest, document, found).provenance(namespace))
                objects, facts = known.setdefault(kind, {}), kind.facts(found.obj)
                key = (subject.namespace_key if kind.namespaced else "", subject.name)
                objects[key] = facts if objects.get(key, facts) == facts else _DISPUTED
                files.setdefault((kind, key), []).append(manifest.source.label)
                if kind is VOLCANO_QUEUES:
                    scope, folder = subject.provenance.scope, subject.provenance.folder
                    queue = WrittenQueue(
                        facts, scope, manifest.source.label, parts_of(folder), folder_has(folder, "containers")
                    )
                    queue_files.setdefault(subject.name, []).append(queue)
            elif name == ("", "ConfigMap") and dig(found.obj, "metadata", "name") in configmaps.NAMES:
                config_maps.append(Placed(manifest, document, found))
        config_maps += _from_helm_values(manifest)
    context = with_queue_files(given, queue_files)
    for kind, objects in known.items():
        agreed = kind.arrange((key, facts) for key, facts in objects.items() if facts is not _DISPUTED)
        context = kind.with_objects(context, kind.objects_in(context) | agreed)
    notes = [_cancelled(kind, key[1], held) for (kind, key), held in files.items() if known[kind][key] is _DISPUTED]
    if yunikorn_in(given).queues is not None:
        # A bare queues.yaml cannot say how ids are made.
        among_files = configmaps.with_switches(context, configmaps.among([each.found.obj for each in config_maps]))
        context = with_yunikorn(
            context, unique_app_ids=yunikorn_in(given).unique_app_ids or yunikorn_in(among_files).unique_app_ids
        )
        return Description(context, [], notes)
    # A folder with gangs of its own may be a whole, such as an example.
    folders = {each.provenance(namespace).folder for each in config_maps}
    if all(folder_has(folder, keys.TASK_GROUPS) for folder in folders):
        context = with_yunikorn(context, queue_folders=tuple(map(parts_of, folders)))
    described = _with_queues(context, config_maps)
    return described._replace(notes=[*described.notes, *notes])


def _from_helm_values(manifest: Manifest) -> Iterator[Placed]:
    """The ConfigMaps that YuniKorn's chart would make. The path of each leads to its data, and not to its top."""
    for document, found in manifest.objects if HELM_VALUE in manifest.source.text else ():
        path = None if found.host or found.is_template else helm_value_in(found.obj)
        if path and (written := mapping(dig(found.obj, *path))):
            yield Placed(manifest, document, Found(configmaps.from_helm_values(written), (*found.path, *path)))


def _differing(kind: str, name: str, files: list[str], outcome: str) -> Note:
    named = listing(map(printable, dict.fromkeys(files)), _MOST_NAMED)
    return Note(files[0], f"{kind} {quote(name)} has differing versions in {named}, so {outcome}", "versions")


def _cancelled(kind: ClusterKind, name: str, files: list[str]) -> Note:
    which = "a gang that is equally near to several was" if kind is VOLCANO_QUEUES else "gangs were"
    return _differing(kind.kind, name, files, f"{which} compared with none of them. Lint each overlay by itself")


def _name(config_map: Placed) -> str:
    return str(config_map.found.obj["metadata"]["name"])


def _with_queues(context: Context, config_maps: list[Placed]) -> Description:
    versions: dict[str, set[str]] = {}
    for each in config_maps:
        obj = each.found.obj
        versions.setdefault(_name(each), set()).add(repr((obj.get("data"), obj.get("binaryData"))))
    if disputed := [name for name, found in versions.items() if len(found) > 1]:
        return _without_queues(context, config_maps, disputed)
    queues = _queues(config_maps)
    if isinstance(queues, Unchecked):
        return Description(context, [queues])
    objects = configmaps.among([each.found.obj for each in config_maps])
    return Description(
        configmaps.with_switches(with_yunikorn(context, queues=queues), objects) if objects else context, []
    )


def _without_queues(context: Context, config_maps: list[Placed], disputed: list[str]) -> Description:
    """No queues are used where versions disagree. Each version is still validated, with the ConfigMap beside it."""
    outcome = "gangs were not compared with YuniKorn's queues. Choose one with --queues, or lint each overlay by itself"
    agreed = {_name(each): each for each in config_maps if _name(each) not in disputed}
    by_folder: dict[str, dict[str, Placed]] = {}
    for each in config_maps:
        by_folder.setdefault(each.provenance(None).folder, {})[_name(each)] = each
    notes, refused = [], []
    for name in disputed:
        versions = [each for each in config_maps if _name(each) == name]
        notes.append(_differing("ConfigMap", name, [each.manifest.source.label for each in versions], outcome))
        for each in versions:
            together = agreed | by_folder[each.provenance(None).folder] | {name: each}
            if isinstance(queues := _queues(list(together.values())), Unchecked):
                refused.append(queues)
    return Description(context, list(dict.fromkeys(refused)), notes)


def _queues(config_maps: list[Placed]) -> QueueConfig | Unchecked | None:
    objects = configmaps.among([each.found.obj for each in config_maps])
    try:
        # Without queues of its own it may be a patch, or one half of the settings.
        stated = configmaps.queue_text(objects)
        return configmaps.queues(objects) if stated and not is_template(stated) else None
    except configmaps.ConfigMapError as error:
        manifest, document, found = next(each for each in config_maps if each.found.obj is error.config_map)
        path = error.path[1:] if found.path[-1:] == (HELM_VALUE,) else error.path
        line = Pointer(manifest.source).position(document, found.path, path).line
        cause = f"YuniKorn would refuse this configuration, so no gang was checked against its queues: {error}"
        return Unchecked(manifest.source.label, cause, line)
