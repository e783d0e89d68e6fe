import asyncio
import csv
import os
import re
import sys
from pathlib import Path

from procuregraph_sandbox import tickets
from tests.support.deployment import as_csv

README = Path(__file__).parents[2] / "README.md"


async def test_the_readmes_python_example_buys_labels(product, tmp_path):
    example = re.search(r"# From Python\n.*?```python\n(.*?)```", README.read_text(), re.DOTALL)
    assert example, 'README.md has no Python block under "From Python"'
    await product.add_vendor("acme", rail="metered")
    rows = tickets.generate(1260, seed=1)
    table = as_csv(["text", "label"], rows[:1200] + [(text, "") for text, _ in rows[1200:]])
    (tmp_path / "tickets.csv").write_bytes(table)
    key = await product.create_agent("script", "20")

    script = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", example[1]),
        cwd=tmp_path,
        env=os.environ | {"PROCUREGRAPH_URL": product.url, "PROCUREGRAPH_API_KEY": key},
    )

    assert await script.wait() == 0
    _, *labelled = csv.reader((tmp_path / "labelled.csv").read_text().splitlines(keepends=True))
    assert sum(tuple(row) == truth for row, truth in zip(labelled, rows, strict=True)) > 1250
