"""Values that a person or a tool fills in later. In a file they are unknown; at admission there are none."""

import re
from typing import Any, Final

# Of Go, Jinja, Terraform, ERB, make and the shell.
_TEMPLATES = (
    r"\{\{[^\n]{0,500}?\}\}|\{%[^\n]{0,500}?%\}|[$%]\{[^}\n]{0,500}\}|<%[^\n]{0,500}?%>"
    r"|\$\([^)\n]{0,500}\)|\$[A-Za-z_]\w*"
)
# For sed, or for the reader: <job name>, __JOB__, %JOB%, @JOB@, JOB_PLACEHOLDER.
_TOKENS = (
    r"<{1,2}[A-Za-z][\w .-]{0,60}>{1,2}|(?P<fence>__|%%?|@@?)[A-Z][A-Z0-9_]{1,60}(?P=fence)"
    r"|\b[A-Z0-9_]{0,60}(?:PLACEHOLDER|CHANGE_?ME|REPLACE_|YOUR_)[A-Z0-9_]{0,60}\b"
    # JOB_NAME could be a variable's name anywhere else than in a whole value, or a whole JSON string.
    r'|(?<![^"])[\w.-]{0,60}[A-Z]_(?:NAME|ID)\b[\w.-]{0,60}(?![^"])'
)
_PATTERN = f"{_TEMPLATES}|{_TOKENS}"
_SIGNS: Final = ("$", "{{", "%", "<", "@", "_", "PLACEHOLDER", "CHANGEME")  # every match holds one

_SHIELDED = {code: 0x10F000 + code for code in range(128)}
_UNSHIELDED = {shielded: code for code, shielded in _SHIELDED.items()}


# What a generated group holds where the manifest gives no readable value.
UNKNOWN_VALUE = "$_unknown"


class _Unread:
    """Stands for a value that is mistyped or a template. Nothing more is said about it."""

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return UNKNOWN_VALUE


UNREAD: Any = _Unread()


def is_template(text: str) -> bool:
    return any(sign in text for sign in _SIGNS) and re.search(_PATTERN, text) is not None


def mask(text: str) -> str:
    """Rewrite each template as `$___` of the same length, which YAML and JSON can both scan."""
    return re.sub(_PATTERN, lambda found: "$".ljust(len(found[0]), "_"), text)


def shield(text: str) -> str:
    """As `mask`, but `unshield` can undo it: each template's ASCII moves to a private-use plane."""
    return re.sub(_PATTERN, lambda found: found[0].translate(_SHIELDED), text)


def unshield(text: str) -> str:
    return text if text.isascii() else text.translate(_UNSHIELDED)
