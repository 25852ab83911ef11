"""gangcheck audit"""

import gc
from argparse import Namespace

from webhook.cli import common
from webhook.cli.console import UsageError, complain, progress
from webhook.cluster.api import Api, ApiError
from webhook.cluster.audit import audit
from webhook.cluster.inventory import Inventory
from webhook.cluster.snapshot import snapshot
from webhook.core.k8s.names import is_namespace


def run(options: Namespace) -> int:
    gc.enable()  # a long run, most of whose objects are soon done with
    settings, base = common.load(options)
    try:
        api = Api(options.kubeconfig, options.context)
        namespace = None if options.all_namespaces else options.namespace or api.namespace
        if namespace and not is_namespace(namespace):
            raise UsageError(f"'{namespace}' is not a namespace's name")
        progress("Reading queues, limits and nodes")
        context = snapshot(api, base, options.yunikorn_namespace, [namespace] if namespace else None, complain)
        if namespace and "namespaces" in context.complete and namespace not in context.namespaces:
            raise UsageError(f"the cluster has no namespace '{namespace}'")
        inventory = Inventory(api, namespace, progress, complain)
    except ApiError as error:
        raise UsageError(str(error)) from None
    results = audit(inventory, context, settings.policy, progress)
    progress("")
    return common.report(results, options)
