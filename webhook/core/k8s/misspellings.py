"""What a misspelt name was meant to be. A name that only resembles another, as team-a does team-b, is left alone."""

import re
from functools import lru_cache

from webhook.core.base.text import closest

_NATIVE = ("cpu", "memory", "pods", "ephemeral-storage")
_NATIVE_PREFIXES = ("hugepages-", "attachable-volumes-")
_GPU = "nvidia.com/gpu"
_OTHER_WORDS = {"mem": "memory", "ram": "memory", "vcore": "cpu", "core": "cpu", "gpu": _GPU, "nvidia/gpu": _GPU}


@lru_cache(maxsize=256)
def resource_meant(name: str) -> str | None:
    """The resource that was most likely meant. That is the name itself where a pod could request it."""
    bare = name.removeprefix("requests.").removeprefix("limits.")  # as in a ResourceQuota
    if bare in _NATIVE or bare.startswith(_NATIVE_PREFIXES):
        return bare
    singular = bare.lower().removesuffix("s")
    if singular in _OTHER_WORDS:
        return _OTHER_WORDS[singular]
    vendor, slash, device = singular.rpartition("/")
    if not slash:
        return closest(bare, (*_NATIVE, _GPU), 0.65)
    # Vendors have real devices such as vgpu and gpumem, so only the same three letters count.
    if sorted(device) != sorted("gpu"):
        return bare
    return _GPU if closest(vendor, ("nvidia.com",), 0.74) else f"{vendor}/gpu"


def is_slip(written: str, known: str) -> bool:
    """Whether one slip of the hand turns the known name into the written one."""
    longer, shorter = sorted((_letters(written), _letters(known)), key=len, reverse=True)
    if longer == shorter:
        return True
    if len(shorter) < 2 or re.findall("[0-9]+", written) != re.findall("[0-9]+", known):
        return False
    at = next((index for index, char in enumerate(shorter) if longer[index] != char), len(shorter))
    # Sibling names differ in their first or last letter, or in a short word.
    is_inside = len(longer) > 4 and 0 < at < len(longer) - 1 and _long_words_differ(written, known)
    if longer[:at] + longer[at + 1 :] == shorter:
        return is_inside or (at > 2 and longer[at:] == "s") or longer[at - 1 : at] == longer[at]
    if len(longer) != len(shorter) or longer[at + 2 :] != shorter[at + 2 :]:
        return False
    is_swap = longer[at : at + 2] == shorter[at : at + 2][::-1] and _long_words_differ(written, known, 3)
    return is_swap or (is_inside and len(longer) > 5 and longer[at + 1] == shorter[at + 1])


def _letters(name: str) -> str:
    return re.sub("[-_. ]", "", name.lower())


def _long_words_differ(written: str, known: str, least: int = 4) -> bool:
    differing = set(re.split("[-_. ]", written.lower())) ^ set(re.split("[-_. ]", known.lower()))
    return all(len(word) >= least for word in differing)
