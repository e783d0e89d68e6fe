"""Thousands of small missions under random faults, and then a check that none did harm."""
