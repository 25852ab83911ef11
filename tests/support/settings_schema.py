"""The JSON Schema of .gangcheck.yaml, for editors."""

import json

from webhook.core.policy import KEYS, LEVELS
from webhook.core.rules.registry import RULES

_PATH = {"type": "string", "minLength": 1}
_PROPERTIES = {
    "rules": {
        "description": "The severity of each rule whose default you change.",
        "type": ["object", "null"],
        "additionalProperties": False,
        "properties": {
            name: {"description": rule.summary, "enum": LEVELS, "default": rule.severity}
            for name, rule in RULES.items()
        },
    },
    "exclude": {
        "description": "Files and folders to leave out, as patterns of .gitignore, relative to this file.",
        "type": ["array", "null"],
        "items": {"type": "string", "pattern": r"^(?!!|\.\./|/*$)"},
    },
    "queues": {
        "description": "YuniKorn's queues.yaml, ConfigMap or Helm values, and files or folders of Volcano's Queues, "
        "relative to this file.",
        "type": ["string", "array", "null"],
        "items": _PATH,
    },
    "baseline": {
        "description": "The file that `gangcheck lint --write-baseline` wrote, relative to this file.",
        "type": ["string", "null"],
    },
}


def settings_schema():
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Made from webhook/core/rules by `make generated`.",
        "title": ".gangcheck.yaml",
        "type": ["object", "null"],
        "additionalProperties": False,
        "properties": {key: _PROPERTIES[key] for key in KEYS},
    }
    return json.dumps(schema, indent=2) + "\n"
