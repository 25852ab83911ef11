"""Rotation as a pure function of state and time: publish both CAs, switch the leaf, then prune."""

from enum import Enum
from typing import NamedTuple

from webhook.pki.certificates import CLOCK_SKEW, DAY, LIFETIME, Certificate, Identity

RENEW_WITH_LEFT = LIFETIME // 3
SETTLE = 3  # seconds for every API server to pick up a new caBundle
PRUNE_AFTER = DAY  # so long that a replica which lost the API server for a while is still trusted

Bundle = tuple[Certificate, ...]


class StoredCertificates(NamedTuple):
    """The Secret's content."""

    identity: Identity
    bundle: Bundle  # the identity's CA first, then those that replicas may still be serving under
    published_at: float | None  # when the bundle was first seen on every webhook


class State(NamedTuple):
    stored: StoredCertificates | None  # None where the Secret is missing or corrupt
    published: tuple[Bundle, ...]  # each webhook's caBundle


class RotationStep(Enum):
    ISSUE = "issued a new CA and leaf"
    PUBLISH = "set caBundle"
    STAMP = "saw the new CA on every webhook"
    PRUNE = "dropped the old CAs"


def plan(state: State, now: float) -> RotationStep | None:
    stored = state.stored
    if stored is None or not stored.identity.leaf.not_before <= now < _expiry(stored.identity) - RENEW_WITH_LEFT:
        return RotationStep.ISSUE
    if any(bundle != stored.bundle for bundle in state.published):
        return RotationStep.PUBLISH
    if not state.published:
        return None  # the webhook configurations are yet to be applied
    if stored.published_at is None or stored.published_at > now + CLOCK_SKEW:
        return RotationStep.STAMP
    if len(stored.bundle) > 1 and now >= stored.published_at + PRUNE_AFTER:
        return RotationStep.PRUNE
    return None


def _expiry(identity: Identity) -> float:
    return min(identity.leaf.not_after, identity.authority.not_after)


def to_serve(state: State, now: float) -> Identity | None:
    """The identity to switch to; None means 'keep the present one'."""
    stored = state.stored
    if stored is None or stored.published_at is None or now < stored.published_at + SETTLE:
        return None
    identity = stored.identity
    is_trusted = bool(state.published) and all(identity.authority in bundle for bundle in state.published)
    return identity if is_trusted and identity.leaf.not_before <= now < _expiry(identity) else None


def renewed(state: State, fresh: Identity, serving: Identity | None, now: float) -> StoredCertificates:
    """The Secret for a fresh identity. It keeps every CA that a running replica may depend on."""
    known = [each for bundle in (state.stored.bundle if state.stored else (), *state.published) for each in bundle]
    known += [serving.authority] if serving else []
    return StoredCertificates(
        fresh, (fresh.authority, *dict.fromkeys(each for each in known if each.not_after > now)), None
    )
