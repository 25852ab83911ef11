"""A report of the monitor's, as the fields of an Event. Programs read its annotations, and people its message."""

from webhook.cluster.extracts import parse_time
from webhook.core.base.shapes import Json, dig, integer, mapping, string
from webhook.core.base.text import clip, printable
from webhook.core.k8s.names import group_and_kind
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.rules.registry import RULES
from webhook.diagnosis.causes.table import CAUSES
from webhook.diagnosis.snapshot.objects import Ref, Report

COMPONENT = "gangcheck-monitor"
REASONS = {"waiting": "GangWaiting", "lost": "GangLost", "failed": "GangFailed"}
# Together with the cause's name they stay near the 1,024 characters that Kubernetes means an Event's message to have.
FACT_CHARACTERS = 650
REMEDIATION_CHARACTERS = 300

_STATES = {reason: state for state, reason in REASONS.items()}
_KEYS = tuple(OWN_PREFIX + name for name in ("gang", "cause", "fact", "remediation", "pods-changed", "lasting"))


def is_report_key(key: str) -> bool:
    return key in _KEYS


def annotations_of(report: Report) -> dict[str, str]:
    lasting = "true" if report.is_lasting else "false"
    values = (report.gang, report.cause, report.fact, report.remediation, f"{report.changed:.0f}", lasting)
    return dict(zip(_KEYS, values, strict=True))


def read_report(event: Json, namespace: str) -> Report | None:
    """None where this release cannot read it, as with a cause that only a later one knows."""
    annotations = mapping(dig(event, "metadata", "annotations"))
    gang, cause, fact, remediation, changed, lasting = (string(annotations.get(key)) for key in _KEYS)
    state, time = _STATES.get(string(event.get("reason"))), parse_time(string(event.get("lastTimestamp")))
    is_time = changed.isascii() and changed.isdigit() and len(changed) < 12
    if not (state and time and is_time and (cause in CAUSES or cause in RULES)):
        return None
    about = mapping(event.get("involvedObject"))
    return Report(
        Ref(*group_and_kind(about), namespace, string(about.get("name"))),
        string(about.get("uid")),
        gang,
        state,
        cause,
        printable(clip(fact, FACT_CHARACTERS)),
        printable(clip(remediation, REMEDIATION_CHARACTERS)),
        int(changed),
        lasting == "true" and state == "lost",
        time,
        integer(event.get("count")) or 1,
    )
