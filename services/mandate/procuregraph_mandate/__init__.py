"""Turns a buyer's sentence into a mandate: budget, quality target and deadline."""
