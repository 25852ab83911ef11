"""gangcheck audit"""

import gc
from argparse import Namespace

from webhook.cli import common
from webhook.cli.console import UsageError, complain, progress
from webhook.cluster.api import Api
from webhook.cluster.audit import audit
from webhook.cluster.listing import Lister
from webhook.cluster.store import ObjectStore
from webhook.core.k8s.names import is_namespace


def run(options: Namespace) -> int:
    gc.enable()  # a long run, most of whose objects are soon done with
    settings, base = common.load(options)
    api = Api(options.kubeconfig, options.context)
    namespace = None if options.all_namespaces else options.namespace or api.namespace
    if namespace and not is_namespace(namespace):
        raise UsageError(f"'{namespace}' is not a namespace's name")
    progress("Reading queues, limits and nodes")
    lister = Lister(api, ObjectStore(namespace, options.yunikorn_namespace, only_gangs=True), base, progress)
    context = lister.read_context([namespace] if namespace else [], complain)
    lister.list_workloads()
    for errors in lister.refusals.values():
        complain(f"not checked: {errors[0]}")
    results = audit(lister.snapshot()._replace(context=context), namespace, settings.policy, progress)
    progress("")
    return common.report(results, options)
