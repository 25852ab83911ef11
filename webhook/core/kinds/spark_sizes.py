"""Spark's own arithmetic for the size and number of its pods. Memory is in MiB."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, string
from webhook.core.base.text import quote
from webhook.core.base.unrendered import UNKNOWN_VALUE, is_template
from webhook.core.k8s.resources import MEBIBYTE

_UNITS = {"b": 0, "k": 10, "m": 20, "g": 30, "t": 40, "p": 50}
_LEAST_OVERHEAD = "384m"

ROLES = ("driver", "executor")
MEMORY_FIELDS = ("memory", "memoryOverhead")
SIZE_SETTINGS = tuple(f"spark.{role}.{name}" for role in ROLES for name in MEMORY_FIELDS)

Release = tuple[int, int]
# The first release that reads each of these on Kubernetes. A node selector stands for all its labels.
_SINCE: dict[str, Release] = {
    "spark.kubernetes.driver.request.cores": (3, 0),
    "spark.kubernetes.executor.scheduler.name": (3, 0),
    "spark.memory.offHeap.size": (3, 1),
    "spark.kubernetes.scheduler.name": (3, 3),
    "spark.kubernetes.driver.scheduler.name": (3, 3),
    **{f"spark.kubernetes.{role}.node.selector.": (3, 3) for role in ROLES},
    **{f"spark.{role}.memoryOverheadFactor": (3, 3) for role in ROLES},
    **{f"spark.{role}.minMemoryOverhead": (4, 0) for role in ROLES},
}
_BINARY_UNITS_SINCE: Release = (4, 2)


class UnknownSizeError(ValueError):
    """A setting is a template, or something that Spark itself would refuse."""


def release_of(version: Any) -> Release | None:
    found = re.match(r"v?([0-9]{1,4})\.([0-9]{1,4})", string(version))
    return (int(found[1]), int(found[2])) if found else None


def as_read_by(release: Release | None, settings: Json) -> Json:
    """Without what that release does not know yet, and with its `1Gi` as the `1g` that every release takes."""
    if release is None:
        return settings
    return {
        key: re.sub(r"(?i)^([0-9]+[kmgtp])ib?$", r"\1", value)
        if release >= _BINARY_UNITS_SINCE and type(value) is str and key.endswith((*MEMORY_FIELDS, "Overhead", ".size"))
        else value
        for key, value in settings.items()
        if release >= _SINCE.get("".join(key.partition(".node.selector.")[:2]), release)
    }


def _mebibytes(value: Any, bare_unit: str = "m") -> int:
    found = re.fullmatch(r"([0-9]{1,18})(?:([kmgtp])b?|(b))?", string(value).strip().lower())
    if not found:
        raise UnknownSizeError
    return (int(found[1]) << _UNITS[found[2] or found[3] or bare_unit]) // MEBIBYTE


def misspelt_sizes(settings: Json, names: Iterable[str], path: Path) -> Iterator[Problem]:
    """The memory settings that are neither Spark sizes nor templates."""
    for name in names:
        text = string(settings.get(name))
        try:
            _mebibytes(text or 0)
        except UnknownSizeError:
            if is_template(text):
                continue
            found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([mgt])i?b?", text.lower())
            megabytes = int(float(found[1]) * 2 ** (_UNITS[found[2]] - 20)) if found else 0
            meant = f"{megabytes}m" if megabytes % 1024 else f"{megabytes // 1024}g"
            yield Problem(
                (*path, name),
                f"{name} {quote(text)} is not a Spark size, so the gang's size was not checked",
                f"Write {meant}" if megabytes else "Write a whole number with m or g",
                fix("set", (*path, name), meant) if megabytes else None,
            )


def _factor(value: Any) -> float:
    try:
        factor = float(string(value))
    except ValueError:
        raise UnknownSizeError from None
    if not (math.isfinite(factor) and 0 <= factor <= 1000):
        raise UnknownSizeError
    return factor


def is_true(value: Any) -> bool:
    return value is True or string(value).strip().lower() == "true"


def _memory_request(conf: Json, role: str, language: str) -> int:
    """Raises UnknownSizeError."""
    memory = _mebibytes(conf.get(f"spark.{role}.memory", "1g"))
    if f"spark.{role}.memoryOverhead" in conf:
        total = memory + _mebibytes(conf[f"spark.{role}.memoryOverhead"])
    else:
        shared = conf.get("spark.kubernetes.memoryOverheadFactor", 0.1 if language in ("Java", "Scala") else 0.4)
        factor = _factor(conf.get(f"spark.{role}.memoryOverheadFactor", shared))
        # Spark multiplies in floating point too, and truncates.
        total = memory + max(
            int(factor * memory), _mebibytes(conf.get(f"spark.{role}.minMemoryOverhead", _LEAST_OVERHEAD))
        )
    if role == "executor" and language == "Python":
        total += _mebibytes(conf.get("spark.executor.pyspark.memory", 0))
    if role == "executor" and is_true(conf.get("spark.memory.offHeap.enabled")):
        total += _mebibytes(conf.get("spark.memory.offHeap.size", 0), "b")
    return total


def requests(conf: Json, role: str, language: str) -> Json:
    try:
        memory = f"{_memory_request(conf, role, language)}Mi"
    except UnknownSizeError:
        memory = UNKNOWN_VALUE
    cpu = conf.get(f"spark.kubernetes.{role}.request.cores", conf.get(f"spark.{role}.cores", 1))
    return {"cpu": cpu, "memory": memory}


def device_requests(conf: Json, role: str) -> Json:
    prefix = f"spark.{role}.resource."
    names = [key[len(prefix) : -len(".amount")] for key in conf if key.startswith(prefix) and key.endswith(".amount")]
    return {
        f"{string(conf[f'{prefix}{name}.vendor'])}/{name}": conf[f"{prefix}{name}.amount"]
        for name in names
        if f"{prefix}{name}.vendor" in conf
    }


def executor_count(conf: Json, *, at_most: bool = False) -> int | None:
    """The executors at the start, or the most that dynamic allocation is said to reach."""
    if is_true(conf.get("spark.dynamicAllocation.enabled")):
        if at_most and "spark.dynamicAllocation.maxExecutors" not in conf:
            return None
        names = ["initialExecutors", "minExecutors", *(["maxExecutors"] if at_most else [])]
        values = [
            conf.get("spark.executor.instances", 0),
            *(conf.get(f"spark.dynamicAllocation.{n}", 0) for n in names),
        ]
    else:
        values = [conf.get("spark.executor.instances", 2)]
    texts = [string(value).strip() for value in values]
    return max(map(int, texts)) if all(re.fullmatch(r"-?[0-9]{1,10}", text) for text in texts) else None
