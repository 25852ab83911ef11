"""What the files hold: workloads, and the settings that they would meet."""

from typing import Final, NamedTuple

from webhook.cluster.store import VOLCANO_CONFIG_KEY
from webhook.config import configmaps
from webhook.config.queue_file import helm_value_in
from webhook.config.queue_text import read_queue_text
from webhook.core.base.shapes import Json, dig, mapping
from webhook.core.base.subject import Subject
from webhook.core.k8s.names import group_and_kind, is_namespace
from webhook.core.kinds.registry import KINDS
from webhook.core.schedulers.yunikorn.queues import QueueConfig
from webhook.diagnosis.snapshot.kinds import CONFIG_MAP, DESCRIBING
from webhook.diagnosis.snapshot.objects import CLAIM, Ref
from webhook.lint.checker import Checker
from webhook.lint.manifests import Manifest, Placed
from webhook.plan.answers import PlanError, RefusedSetting
from webhook.yamltext.values import ParseError


class FileObject(NamedTuple):
    obj: Json
    file: str


def ref_of(subject: Subject) -> Ref:
    """The name that the object has, or would have, in the cluster."""
    if isinstance(subject.origin, Ref):
        return subject.origin
    return Ref(*group_and_kind(subject.written), subject.namespace or "", subject.name)


def file_of(subject: Subject) -> str:
    """Empty for an object that is only in the cluster."""
    return "" if isinstance(subject.origin, Ref) else str(subject.origin.manifest.source.label)


class Proposal:
    def __init__(self, checker: Checker, namespace: str) -> None:
        """Raises PlanError."""
        self.checker: Final = checker
        self.workloads: Final[dict[Ref, FileObject]] = {}
        self.claims: Final[dict[Ref, FileObject]] = {}
        self.settings: Final[dict[Ref, FileObject]] = {}  # all but YuniKorn's own
        self.config_maps: Final[dict[Ref, FileObject]] = {}  # YuniKorn's
        self.queue_file = ""  # a bare queues.yaml
        self.queues: QueueConfig | RefusedSetting | None = None  # what that file holds
        self.namespaces: Final[set[str]] = set()
        self._namespace: Final = namespace
        for manifest in checker.manifests:
            self._read(manifest)
        if faults := checker.unchecked:
            raise PlanError(f"{faults[0].file}{f':{faults[0].line}' if faults[0].line else ''}: {faults[0].message}")
        if not (self.namespaces or self.has_settings):
            raise PlanError("the files hold no workload, and no queue, quota or LimitRange")
        if self.queue_file and any(states_queues(each.obj) for each in self.config_maps.values()):
            raise PlanError(f"{self.queue_file}: a ConfigMap among the files has queues too; plan one at a time")

    @property
    def has_settings(self) -> bool:
        return bool(self.settings or self.config_maps or self.queue_file)

    @property
    def reaches_every_namespace(self) -> bool:
        """Whether a setting bears on namespaces that the files do not name."""
        is_shared = any(
            ref.kind == "ConfigMap" or (not ref.namespace and ref.kind != "Namespace") for ref in self.settings
        )
        return is_shared or bool(self.config_maps or self.queue_file)

    def _read(self, manifest: Manifest) -> None:
        file = manifest.source.label
        if manifest.unrendered:
            raise PlanError(f"{file}: it is a template. Render it, and pipe the result to gangcheck plan -")
        for document, found in manifest.objects:
            obj, key = found.obj, group_and_kind(found.obj)
            subject = Subject(obj, Placed(manifest, document, found).provenance(self._namespace))
            ref, written = ref_of(subject), FileObject(obj, file)
            if found.is_template or (key in KINDS and key not in DESCRIBING):
                self._note_namespace(ref.namespace, file)
                if not (found.host or subject.has_generated_name) and ref.name:
                    self._keep(self.workloads, ref, written)
            elif found.host is None:
                self._read_setting(ref, written, manifest)

    def _read_setting(self, ref: Ref, written: FileObject, manifest: Manifest) -> None:
        obj, key = written.obj, (ref.group, ref.kind)
        if key == CLAIM:
            self._keep(self.claims, ref, written)
        elif kind := DESCRIBING.get(key):
            self._keep(self.settings, ref if kind.namespaced else ref._replace(namespace=""), written)
            if kind.namespaced or ref.kind == "Namespace":
                self._note_namespace(ref.namespace if kind.namespaced else ref.name, written.file)
        elif key == CONFIG_MAP and VOLCANO_CONFIG_KEY in mapping(obj.get("data")):
            self._keep(self.settings, ref, written)
        elif not ref.kind and "partitions" in obj:
            self._read_queue_file(manifest)
        else:
            for each in configmaps.among([obj]) or _from_helm_values(obj):
                # As with --queues, a ConfigMap of another name stands for the one that YuniKorn reads.
                name = dig(each, "metadata", "name")
                name = name if name in configmaps.NAMES else configmaps.NAMES[-1]
                named = each | {"metadata": {"name": name}}
                self._keep(self.config_maps, Ref(*CONFIG_MAP, "", name), written._replace(obj=named))

    def _read_queue_file(self, manifest: Manifest) -> None:
        source = manifest.source
        if self.queue_file not in ("", source.label):
            raise PlanError(f"{source.label}: {self.queue_file} holds YuniKorn's queues too; plan one at a time")
        self.queue_file = source.label
        try:
            self.queues = read_queue_text(source.text)
        except ParseError as error:
            self.queues = refused_by_yunikorn(f"{source.label}:{source.line_and_column(error.offset)[0]}", error)

    def _note_namespace(self, name: str, file: str) -> None:
        if not is_namespace(name):
            raise PlanError(f"{file}: '{name}' is not a namespace's name")
        self.namespaces.add(name)

    def _keep(self, table: dict[Ref, FileObject], ref: Ref, written: FileObject) -> None:
        first = table.setdefault(ref, written)
        if first.obj != written.obj:
            raise PlanError(f"{written.file}: {name_of(ref)} differs from that in {first.file}; plan one at a time")


def name_of(ref: Ref) -> str:
    return ref.label if ref.namespace else ref.label.replace(" /", " ", 1)


def refused_by_yunikorn(place: str, error: Exception) -> RefusedSetting:
    return RefusedSetting(place, f"YuniKorn would refuse this configuration, and keep its present queues: {error}")


def states_queues(config_map: Json) -> bool:
    try:
        return bool(configmaps.queue_text([config_map]))
    except configmaps.ConfigMapError:
        return True


def _from_helm_values(obj: Json) -> list[Json]:
    path = helm_value_in(obj)
    return [configmaps.from_helm_values(mapping(dig(obj, *path)))] if path else []
