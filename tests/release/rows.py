"""Rows whose label is their first word, so that any honest vendor gets all of them right."""

import csv
import io
from hashlib import sha256

LABELS = ("billing", "delivery", "returns")
SENTENCE = "Label these tickets, at least 70% right, for under $5"


def tickets(name, known, work):
    """One CSV file: `known` rows with their label, then `work` without. No two names share one."""
    lines = ["text,label"]
    for row in range(known + work):
        label, own = LABELS[row % len(LABELS)], sha256(f"{name} {row}".encode()).hexdigest()
        lines.append(f"{label} {own[:8]} {own[8:16]},{label if row < known else ''}")
    return "\n".join(lines) + "\n"


def read(text):
    return list(csv.DictReader(io.StringIO(text)))


def filled_in(text):
    """The rows of a file from `tickets`, each with its right label."""
    return [row | {"label": row["text"].split()[0]} for row in read(text)]
