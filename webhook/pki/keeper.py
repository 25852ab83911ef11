"""Carries out the rotation plan, one step at a time. Every replica runs one; conflicts keep them in step."""

from collections.abc import Callable, Sequence
from typing import Protocol

from webhook.pki import certificates, rotation
from webhook.pki.certificates import Identity
from webhook.pki.rotation import Bundle, RotationStep, State, StoredCertificates


class ConflictError(Exception):
    """Another replica wrote first."""


class Store(Protocol):
    """Each write raises ConflictError unless its object is as the last read found it."""

    def read(self) -> State: ...

    def write_secret(self, stored: StoredCertificates) -> None: ...

    def publish(self, bundle: Bundle) -> None: ...


class Keeper:
    def __init__(self, store: Store, hosts: Sequence[str], serve: Callable[[Identity], None]) -> None:
        self._store = store
        self._hosts = hosts
        self._serve = serve
        self.serving: Identity | None = None

    def step(self, now: float) -> RotationStep | None:
        """The step taken, or None at rest. Raises ConflictError."""
        state = self._store.read()
        identity = rotation.to_serve(state, now)
        if identity and identity != self.serving:
            self._serve(identity)
            self.serving = identity
        step, stored = rotation.plan(state, now), state.stored
        if stored is None or step is RotationStep.ISSUE:
            self._store.write_secret(rotation.renewed(state, certificates.issue(self._hosts, now), self.serving, now))
        elif step is RotationStep.PUBLISH:
            self._store.publish(stored.bundle)
        elif step is RotationStep.STAMP:
            self._store.write_secret(stored._replace(published_at=now))
        elif step is RotationStep.PRUNE:
            self._store.write_secret(stored._replace(bundle=stored.bundle[:1]))
        return step
