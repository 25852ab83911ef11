"""Gangs that YuniKorn reserves for with placeholders."""
