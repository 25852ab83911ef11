"""The certificate Secret and the two webhook configurations, as the keeper's store."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

from webhook.cluster.api import Api, ApiError, collection
from webhook.core.base.shapes import Json
from webhook.pki import secret
from webhook.pki.certificates import read_bundle
from webhook.pki.keeper import ConflictError
from webhook.pki.rotation import Bundle, State, StoredCertificates

_CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


class ClusterStore:
    def __init__(self, api: Api, namespace: str, secret_name: str, configuration: str, hosts: Sequence[str]) -> None:
        self._api = api
        self._secret_name = secret_name
        self._secret_path = f"{collection('v1', 'Secret', namespace)}/{secret_name}"
        self._paths = [
            f"{collection('admissionregistration.k8s.io/v1', kind)}/{configuration}" for kind in _CONFIGURATIONS
        ]
        self._hosts = hosts
        self._secret: Json | None = None
        self._configurations: dict[str, Json] = {}

    def read(self) -> State:
        # The Secret comes last: a bundle from it is then at least as new as the versions that guard `publish`.
        self._configurations = {path: found for path in self._paths if (found := self._api.find(path))}
        self._secret = self._api.find(self._secret_path)
        data = {key: b64decode(value or "") for key, value in ((self._secret or {}).get("data") or {}).items()}
        published = tuple(
            read_bundle(b64decode(webhook["clientConfig"].get("caBundle", "")))
            for configuration in self._configurations.values()
            for webhook in configuration.get("webhooks", ())
        )
        return State(secret.decode(data, self._hosts), published)

    def write_secret(self, stored: StoredCertificates) -> None:
        current = self._secret or self._create_empty()
        data = {key: b64encode(value).decode() for key, value in secret.encode(stored).items()}
        self._write("PUT", self._secret_path, current | {"data": (current.get("data") or {}) | data})

    def _create_empty(self) -> Json:
        # Unlike POST, an apply carries the name in its path, so RBAC can limit creation to this one Secret.
        empty = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": self._secret_name}}
        created = self._write("PATCH", self._secret_path, empty, "application/apply-patch+yaml")
        if created.get("data"):
            raise ConflictError
        return created

    def publish(self, bundle: Bundle) -> None:
        encoded = b64encode(secret.encode_bundle(bundle)).decode()
        for path, configuration in self._configurations.items():
            # A strategic merge leaves the other fields to their owners; the version makes it conditional.
            webhooks = [
                {"name": each["name"], "clientConfig": {"caBundle": encoded}}
                for each in configuration.get("webhooks", ())
            ]
            patch = {
                "metadata": {"resourceVersion": configuration["metadata"]["resourceVersion"]},
                "webhooks": webhooks,
            }
            self._write("PATCH", path, patch, "application/strategic-merge-patch+json")

    def _write(self, method: str, path: str, body: Any, content_type: str = "application/json") -> Json:
        try:
            return self._api.call(method, path, body, {"fieldManager": "gangcheck"}, content_type)
        except ApiError as error:
            if error.status == 409:
                raise ConflictError from None
            raise
