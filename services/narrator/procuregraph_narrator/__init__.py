"""Tells a finished mission's story from its ledger."""
