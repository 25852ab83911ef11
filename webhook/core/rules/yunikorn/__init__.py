"""The rules that hold for YuniKorn alone."""
