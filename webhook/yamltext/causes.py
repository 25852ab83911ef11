"""Why a text does not parse."""

import re

_COMMENTED_JSON = r"\s*+(?:[\[{][\s\S]*?[\s,])??/[/*]"  # editors' and tools' settings files may have comments


def is_commented_json(text: str) -> bool:
    return re.match(_COMMENTED_JSON, text) is not None


def unseen_cause(text: str, offset: int) -> str:
    """A hint to add to the parser's message, for a cause that is hard to see in an editor."""
    if text.startswith("\t", offset):
        return "; YAML is indented with spaces, and this is a tab"
    if text.startswith("```", offset):
        return "; remove the Markdown fence"
    if is_commented_json(text):
        return "; kubectl takes no comments in JSON"
    last_lines = "".join(text[max(offset - 400, 0) : offset + 1].split("\n")[-2:])
    return "; there is a no-break space on this line or the one above" if "\xa0" in last_lines else ""
