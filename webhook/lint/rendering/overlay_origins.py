"""From a finding in an overlay's output to the resource or the patch that wrote the value."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from webhook.core.base.shapes import Json, Path, dig, grouped, mapping, mappings, string
from webhook.core.model.finding import Finding
from webhook.lint.manifests import Manifest
from webhook.lint.places import child_of, name_of
from webhook.lint.pointer import Pointer
from webhook.lint.rendering.kustomizations import PATCH_FIELDS, Kustomization, is_inline
from webhook.lint.rendering.target import Location, documents_in, source_of
from webhook.yamltext import documents
from webhook.yamltext.documents import Document
from webhook.yamltext.source import Source
from webhook.yamltext.values import ParseError

_SIZE_KEY = r"(?i)(?:min|max)?(?:replicas|resources)|parallelism|instances|size|numNodes|cores|memory|gpu"


class _ValueInFile(NamedTuple):
    """A value in a file, which goes to `mount` in an object."""

    source: Source
    document: Document
    path: Path
    value: Any
    mount: Path = ()


class _Resource(NamedTuple):
    written: _ValueInFile
    names: tuple[str, ...]  # as written, and after each kustomization
    namespace: str
    through: tuple[Kustomization, ...] = ()


class _Patch(NamedTuple):
    written: _ValueInFile
    kind: str
    name: str

    def may_apply_to(self, resource: _Resource) -> bool:
        is_pattern = any(sign in self.name for sign in "*+?|([^$")
        is_named = not self.name or is_pattern or self.name in resource.names
        return is_named and self.kind in ("", resource.written.value.get("kind"))


class OverlayOrigins:
    """Only for an overlay that kustomize has built, so its parts form no cycle."""

    def __init__(self, parts: list[Kustomization]) -> None:
        """The overlay's own kustomization comes first."""
        self._parts = parts
        resources = _resources(parts[0], [])
        self._by_name = grouped(((string(each.written.value.get("kind")), each.names[-1]), each) for each in resources)
        self._patches = cache(_patches)
        self._pointer = cache(Pointer)

    def locate(self, finding: Finding) -> Location | None:
        subject = finding.subject
        rendered, path = subject.origin.document.value, subject.path + finding.problem.path
        named = self._by_name.get((string(dig(rendered, "kind")), _name(rendered)), [])
        resource = next((each for each in named if each.namespace == _namespace(rendered)), named[0] if named else None)
        if resource is None:
            # Any other is remote, or a patch has renamed it.
            return self._in_generator(rendered, path) if dig(rendered, "kind") == "ConfigMap" else None
        patches = [each for part in resource.through for each in self._patches(part) if each.may_apply_to(resource)]
        writers = [resource.written, *(each.written for each in patches)]
        writers += [*_replica_counts(resource), *_common_metadata(resource, path)]
        written = next((each for each in reversed(writers) if _wrote(each, rendered, path)), resource.written)
        overrun = finding.problem.overrun
        if written is resource.written and overrun and overrun.amounts:
            # The gang is declared in the base, but the line to change is the one that resized it.
            resized = [each for each in _sizes(rendered, ()) if not _wrote(resource.written, rendered, each)]
            resizers = ((each, size) for each in reversed(writers) for size in resized if _wrote(each, rendered, size))
            written, path = next(resizers, (written, path))
        own, _ = _follow(written, rendered, path)
        split = max(len(subject.path) - len(written.mount), 0)
        position = self._pointer(written.source).position(
            written.document, written.path + own[:split], own[split:], finding.problem.on_key
        )
        return Location(written.source.name, position, dig(rendered, "spec") == dig(resource.written.value, "spec"))

    def _in_generator(self, config_map: Json, path: Path) -> Location | None:
        """In the file whose text the path leads into, or else on the generator's name."""
        text, stretch = string(_value_at(config_map, path)), path[-1] if path else None
        for source in (source_of(file) for part in self._parts for file in part.data):
            if isinstance(stretch, range) and source.text == text.removeprefix("\ufeff"):
                return Location(source.name, source.position(stretch), True)
        for part in self._parts:
            for index, generator in mappings(part.listed("configMapGenerator")):
                if string(generator.get("name")) in _name(config_map):
                    name = ("configMapGenerator", index, "name")
                    return Location(part.file, self._pointer(part.source).position(_whole(part), (), name), True)
        return None


def _sizes(node: Any, path: Path, is_size: bool = False) -> Iterator[Path]:
    """The values that say how many pods an object has, or how large they are."""
    if type(node) not in (dict, list):
        yield from [path] if is_size else []
        return
    for key, child in node.items() if type(node) is dict else enumerate(node):
        yield from _sizes(child, (*path, key), is_size or re.fullmatch(_SIZE_KEY, str(key)) is not None)


def _name(obj: Json) -> str:
    return string(dig(obj, "metadata", "name"))


def _namespace(obj: Json) -> str:
    return string(dig(obj, "metadata", "namespace"))


def _resources(kustomization: Kustomization, inherited: list[_Resource]) -> list[_Resource]:
    """A component inherits what its parent has gathered so far."""
    resources = list(inherited)
    for path in kustomization.resources:
        if base := kustomization.at(path):
            resources += _resources(base, [])
            continue
        manifest = Manifest(source_of(path))
        resources += [
            _Resource(
                _ValueInFile(manifest.source, document, found.path, found.obj),
                (_name(found.obj),),
                _namespace(found.obj),
            )
            for document, found in manifest.objects
            if found.host is None
        ]
    for component in filter(None, map(kustomization.at, kustomization.components)):
        resources = _resources(component, resources)
    prefix, suffix, namespace = (
        string(kustomization.settings.get(key)) for key in ("namePrefix", "nameSuffix", "namespace")
    )
    return [
        _Resource(written, (*names, prefix + names[-1] + suffix), namespace or earlier, (*through, kustomization))
        for written, names, earlier, through in resources
    ]


def _whole(kustomization: Kustomization) -> Document:
    """Only for one that has settings."""
    return next(each for each in documents_in(kustomization.source) if each.value)


def _patches(kustomization: Kustomization) -> list[_Patch]:
    patches = []
    for field in PATCH_FIELDS:
        for index, entry in enumerate(kustomization.listed(field)):
            target = mapping(dig(entry, "target"))
            for patch in _texts_of_patch(kustomization, (field, index), entry):
                if type(patch.value) is dict and not target:
                    patches.append(_Patch(patch, string(patch.value.get("kind")), _name(patch.value)))
                    continue
                parts = _operations(patch) if type(patch.value) is list else [patch]
                patches += [_Patch(each, string(target.get("kind")), string(target.get("name"))) for each in parts]
    return patches


def _texts_of_patch(kustomization: Kustomization, path: Path, entry: Any) -> list[_ValueInFile]:
    text, path = (entry, path) if is_inline(entry) else (string(dig(entry, "patch")), (*path, "patch"))
    if not text:
        source = source_of(kustomization.path_of(string(dig(entry, "path") or entry)))
        return [_ValueInFile(source, each, (), each.value) for each in documents_in(source)]
    try:
        inline = documents.embedded_documents(text)
    except ParseError:
        return []
    whole = _whole(kustomization)
    return [_ValueInFile(kustomization.source, whole, (*path, index), each.value) for index, each in enumerate(inline)]


def _operations(patch: _ValueInFile) -> Iterator[_ValueInFile]:
    """Those of a JSON patch that write a value."""
    for index, operation in mappings(patch.value):
        if operation.get("op") in ("add", "replace"):
            mount = tuple(key.replace("~1", "/").replace("~0", "~") for key in string(operation.get("path")).split("/"))
            yield patch._replace(path=(*patch.path, index, "value"), value=operation.get("value"), mount=mount[1:])


def _replica_counts(resource: _Resource) -> Iterator[_ValueInFile]:
    for each in resource.through:
        for index, entry in mappings(each.listed("replicas")):
            if entry.get("name") in resource.names:
                path = ("replicas", index, "count")
                yield _ValueInFile(each.source, _whole(each), path, entry.get("count"), ("spec", "replicas"))


def _common_metadata(resource: _Resource, path: Path) -> Iterator[_ValueInFile]:
    """The labels or annotations that its kustomizations add, at the place where the path enters them."""
    depth = next((index for index, key in enumerate(path) if key in ("labels", "annotations")), None)
    if depth is None:
        return
    for each in resource.through:
        pairs: list[Path] = [("labels", index, "pairs") for index in range(len(each.listed("labels")))]
        for field in [("commonAnnotations",)] if path[depth] == "annotations" else [("commonLabels",), *pairs]:
            if value := _value_at(each.settings, field):
                yield _ValueInFile(each.source, _whole(each), field, value, path[: depth + 1])


def _value_at(node: Any, path: Path) -> Any:
    """It stops at a string, since kustomize never patches a part of one."""
    for key in path:
        node = node if type(node) is str else child_of(node, key)
    return node


def _follow(written: _ValueInFile, rendered: Json, path: Path) -> tuple[Path, Any]:
    """The path as it goes in what was written, where a list's items may stand in another order, and its value there."""
    node, final = written.value, _value_at(rendered, path[: len(written.mount)])
    own: list[Any] = []
    for key in path[len(written.mount) :]:
        final = _value_at(final, (key,))
        if type(node) is list and (name := name_of(final)) and name != name_of(child_of(node, key)):
            key = next((index for index, each in enumerate(node) if name_of(each) == name), len(node))
        own.append(key)
        node = _value_at(node, (key,))
    return tuple(own), node


def _wrote(written: _ValueInFile, rendered: Json, path: Path) -> bool:
    is_on_the_way = len(written.mount) <= len(path) and all(
        str(mounted) == str(key) or (mounted == "-" and type(key) is int)
        for mounted, key in zip(written.mount, path, strict=False)
    )
    value = _value_at(rendered, path)
    return is_on_the_way and value is not None and _follow(written, rendered, path)[1] == value
