"""The values that take the rights on pods and Events away."""

import pytest

from tests.test_chart import pod_spec, webhooks, without_monitor


@pytest.mark.parametrize(
    ("settings", "watches_pods", "records_events"),
    [
        ([], True, True),
        (["watch.pods=null", "events=null"], True, True),
        (["watch.pods=false"], False, True),
        (["schedulers.yunikorn=false"], False, True),
        (["events.enabled=false"], True, False),
        (["watch.enabled=false", "certificates.source=cert-manager"], False, False),
        (["watch.enabled=false", "certificates.source=cert-manager", "events.enabled=true"], False, True),
    ],
)
def test_rights_arguments_and_side_effects_agree(settings, watches_pods, records_events):
    objects = without_monitor(*settings)
    rules = [rule for each in objects if each["kind"] == "ClusterRole" for rule in each["rules"]]
    defaulted = {resource for rule in rules for resource in rule["resources"]}
    arguments = pod_spec(objects)["containers"][0]["args"]
    assert (
        ("pods" in defaulted) == ("--watch=yunikorn" in arguments and "--no-pod-watch" not in arguments) == watches_pods
    )
    assert ("events" in defaulted) == records_events
    assert ("--events" if records_events else "--no-events") in arguments
    assert pod_spec(objects)["automountServiceAccountToken"] == bool(defaulted)
    validating = [hook for hook in webhooks(objects) if hook["clientConfig"]["service"]["path"] != "/mutate"]
    assert {hook["sideEffects"] for hook in validating} == {"NoneOnDryRun" if records_events else "None"}


@pytest.mark.parametrize(
    ("settings", "reads"),
    [
        ([], True),
        (["automaticGangs.volumes=null"], True),
        (["automaticGangs.volumes=false"], False),
        (["automaticGangs.enabled=false"], False),
    ],
)
def test_the_rights_on_storage_can_be_taken_away(settings, reads):
    rules = [rule for each in without_monitor(*settings) if each["kind"] == "ClusterRole" for rule in each["rules"]]
    storage = {"persistentvolumeclaims", "persistentvolumes", "storageclasses"}
    assert {name for rule in rules for name in rule["resources"]} & storage == (storage if reads else set())
