"""A RuntimeClass's overhead counts in an automatic gang only for the roles that run in that class."""

import pytest

from tests.support.automatic import Replica, job_set, outline, pod_of, replicated, template
from tests.support.objects import merged

ONE_CPU, WITH_OVERHEAD = {"cpu": "1"}, {"cpu": "1250m"}
ADMITTED = {"spec": {"runtimeClassName": "kata", "overhead": {"cpu": "250m"}}}


def sizes(owner, role):
    pod = Replica(owner).mutate(merged(pod_of(owner, role), ADMITTED))
    return {name: size for name, (_, size) in outline(pod).items()}


@pytest.mark.parametrize(
    ("other", "size"),
    [({"runtimeClassName": "kata"}, WITH_OVERHEAD), ({"runtimeClassName": "gvisor"}, ONE_CPU), ({}, ONE_CPU)],
)
def test_a_class_that_a_template_names_gives_its_overhead_only_to_roles_that_name_it_too(other, size):
    owner = job_set(
        replicated("own", template(ONE_CPU, runtimeClassName="kata")), replicated("other", template(ONE_CPU, **other))
    )
    assert sizes(owner, "own") == {"own": WITH_OVERHEAD, "other": size}


def test_a_class_that_was_injected_gives_its_overhead_to_every_role():
    owner = job_set(replicated("own", template(ONE_CPU)), replicated("other", template(ONE_CPU)))
    assert sizes(owner, "own") == {"own": WITH_OVERHEAD, "other": WITH_OVERHEAD}
