"""Lists a kind in whichever version the cluster serves it."""

from collections.abc import Callable
from functools import partial

import msgspec

from webhook.cluster.api import Api, ApiError, Query, collection


class Served:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._versions = {"": ["v1"]} | {
            group["name"]: [each["groupVersion"] for each in (group["preferredVersion"], *group["versions"])]
            for group in api.call("GET", "/apis")["groups"]
        }

    def list(
        self,
        group: str,
        kind: str,
        namespace: str | None,
        take: Callable[[str, msgspec.Raw], None],
        query: Query | None = None,
    ) -> None:
        """Each item comes with its apiVersion. A group's preferred version need not serve each of its kinds."""
        for api_version in dict.fromkeys(self._versions.get(group, ())):
            try:
                self._api.list(collection(api_version, kind, namespace), partial(take, api_version), query)
                return
            except ApiError as error:
                if error.status != 404:
                    raise
