"""The certificate Secret's format. Users store it, so later releases must still read this one."""

from collections.abc import Mapping, Sequence

from webhook.pki.certificates import read_bundle, read_identity
from webhook.pki.rotation import Bundle, StoredCertificates


def encode_bundle(bundle: Bundle) -> bytes:
    return b"".join(certificate.pem for certificate in bundle)


def encode(stored: StoredCertificates) -> dict[str, bytes]:
    return {
        "tls.crt": stored.identity.leaf.pem,
        "tls.key": stored.identity.key,
        "ca.crt": encode_bundle(stored.bundle),
        "published-at": b"" if stored.published_at is None else b"%d" % -(-stored.published_at // 1),
    }


def decode(data: Mapping[str, bytes], hosts: Sequence[str]) -> StoredCertificates | None:
    bundle = read_bundle(data.get("ca.crt", b""))
    identity = read_identity(data.get("tls.crt", b""), data.get("tls.key", b""), bundle[0], hosts) if bundle else None
    stamp = data.get("published-at", b"")
    return identity and StoredCertificates(
        identity, bundle, int(stamp) if stamp.isdigit() and len(stamp) < 20 else None
    )
