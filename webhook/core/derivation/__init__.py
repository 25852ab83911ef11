"""The one derivation of task groups from pod templates, which serves admission, lint and suggest."""
