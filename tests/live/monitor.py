"""Holds what the monitor reports against what `why` says."""

from collections import Counter

from prometheus_client.parser import text_string_to_metric_families

from webhook.cluster.reports import COMPONENT, read_report


def counted(team):
    """The states and causes of the team's gangs, as the metrics have them."""
    families = text_string_to_metric_families(team.cluster.monitor().get("/metrics")[1])
    samples = [each for family in families if family.name == "gangcheck_gangs" for each in family.samples]
    found = Counter()
    for each in samples:
        if each.labels["namespace"] == team.name:
            found[each.labels["scheduler"], each.labels["state"], each.labels["cause"]] += int(each.value)
    return found


def reports(team):
    """Its Events in the team's namespace, in the order in which they were last written."""
    own = [each for each in team.events() if each.get("source", {}).get("component") == COMPONENT]
    return [read_report(each, team.name) for each in own]


def disagreement(team, gangs):
    """`gangs` are all those of the namespace, as `why` gives them. Empty where metrics and Events say the same."""
    said = Counter((each["scheduler"], each["state"], each["cause"] or "") for each in gangs)
    if (metrics := counted(team)) != said:
        return f"why has {dict(said)}, and the metrics have {dict(metrics)}"
    newest = Counter((each.state, each.cause) for each in {each.gang: each for each in reports(team)}.values())
    missing = Counter((each["state"], each["cause"]) for each in gangs if each["cause"]) - newest
    return f"why has {dict(missing)}, and the newest Events have {dict(newest)}" if missing else ""
