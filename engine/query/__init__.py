"""Answering questions: binding names, stored results and shards."""
