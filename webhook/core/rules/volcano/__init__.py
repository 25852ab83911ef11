"""The rules that hold for Volcano alone."""
