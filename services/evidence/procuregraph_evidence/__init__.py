"""Auditions providers on known rows, selects one and proposes payments."""
