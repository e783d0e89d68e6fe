"""Keeps the books and decides which proposals may reserve money."""
