"""Cutting, scanning and mending large JSON arrays."""
