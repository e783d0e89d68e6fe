"""Reads a provider's usage export, and holds it against the metered payments in the books."""
