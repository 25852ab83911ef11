"""Kubernetes' rules for names and labels."""

import re
from functools import lru_cache
from typing import Final

from webhook.core.base.shapes import Json, string

LONGEST_KEY: Final = 253 + 1 + 63

_LABEL_VALUE: Final = re.compile(r"(?![-_.])[-A-Za-z0-9_.]{0,63}+(?<![-_.])")
_SUBDOMAIN: Final = re.compile(r"(?!-)[-a-z0-9]++(?<!-)(?:\.(?!-)[-a-z0-9]++(?<!-))*+")


def is_label_value(text: str) -> bool:
    return _LABEL_VALUE.fullmatch(text) is not None


def is_subdomain(text: str) -> bool:
    return len(text) <= 253 and _SUBDOMAIN.fullmatch(text) is not None


def is_namespace(text: str) -> bool:
    return len(text) <= 63 and "." not in text and is_subdomain(text)


def is_qualified_name(text: str) -> bool:
    return len(text) <= LONGEST_KEY and _is_qualified_name(text)


@lru_cache(maxsize=1024)
def _is_qualified_name(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return bool(name) and is_label_value(name) and (not slash or is_subdomain(prefix))


def is_extended_resource(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name


def plural_of(kind: str) -> str:
    name = kind.lower()
    if name.endswith("y") and not name.endswith(("ay", "ey", "oy", "uy")):
        return name[:-1] + "ies"
    return name + ("es" if name.endswith("s") else "s")


def group_and_kind(obj: Json) -> tuple[str, str]:
    return string(obj.get("apiVersion")).rpartition("/")[0], string(obj.get("kind"))
