"""Grades delivered work on hidden rows and gives the verdict."""
