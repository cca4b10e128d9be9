"""Linked execution traces, as JSON and as Chakra files."""
