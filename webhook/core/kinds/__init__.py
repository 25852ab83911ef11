"""One file for each family of kinds. registry.py lists them."""
