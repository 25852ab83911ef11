"""gangcheck why"""

import sys
from argparse import Namespace
from typing import NamedTuple

from webhook.cli.console import UsageError, complain, progress, wants_colour, write
from webhook.cluster.dump import read_dump
from webhook.cluster.store import ObjectStore
from webhook.config.settings import load_queues
from webhook.core.k8s.names import is_namespace
from webhook.core.model.context import Context
from webhook.diagnosis.causes.status import Diagnosis
from webhook.diagnosis.diagnose import diagnose, is_settled
from webhook.diagnosis.snapshot.objects import Snapshot
from webhook.diagnosis.targets import Target, read_target, resolve
from webhook.report.formats import diagnoses
from webhook.yamltext.source import STDIN, label_of


class _Answer(NamedTuple):
    snapshot: Snapshot
    namespace: str | None  # None where all were searched
    found: list[Diagnosis]


def run(options: Namespace) -> int:
    if options.source == STDIN == options.queues:
        raise UsageError("stdin can be read only once")
    asked = options.target if options.name is None else f"{options.target}/{options.name}"
    target = None if asked is None else read_target(asked)
    base = load_queues(options.queues)
    snapshot, namespace, found = (_from_cluster if options.source is None else _from_file)(options, target, base)
    progress("")
    if not found and options.source is None:
        for name, cause in snapshot.unseen.items():
            complain(f"not seen: {name} ({cause})")
    if options.format == "json":
        write(diagnoses.as_json(found, snapshot.unseen))
    elif target and not found:
        write(diagnoses.nothing_to_say(asked))
    elif namespace and not found:
        write(diagnoses.none_in(namespace))
    else:
        write(diagnoses.as_text(found, target is not None, wants_colour(sys.stdout)))
    return int(any(each.status.state != "running" for each in found))


def _store(options: Namespace, default_namespace: str | None) -> ObjectStore:
    namespace = None if options.all_namespaces else options.namespace or default_namespace
    for name in filter(None, (namespace, options.yunikorn_namespace)):
        if not is_namespace(name):
            raise UsageError(f"'{name}' is not a namespace's name")
    return ObjectStore(namespace, options.yunikorn_namespace)


def _diagnose(snapshot: Snapshot, namespace: str | None, target: Target | None) -> list[Diagnosis]:
    progress("Diagnosing")
    return diagnose(snapshot, namespace, resolve(target, namespace, snapshot) if target else ())


def _from_file(options: Namespace, target: Target | None, base: Context) -> _Answer:
    store = _store(options, None)
    snapshot = read_dump(options.source, store, base, progress)
    namespace = store.namespace
    held = {ref.namespace for ref in (*snapshot.pods, *snapshot.objects)} | snapshot.context.namespaces.keys()
    if namespace and namespace not in held:
        raise UsageError(f"{label_of(options.source)} holds nothing of the namespace '{namespace}'")
    return _Answer(snapshot, namespace, _diagnose(snapshot, namespace, target))


def _from_cluster(options: Namespace, target: Target | None, base: Context) -> _Answer:
    from webhook.cluster.api import Api  # loads the kubernetes client
    from webhook.cluster.listing import Lister

    api = Api(options.kubeconfig, options.context)
    store = _store(options, api.namespace)
    lister = Lister(api, store, base, progress)
    lister.list_workloads()
    # Other namespaces' annotations decide which queues their pods count against.
    lister.list_settings([store.namespace] if store.namespace else [], every_namespace_object=True)
    lister.list_events()
    unsettled = None
    if store.namespace:
        found = _diagnose(snapshot := lister.snapshot(), store.namespace, target)
        if not (unsettled := [each.status for each in found if not is_settled(each.status)]):
            return _Answer(snapshot, store.namespace, found)
    if store.namespace:
        lister.list_other_namespaces()
    if unsettled is None or any(each.cause for each in unsettled):
        lister.list_nodes()
        lister.list_obstacles()
    snapshot = lister.snapshot()
    return _Answer(snapshot, store.namespace, _diagnose(snapshot, store.namespace, target))
