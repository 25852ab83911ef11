"""gangcheck monitor"""

import logging.config
import re
import signal
import sys
from argparse import Namespace

from webhook.cli.console import UsageError
from webhook.cluster.api import Api
from webhook.cluster.store import ObjectStore
from webhook.core.base.text import quote
from webhook.core.k8s.names import is_namespace
from webhook.monitor.rounds import Monitor
from webhook.monitor.watches import sources
from webhook.server import logs
from webhook.server.monitor import listen


def run(options: Namespace) -> int:
    if not 0 < options.port < 65536 or not 0 <= options.grace <= 86400:
        raise UsageError("--port must be 1 to 65535, and --grace 0 to 86400")
    if not is_namespace(options.yunikorn_namespace):
        raise UsageError(f"{quote(options.yunikorn_namespace)} is not a namespace's name")
    volcano = _config_map("--volcano-configmap", options.volcano_configmap)
    autoscaler = _config_map("--autoscaler-configmap", options.autoscaler_configmap)
    api = Api(options.kubeconfig, options.context)
    store = ObjectStore(None, options.yunikorn_namespace)
    monitor = Monitor(api, store, sources(options.yunikorn_namespace, volcano, autoscaler), options.grace)
    logging.config.dictConfig(logs.CONFIGURATION)
    # A container's first process gets no signal for which it has no handler.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        listen(monitor, options.host, options.port)
    except OSError as error:
        raise UsageError(f"cannot listen on port {options.port} of {quote(options.host)}: {error.strerror}") from None
    logging.getLogger("gangcheck").info("listening", extra={"fields": {"host": options.host, "port": options.port}})
    monitor.run()


def _config_map(flag: str, text: str) -> tuple[str, str]:
    namespace, _, name = text.partition("/")
    if not is_namespace(namespace) or not re.fullmatch(r"[a-z0-9][-a-z0-9.]{0,252}", name):
        raise UsageError(f"{flag} takes NAMESPACE/NAME, not {quote(text)}")
    return namespace, name
