"""The model roles: their pinned prompts, the one caller that they share, and their evaluation.

A model reads and explains. Every answer is checked by code, and none is an amount or a verdict.
"""
