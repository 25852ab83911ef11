"""One object for each scheduler. registry.py lists them."""
