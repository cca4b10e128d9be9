"""Exports and views for BI tools and other SQL clients."""
