"""gangcheck plan"""

import sys
from argparse import Namespace

from webhook.cli import common
from webhook.cli.console import UsageError, progress, wants_colour, write
from webhook.cluster.dump import read_dump
from webhook.cluster.store import ObjectStore
from webhook.config.settings import Settings
from webhook.core.k8s.names import is_namespace
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn.access import User
from webhook.diagnosis.snapshot.objects import Snapshot
from webhook.plan import output
from webhook.plan.answers import Plan, PlanError
from webhook.plan.changes import judge_change
from webhook.plan.overlay import lay_over
from webhook.plan.proposal import Proposal
from webhook.plan.starts import forecast
from webhook.yamltext.source import STDIN


def run(options: Namespace) -> int:
    if options.source == STDIN and STDIN in (*options.paths, options.queues, options.config):
        raise UsageError("stdin can be read only once")
    if options.submitter_group and not options.submitter:
        raise UsageError("--submitter-group goes with --submitter")
    for name in filter(None, (options.namespace, options.yunikorn_namespace)):
        if not is_namespace(name):
            raise UsageError(f"'{name}' is not a namespace's name")
    settings, base = common.load(options)
    store = ObjectStore(None, options.yunikorn_namespace)
    submitter = User(options.submitter, tuple(options.submitter_group)) if options.submitter else None
    try:
        proposal, before = (_from_cluster if options.source is None else _from_file)(options, settings, base, store)
        progress("Planning")
        after, change = lay_over(before, store, proposal)
        forecasts = forecast(proposal, after, settings.policy, submitter, bool(change.changed))
    except PlanError as error:
        raise UsageError(str(error)) from None

    judged = judge_change(change, before, after, proposal) if proposal.has_settings else None
    plan = Plan(forecasts, judged, before.unseen)
    progress("")
    write(output.as_json(plan) if options.format == "json" else output.as_text(plan, wants_colour(sys.stdout)))
    return int(not plan.is_clear)


def _read_files(options: Namespace, settings: Settings, default_namespace: str) -> Proposal:
    options.namespace = options.namespace or default_namespace
    # A workload that is no gang takes room too, so no file is skipped unread.
    return Proposal(common.read_files(options, settings, Context(), always_parse=True), options.namespace)


def _from_file(options: Namespace, settings: Settings, base: Context, store: ObjectStore) -> tuple[Proposal, Snapshot]:
    proposal = _read_files(options, settings, "default")
    return proposal, read_dump(options.source, store, base, progress)


def _from_cluster(
    options: Namespace, settings: Settings, base: Context, store: ObjectStore
) -> tuple[Proposal, Snapshot]:
    from webhook.cluster.api import Api  # loads the kubernetes client
    from webhook.cluster.listing import Lister
    from webhook.plan.reading import read_cluster

    api = Api(options.kubeconfig, options.context)
    proposal = _read_files(options, settings, api.namespace)
    return proposal, read_cluster(Lister(api, store, base, progress), store, proposal, options.namespace)
