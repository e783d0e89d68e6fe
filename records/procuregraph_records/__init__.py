"""Checks exported ledgers with no server."""
