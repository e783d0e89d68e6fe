"""Verifies, replays and back-tests ledgers. It does no I/O, and needs no server."""
