"""gangcheck's own annotations that hold for every scheduler."""

from typing import Final

OWN_PREFIX: Final = "gangcheck.io/"
IGNORE: Final = "gangcheck.io/ignore"
