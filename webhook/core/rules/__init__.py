"""One file for each rule, with its documentation and its fix. registry.py lists them."""
