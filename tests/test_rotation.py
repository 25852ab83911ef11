"""Years of certificate rotation, with restarts, races and damage."""

import random

import pytest

from webhook.pki import certificates, rotation, secret
from webhook.pki.certificates import DAY, HOUR
from webhook.pki.keeper import ConflictError, Keeper
from webhook.pki.rotation import RotationStep, State, StoredCertificates

HOSTS = ["gangcheck.gangcheck.svc"]
START = 1_800_000_000


class Cluster:
    def __init__(self):
        self.data, self.secret_version = {}, 0
        self.bundles, self.versions = [(), ()], [0, 0]
        self.interrupt = lambda: None

    def set_secret(self, data):
        self.data, self.secret_version = data, self.secret_version + 1

    def set_bundle(self, index, bundle):
        self.bundles[index] = bundle
        self.versions[index] += 1


class Store:
    """As ClusterStore, with a chance for another replica to act between any two calls."""

    def __init__(self, cluster):
        self.cluster = cluster

    def read(self):
        published, self.versions = tuple(self.cluster.bundles), list(self.cluster.versions)
        self.cluster.interrupt()
        self.secret_version = self.cluster.secret_version
        return State(secret.decode(self.cluster.data, HOSTS), published)

    def write_secret(self, stored):
        self.cluster.interrupt()
        if self.secret_version != self.cluster.secret_version:
            raise ConflictError
        self.cluster.set_secret(secret.encode(stored))

    def publish(self, bundle):
        for index, version in enumerate(self.versions):
            self.cluster.interrupt()
            if version != self.cluster.versions[index]:
                raise ConflictError
            self.cluster.set_bundle(index, bundle)


class Simulation:
    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.now = START
        self.cluster = Cluster()
        self.cluster.interrupt = lambda: self.draw.random() < 0.3 and self.step()
        self.replicas = [self.replica(), self.replica()]
        self.busy, self.served, self.steps, self.conflicts = set(), set(), set(), 0

    def replica(self):
        return Keeper(Store(self.cluster), HOSTS, lambda identity: self.served.add(identity.leaf))

    def step(self):
        keeper = self.draw.choice(self.replicas)
        if keeper in self.busy:
            return
        self.busy.add(keeper)
        try:
            self.steps.add(keeper.step(self.now))
        except ConflictError:
            self.conflicts += 1
        self.busy.remove(keeper)
        for identity in filter(None, (each.serving for each in self.replicas)):
            assert all(identity.authority in bundle for bundle in self.cluster.bundles)
            assert identity.leaf.not_before <= self.now < identity.leaf.not_after - 30 * DAY

    def settle(self):
        """A few seconds of polling, in which a replica may restart or the Secret be damaged."""
        for _ in range(4):
            self.now += 2
            self.step()
            chance = self.draw.random()
            if chance < 0.02:
                self.replicas[self.draw.randrange(2)] = self.replica()
            elif chance < 0.023:
                self.cluster.set_secret(self.draw.choice([{}, self.cluster.data | {"tls.key": b"x"}]))
        # Time jumps only from rest: in life a replica polls every two seconds.
        quiet = 0
        while quiet < 2:
            self.now += rotation.SETTLE + 1
            try:
                quiet = 0 if any(keeper.step(self.now) for keeper in self.replicas) else quiet + 1
            except ConflictError:
                quiet = 0


@pytest.mark.parametrize("seed", range(3))
def test_the_served_leaf_is_trusted_at_every_step_for_years(seed):
    simulation = Simulation(seed)
    while simulation.now < START + 5 * 365 * DAY:
        simulation.settle()
        simulation.now += simulation.draw.choice([HOUR, DAY, 12 * DAY])
    assert simulation.steps == {*RotationStep, None}
    assert simulation.conflicts > 0
    assert len(simulation.served) >= 7


def test_an_undisturbed_rotation_goes_publish_switch_prune():
    cluster, served = Cluster(), []
    keeper = Keeper(Store(cluster), HOSTS, served.append)

    def steps(now):
        return list(iter(lambda: keeper.step(now), None))

    assert (steps(START), served) == ([RotationStep.ISSUE, RotationStep.PUBLISH, RotationStep.STAMP], [])
    assert (steps(START + 10), len(served)) == ([], 1)
    due = START + 250 * DAY
    assert (steps(due), len(served), len(cluster.bundles[0])) == (
        [RotationStep.ISSUE, RotationStep.PUBLISH, RotationStep.STAMP],
        1,
        2,
    )
    assert (steps(due + 10), len(served)) == ([], 2)
    assert steps(due + 2 * DAY) == [RotationStep.PRUNE, RotationStep.PUBLISH]
    assert cluster.bundles == [(served[1].authority,)] * 2


def test_the_secret_format():
    identity, other = certificates.issue(HOSTS, START), certificates.issue(HOSTS, START)
    data = {
        "tls.crt": identity.leaf.pem,
        "tls.key": identity.key,
        "ca.crt": identity.authority.pem + other.authority.pem,
        "published-at": b"17",
    }
    stored = StoredCertificates(identity, (identity.authority, other.authority), 17)
    assert (secret.decode(data, HOSTS), secret.encode(stored)) == (stored, data)
    assert secret.decode(data, ["another.svc"]) is None
    for damage in (
        {"tls.key": other.key},
        {"ca.crt": other.authority.pem},
        {"tls.crt": identity.leaf.pem[:99]},
        {"ca.crt": b""},
    ):
        assert secret.decode(data | damage, HOSTS) is None
    assert "KEY" not in repr(stored)
