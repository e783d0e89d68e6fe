"""Calls providers and pays them, only ever against a reservation."""
