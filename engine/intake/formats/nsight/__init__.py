"""Nsight Systems exports and reports."""
