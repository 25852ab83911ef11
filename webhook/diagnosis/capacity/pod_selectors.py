"""Which live pods an affinity term or a spread selects."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core.base.shapes import Json, sequence, string
from webhook.core.base.text import listing, plain
from webhook.core.k8s.placement import satisfies, selector_requirements
from webhook.diagnosis.snapshot.objects import OTHER_PODS, Pod, Ref, Snapshot

_Requirements = tuple[tuple[str, str, frozenset[str]], ...]


class Selector(NamedTuple):
    requirements: _Requirements | None  # None selects no pod
    namespaces: frozenset[str]
    of_namespaces: _Requirements | None  # selects further namespaces by their labels
    is_local: bool  # it selects only in its own pod's namespace


def _requirements(selector: object) -> _Requirements | None:
    found = selector_requirements({"labelSelector": selector})
    return None if found is None else tuple(found)


def _meets(labels: Mapping[str, str], requirements: _Requirements | None) -> bool:
    return requirements is not None and all(
        satisfies(labels.get(key), operator, values) for key, operator, values in requirements
    )


def describe_selector(selector: Selector) -> str:
    parts = [
        plain(
            f"{key}={'|'.join(sorted(values))}"
            if operator == "In"
            else f"{key} {operator} {'|'.join(sorted(values))}".strip()
        )
        for key, operator, values in selector.requirements or ()
    ]
    return listing(parts, 3) or "its selector"


class PodFinder:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot: Final = snapshot
        self._by_key: Final[dict[str, dict[str, dict[Ref, Pod]]]] = {}

    @cached_property
    def _live(self) -> dict[Ref, Pod]:
        return {ref: pod for ref, pod in self._snapshot.pods.items() if pod.is_live}

    def put(self, pod: Pod) -> None:
        """Adds or updates it."""
        for pods in self._holding(pod):
            pods[pod.ref] = pod

    def remove(self, pod: Pod) -> None:
        for pods in self._holding(pod):
            pods.pop(pod.ref, None)

    def _holding(self, pod: Pod) -> list[dict[Ref, Pod]]:
        indexed = [self._by_key[key].setdefault(value, {}) for key, value in pod.labels.items() if key in self._by_key]
        return [self._live, *indexed]

    def of_term(self, term: Json, pod: Pod) -> Selector:
        """The API server has already merged matchLabelKeys into a live pod's terms."""
        named, by_labels = (
            frozenset(map(string, sequence(term.get("namespaces")))),
            _requirements(term.get("namespaceSelector")),
        )
        own = frozenset([pod.ref.namespace])
        namespaces = named if named or by_labels is not None else own
        return Selector(
            _requirements(term.get("labelSelector")), namespaces, by_labels, namespaces == own and by_labels is None
        )

    def of_spread(self, spread: Json, pod: Pod) -> Selector:
        written = _requirements(spread.get("labelSelector"))
        keys = [key for key in map(string, sequence(spread.get("matchLabelKeys"))) if key in pod.labels]
        merged = None if written is None else (*written, *((key, "In", frozenset([pod.labels[key]])) for key in keys))
        return Selector(merged, frozenset([pod.ref.namespace]), None, True)

    def sees_all(self, selector: Selector) -> bool:
        """Whether a pod that it does not find is surely absent."""
        knows_namespaces = not selector.of_namespaces or ("", "Namespace") in self._snapshot.listed
        return selector.is_local or (knows_namespaces and OTHER_PODS not in self._snapshot.unseen)

    def matches(self, selector: Selector, pod: Pod) -> bool:
        namespace = pod.ref.namespace
        if namespace not in selector.namespaces:
            labels = self._snapshot.namespace_labels.get(namespace)
            if (labels is None and selector.of_namespaces) or not _meets(labels or {}, selector.of_namespaces):
                return False
        return _meets(pod.labels, selector.requirements)

    def _with_label(self, key: str) -> dict[str, dict[Ref, Pod]]:
        if key not in self._by_key:
            by_value = self._by_key[key] = {}
            for ref, pod in self._live.items():
                if key in pod.labels:
                    by_value.setdefault(pod.labels[key], {})[ref] = pod
        return self._by_key[key]

    def selected(self, selectors: Sequence[Selector]) -> list[Pod]:
        """By all of them."""
        narrowed = [
            list(self._with_label(key).values())
            if operator == "Exists"
            else [self._with_label(key).get(value, {}) for value in sorted(values)]
            for selector in selectors
            for key, operator, values in selector.requirements or ()
            if operator in ("In", "Exists")
        ]
        fewest = min(narrowed, key=lambda lists: sum(map(len, lists)), default=[self._live])
        return [pod for pods in fewest for pod in pods.values() if all(self.matches(each, pod) for each in selectors)]
