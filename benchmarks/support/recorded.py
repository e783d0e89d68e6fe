"""Real models' recorded answers, from the folder that PROCUREGRAPH_RECORDED names."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

VARIABLE = "PROCUREGRAPH_RECORDED"


@dataclass(frozen=True)
class Recording:
    name: str
    texts: list[str]
    labels: list[str]
    answers: list[str]


def recording(data: str, model: str) -> Recording | None:
    """The rows that this model answered. None if the folder is not named."""
    if not (folder := os.environ.get(VARIABLE)):
        return None
    with Path(folder, f"{data}.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            (row["text"], row["label"], row[model]) for row in csv.DictReader(file) if row[model]
        ]
    return Recording(f"{data}, {model}", *map(list, zip(*rows, strict=True)))
