"""gangcheck serve"""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from webhook.admission.live_applications import LiveApplications
from webhook.admission.reviewer import Reviewer
from webhook.cli import common
from webhook.cli.console import UsageError
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.pki.keeper import Keeper
from webhook.server import upkeep
from webhook.server.notices import EventQueue
from webhook.server.owners import Owners
from webhook.server.reservations import Reservations
from webhook.server.service import Service
from webhook.server.tls import BadPairError, Tls

_Job = Callable[[], None]


def run(options: Namespace) -> int:
    if sys.platform == "win32":
        raise UsageError("serve needs Linux or macOS; on Windows, run the image or use WSL")
    from webhook.server.runner import WebhookServer  # gunicorn is not installed on Windows

    if bool(options.cert) != bool(options.key) or bool(options.cert) == bool(options.service):
        raise UsageError("give --cert and --key (`gangcheck certs FOLDER` makes a pair), or --service in a cluster")
    if not 0 < options.port < 65536 or not 0 <= options.shutdown_delay < 3600:
        raise UsageError("--port must be 1 to 65535, and --shutdown-delay 0 to 3600")
    settings, context = common.load(options)
    applications = LiveApplications("broken" if _watches_pods(options) else "off")  # until the first list
    service = Service(Reviewer(settings.policy, context, options.yunikorn_namespace, applications))
    tls = Tls(service)
    has_cluster = options.service or options.watch or options.events or options.read_owners or options.kubeconfig
    jobs = _cluster_jobs(options, service, tls, context) if has_cluster else []
    if options.cert:
        load = partial(upkeep.load_files, tls, options.cert, options.key)
        try:
            load()
        except (OSError, BadPairError) as error:
            raise UsageError(f"cannot use {options.cert} and {options.key}: {error}") from None
        jobs.append(partial(upkeep.keep_certificate, load, service))
    WebhookServer(service, tls, (options.host, options.port), options.shutdown_delay, jobs).run()
    return 0


def _watches_pods(options: Namespace) -> bool:
    return YUNIKORN.name in options.watch and not options.no_pod_watch


def _cluster_jobs(options: Namespace, service: Service, tls: Tls, context: Context) -> list[_Job]:
    from webhook.cluster.api import Api  # loads the kubernetes client
    from webhook.cluster.certificates import ClusterStore
    from webhook.cluster.events import record
    from webhook.cluster.mirror import Mirror
    from webhook.cluster.owners import read_owner
    from webhook.cluster.peers import Peers
    from webhook.cluster.pod_watch import PodWatch
    from webhook.cluster.reservations import refusal_of
    from webhook.cluster.surroundings import read_with_surroundings
    from webhook.server.watching import follow

    api = Api(options.kubeconfig, options.context)
    jobs: list[_Job] = []
    applications = service.reviewer.applications
    if options.read_owners is not False:
        read = partial(read_with_surroundings, api, partial(read_owner, api, peers=Peers(api, applications)))
        service.owners = Owners(read, service.metrics, applications=applications)
    if options.events or (options.events is None and (options.service or options.watch)):
        service.events = EventQueue(partial(record, api), service.metrics)
        jobs.append(service.events.start)
    if options.watch:
        mirror = Mirror(api, options.watch, options.yunikorn_namespace, context)
        jobs.append(partial(follow, mirror, service))
        if _watches_pods(options):
            service.reservations = Reservations(lambda each: refusal_of(api, service.reviewer.context, each))
            jobs.append(PodWatch(api, applications, mirror.add_source("pods")).follow)
    if options.service:
        namespace, _, name = options.service.partition("/")
        if not namespace or not name:
            raise UsageError("--service takes NAMESPACE/NAME")
        hosts = [f"{name}.{namespace}.svc"]
        store = ClusterStore(api, namespace, f"{name}-tls", name, hosts)
        keeper = Keeper(store, hosts, lambda identity: tls.use(identity.leaf.pem + identity.key))
        jobs.append(partial(upkeep.keep_certificate, partial(upkeep.reconcile, keeper), service))
    return jobs
