import tracemalloc

import pytest

from procuregraph_gateway.tables import Columns, File, Spool, fill, read_workload
from tests.support.tables import KNOWN, csv_file

KEY = csv_file([["text", "label"], *KNOWN], "key.csv")
MB = 2**20


def long_rows(count):
    return [f"ticket {number} is l{'a' * 10_000}te again" for number in range(count)]


def test_neither_a_file_nor_its_texts_are_held_in_memory():
    rows = long_rows(4000)
    data = File("data.csv", Spool(f"{row}\n".encode() for row in ["text", *rows]))
    tracemalloc.start()
    try:
        work = read_workload(data, KEY, Columns()).work
        result = fill(data, KEY, Columns(), dict.fromkeys(range(len(rows)), "NA"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(data.content) / 2
    assert list(work) == rows and work[1500] == rows[1500]
    lines = b"".join(result.content.blocks()).decode().splitlines()
    assert lines == ["text,label", *(f"{row},NA" for row in rows)]


@pytest.mark.parametrize("encoding", ["utf_8", "utf_16_le", "cp1252"])
def test_a_large_file_keeps_an_encoding_that_shows_only_in_its_last_row(encoding):
    rows = [*long_rows(450), "the café sent a crème brûlée" if "16" not in encoding else "the end"]
    data = File("data.csv", "\n".join(["text", *rows]).encode(encoding))
    assert len(data.content) > 4 * MB
    assert read_workload(data, KEY, Columns()).work[-1] == rows[-1]
