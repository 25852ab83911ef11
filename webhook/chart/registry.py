"""templates/_registry.tpl: the webhooks' rules and conditions, the rights to read, and the causes to alert on."""

from collections.abc import Iterable, Sequence
from functools import partial
from textwrap import indent

from webhook.chart import conditions
from webhook.chart.cel import when
from webhook.core.base.shapes import grouped
from webhook.core.derivation.ownership import OWNER_KINDS
from webhook.core.k8s.names import plural_of
from webhook.core.kinds.builtin import POD
from webhook.core.kinds.registry import KINDS
from webhook.core.model.context import STORAGE_KINDS
from webhook.core.model.kind import Kind
from webhook.core.schedulers.registry import CLUSTER_KINDS, SCHEDULERS
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.causes.table import NEEDS_ACTION
from webhook.diagnosis.snapshot.kinds import WATCHED_KINDS

_HEADER = "{{/* Made from the kinds and the schedulers in webhook/core by `make generated`. */}}\n"
_RULE = '\n- apiGroups: ["{}"]\n  resources: [{}]\n  verbs: [{verbs}]'.format
_POD_SETTINGS = "\n  mutator: ask\n  reinvocationPolicy: IfNeeded"
# YuniKorn creates placeholders one after another while the gang's timeout runs, so each waits for us as little as
# Kubernetes allows. The label spares other pods the cost of two more conditions.
_PLACEHOLDER_SETTINGS = (
    f"\n  mutator: placeholders.ask\n  reinvocationPolicy: Never\n  timeoutSeconds: 1\n  label: {keys.APP_ID}"
)


def _family_of(kind: Kind) -> str:
    return "podgroups" if kind.is_gang else "operators" if kind.is_custom else "workloads"


def _family(name: str, kinds: Sequence[Kind], expressions: conditions.Conditions, settings: str = "") -> str:
    text = f"\n{name}:{settings}\n  rules:"
    for group, listed in grouped((kind.group, kind) for kind in kinds).items():
        resources = "".join(when(kind.schedulers, f"{kind.plural}, ") for kind in listed)
        text += when((each for kind in listed for each in kind.schedulers), f'\n    "{group}": [{resources}]')
    text += "".join(f"\n  {key}: |-\n{indent(each, '    ')}" for key, each in expressions._asdict().items() if each)
    return when((each for kind in kinds for each in kind.schedulers), text)


def _families() -> str:
    families = grouped((_family_of(kind), kind) for kind in KINDS.values() if kind is not POD)
    return (
        _family("pods", [POD], conditions.for_pods(), _POD_SETTINGS)
        + when([YUNIKORN], _family("placeholders", [POD], conditions.for_placeholders(), _PLACEHOLDER_SETTINGS))
        + "".join(_family(name, kinds, conditions.for_workloads(kinds)) for name, kinds in families.items())
    )


def _watch_rights() -> str:
    rule = partial(_RULE, verbs="list, watch")
    text = ""
    for kind in CLUSTER_KINDS:
        watchers = [each for each in SCHEDULERS.values() if kind in each.watches]
        text += when(watchers, rule(kind.api_version.rpartition("/")[0], plural_of(kind.kind)))
    for each in SCHEDULERS.values():
        if each.config_maps:
            text += when([each], f"{rule('', 'configmaps')}\n  resourceNames: [{', '.join(each.config_maps)}]")
    return text


def _rule_for_each_group(kinds: Iterable[tuple[str, str]], verbs: str) -> str:
    plurals = grouped((group, plural_of(kind)) for group, kind in kinds)
    return "".join(_RULE(group, ", ".join(names), verbs=verbs) for group, names in plurals.items())


def _storage_rights() -> str:
    rule = partial(_RULE, verbs="get, list")
    return "".join(rule(kind.api_version.rpartition("/")[0], plural_of(kind.kind)) for kind in STORAGE_KINDS)


def template() -> str:
    watchers = "".join(when([each], f"{name} ") for name, each in SCHEDULERS.items() if each.watches)
    parts = {
        "families": _families(),
        "watchRights": _watch_rights(),
        "ownerRights": _rule_for_each_group(((kind.group, kind.name) for kind in OWNER_KINDS), "get"),
        "storageRights": _storage_rights(),
        "watchers": watchers,
        "monitor.watchRights": _rule_for_each_group(WATCHED_KINDS, "list, watch"),
        "monitor.configMaps": " ".join(name for each in SCHEDULERS.values() for name in each.config_maps),
        "monitor.causesThatNeedAction": "|".join(NEEDS_ACTION),
    }
    return _HEADER + "".join(
        f'\n{{{{ define "gangcheck.{name}" }}}}{{{{ $on := .Values.schedulers }}}}{text}\n{{{{- end }}}}\n'
        for name, text in parts.items()
    )
