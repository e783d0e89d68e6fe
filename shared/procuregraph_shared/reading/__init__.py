"""Reads of the views that services grant each other, and of ledgers."""
