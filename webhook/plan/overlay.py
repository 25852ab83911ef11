"""The cluster as it would be once the settings in the files were applied."""

from typing import NamedTuple

from webhook.cluster.store import VOLCANO_CONFIG_KEY, ObjectStore
from webhook.config import configmaps
from webhook.core.base.shapes import Json, dig, mapping, string
from webhook.core.model.context import CLAIMS, STORAGE_CLASSES, VOLUMES, Context
from webhook.core.schedulers.volcano import shares
from webhook.core.schedulers.volcano.configuration import read_scheduler_config
from webhook.core.schedulers.yunikorn.context import with_yunikorn, yunikorn_in
from webhook.core.schedulers.yunikorn.queues import QueueConfig
from webhook.diagnosis.snapshot.kinds import DESCRIBING
from webhook.diagnosis.snapshot.objects import CLAIM, QUEUES, STORAGE_CLASS, VOLUME, Ref, Snapshot
from webhook.plan.answers import PlanError, RefusedSetting, SettingsChange
from webhook.plan.proposal import Proposal, name_of, refused_by_yunikorn, states_queues
from webhook.yamltext.values import first_document


class OverlaidCluster(NamedTuple):
    snapshot: Snapshot
    change: SettingsChange  # without what it does to the workloads


def lay_over(before: Snapshot, store: ObjectStore, proposal: Proposal) -> OverlaidCluster:
    """`before` is the store's snapshot. The settings go into the store, and nowhere else."""
    live_maps = store.yunikorn_config_maps
    applied, refusals = list[Ref](), list[RefusedSetting]()
    for written, (obj, file) in proposal.settings.items():
        ref = _replaced_by(written, before)
        if ref.kind == "ConfigMap" and not _is_loaded_by_volcano(obj):
            message = f"Volcano cannot use this configuration: {VOLCANO_CONFIG_KEY} does not parse, or has no actions"
            refusals.append(RefusedSetting(file, message))
            continue
        applied.append(ref)
        try:
            store.put(_as_applied(ref, obj, before))
        except (ValueError, TypeError) as error:
            raise PlanError(f"{file}: {name_of(ref)} is not valid: {error}") from None
    after = store.snapshot(before.context, before.now, before.listed, dict(before.unseen))
    changed = [name_of(ref) for ref in applied if _state(ref, before) != _state(ref, after)]
    context, of_yunikorn = _with_yunikorn_settings(after.context, live_maps, proposal)
    is_replaced = yunikorn_in(context).queues is not yunikorn_in(before.context).queues
    unseen = {name: why for name, why in before.unseen.items() if not (name == QUEUES and is_replaced)}
    after = after._replace(context=_with_storage(context, before, proposal), unseen=unseen)
    change = of_yunikorn._replace(changed=[*of_yunikorn.changed, *changed], refusals=[*of_yunikorn.refusals, *refusals])
    return OverlaidCluster(after, change)


def _replaced_by(ref: Ref, before: Snapshot) -> Ref:
    """Volcano's ConfigMap stands for the only live one of its name, since a file often leaves the namespace out."""
    live = [each for each in before.volcano_configs if each == ref._replace(namespace=each.namespace)]
    return live[0] if len(live) == 1 else ref


def _is_loaded_by_volcano(config_map: Json) -> bool:
    return read_scheduler_config(first_document(string(dig(config_map, "data", VOLCANO_CONFIG_KEY)))) is not None


def _as_applied(ref: Ref, obj: Json, before: Snapshot) -> Json:
    """An apply leaves an object's status as it is, and the labels and annotations that others have set."""
    metadata = mapping(obj.get("metadata")) | {"namespace": ref.namespace}
    status: Json = {}
    if ref.kind == "Namespace":
        metadata["labels"] = {**before.namespace_labels.get(ref.name, {}), **mapping(metadata.get("labels"))}
        metadata["annotations"] = before.context.namespaces.get(ref.name, {}) | mapping(metadata.get("annotations"))
    elif ref.kind == "ResourceQuota":
        status = next(
            ({"used": each.used} for each in before.quotas.get(ref.namespace, ()) if each.name == ref.name), {}
        )
    elif ref.kind == "Queue":
        live = before.volcano_queues.get(ref.name)
        status = live["status"] if live else {"state": "Open"}
    return obj | {"metadata": metadata, "status": status}


def _state(ref: Ref, snapshot: Snapshot) -> object:
    """All of a setting that a plan rests on."""
    if ref.kind == "ConfigMap":
        return snapshot.volcano_configs.get(ref)
    if ref.kind == "Queue":
        queue = snapshot.volcano_queues.get(ref.name)
        return queue and shares.settings_of(ref.name, queue)
    objects = DESCRIBING[ref.group, ref.kind].objects_in(snapshot.context)
    facts = dig(objects, *filter(None, (ref.namespace, ref.name)))
    return facts, snapshot.namespace_labels.get(ref.name) if ref.kind == "Namespace" else None


def _with_yunikorn_settings(context: Context, live: list[Json], proposal: Proposal) -> tuple[Context, SettingsChange]:
    present, config_maps = yunikorn_in(context), _applied_over(live, proposal)
    queues = _new_queues(config_maps, bool(live), proposal)
    if isinstance(queues, RefusedSetting):
        return context, SettingsChange(refusals=[queues])
    if proposal.config_maps:
        context = configmaps.with_switches(context, config_maps)
    if queues and not _are_alike(queues, present.queues):
        context = with_yunikorn(context, queues=queues)
    changed = ["YuniKorn's configuration"] * (yunikorn_in(context) != present)
    return context, SettingsChange(changed, _overridden(config_maps, live, proposal))


def _applied_over(live: list[Json], proposal: Proposal) -> list[Json]:
    """YuniKorn's ConfigMaps. One without queues of its own may be a patch."""
    by_name = {dig(each, "metadata", "name"): each for each in live}
    for ref, (obj, _) in proposal.config_maps.items():
        kept = {} if states_queues(obj) else by_name.get(ref.name, {})
        by_name[ref.name] = kept | obj | {"data": mapping(kept.get("data")) | mapping(obj.get("data"))}
    return configmaps.among(list(by_name.values()))


def _new_queues(config_maps: list[Json], sees_live: bool, proposal: Proposal) -> QueueConfig | RefusedSetting | None:
    """None where the files leave the present ones."""
    if proposal.queues or not any(sees_live or states_queues(each.obj) for each in proposal.config_maps.values()):
        return proposal.queues
    try:
        return configmaps.queues(config_maps)
    except configmaps.ConfigMapError as error:
        name = dig(error.config_map, "metadata", "name")
        files = [each.file for ref, each in proposal.config_maps.items() if ref.name == name]
        return refused_by_yunikorn(files[0] if files else f"the cluster's ConfigMap {name}", error)


def _are_alike(one: QueueConfig, other: QueueConfig | None) -> bool:
    return other is not None and (one.queues, one.rules) == (other.queues, other.rules)


def _overridden(config_maps: list[Json], live: list[Json], proposal: Proposal) -> list[RefusedSetting]:
    """Helm values become the ConfigMap that gives way. They are no fault while they leave it as it is."""
    stating = [ref.name for ref, each in proposal.config_maps.items() if states_queues(each.obj)]
    if stating != [configmaps.NAMES[0]] or not any(map(states_queues, config_maps[1:])):
        return []
    if live[1:] and config_maps[0].get("data") == live[0].get("data"):
        return []
    file = next(each.file for ref, each in proposal.config_maps.items() if ref.name in stating)
    winner = f"the cluster's ConfigMap {configmaps.NAMES[-1]}"
    return [RefusedSetting(file, f"its queues would have no effect: {winner} has its own, and those win")]


def _with_storage(context: Context, snapshot: Snapshot, proposal: Proposal) -> Context:
    """As the webhook would know the claims, for an automatic gang."""
    new = {(ref.namespace, ref.name): each.obj for ref, each in proposal.claims.items()}
    for kind, objects in (
        (CLAIMS, {**new, **snapshot.infrastructure[CLAIM]}),
        (VOLUMES, snapshot.infrastructure[VOLUME]),
        (STORAGE_CLASSES, snapshot.infrastructure[STORAGE_CLASS]),
    ):
        context = kind.with_objects(context, kind.arrange((key, kind.facts(obj)) for key, obj in objects.items()))
    return context
