"""Ascend vNPU requests, as Volcano's deviceshare plugin reads them."""

from collections.abc import Iterator
from typing import NamedTuple

from webhook.core.base.shapes import Json, Path, mapping, mappings, string
from webhook.core.k8s import quantity
from webhook.core.k8s.resources import DEVICE_PREFIX
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.volcano import keys


class Chip(NamedTuple):
    """Memory in MB, as in the device plugin's default configuration."""

    templates: tuple[int, ...]
    allocatable: int
    capacity: int
    cores: int


CHIPS = {
    "910A": Chip((2184, 4369, 8738, 17476), 32768, 32768, 30),
    "910B2": Chip((8192, 16384, 32768), 65536, 65536, 24),
    "910B3": Chip((16384, 32768), 65536, 65536, 20),
    "910B4": Chip((8192, 16384), 32768, 32768, 20),
    "910B4-1": Chip((16384, 32768), 65536, 65536, 20),
    "910C": Chip((16384, 32768), 65536, 65536, 20),
    "310P": Chip((3072, 6144, 12288), 21527, 24576, 8),
}


class Field(NamedTuple):
    name: str
    text: str
    path: Path
    meant: int
    read: int  # what Volcano's cast to int32 makes of it


class DeviceRequest(NamedTuple):
    name: str
    chip: Chip
    devices: int
    memory: Field | None
    cores: Field | None
    soft_split: bool  # hami-core mode: no templates, and cores are a percentage

    @property
    def granted_memory(self) -> int | None:
        """MB per device after rounding; None where Volcano cannot make sense of the request."""
        asked = self.memory.read if self.memory else 0
        if not 0 <= asked <= self.chip.capacity:
            return None
        if asked and self.soft_split:
            return asked
        return next((size for size in self.chip.templates if 0 < asked <= size), self.chip.allocatable)


def device_requests(pod_set: PodSet) -> Iterator[DeviceRequest]:
    if pod_set.request is not None and DEVICE_PREFIX not in "".join(pod_set.request):
        return
    soft_split = pod_set.annotation(keys.VNPU_MODE) == "hami-core"
    for index, container in mappings(pod_set.spec.get("containers")):
        resources = mapping(container.get("resources"))
        path = (*pod_set.path, "spec", "containers", index, "resources")
        for model, chip in CHIPS.items():
            name = DEVICE_PREFIX + model
            count, memory, cores = (_field(resources, name + part, path) for part in ("", "-memory", "-core"))
            if count or memory:
                yield DeviceRequest(name, chip, count.read if count else 1, memory, cores, soft_split)


def _field(resources: Json, name: str, path: Path) -> Field | None:
    section = "limits" if name in mapping(resources.get("limits")) else "requests"
    text = string(mapping(resources.get(section)).get(name))
    nanos = quantity.parse_or_none(text)
    if nanos is None:
        return None
    whole = 0 if nanos % quantity.NANO else nanos // quantity.NANO
    return Field(name, text, (*path, section, name), quantity.whole_units(nanos), (whole + 2**31) % 2**32 - 2**31)
