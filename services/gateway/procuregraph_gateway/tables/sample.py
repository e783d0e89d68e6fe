"""A sheet of rows for the user to label, when there is no answer key yet."""

import hashlib
import heapq

from procuregraph_shared.domain.work import fingerprint

from .inputs import BadFile, Columns, File
from .layout import lay_out_unlabelled


def sample_sheet(data: File, columns: Columns, count: int, seed: int) -> tuple[bytes, list[bytes]]:
    """Up to `count` distinct unlabelled rows with an empty label column, and their fingerprints.

    They are in file order. A larger count with the same seed keeps every row of the smaller one.
    """
    if count < 1:
        raise ValueError("a sample needs at least one row")
    layout = lay_out_unlabelled(data, columns)
    blank: dict[bytes, int] = {}
    labelled: set[bytes] = set()
    for number, text, label in layout.rows():
        lot = hashlib.sha256(f"{seed}:{text}".encode()).digest()
        if label.strip():
            labelled.add(lot)
        elif text:
            blank.setdefault(lot, number)
    drawn = heapq.nsmallest(count, (lot for lot in blank if lot not in labelled))
    if not drawn:
        raise BadFile.at(
            data.name,
            f"no row is left to sample: each has a {layout.label.name!r} or has no text. "
            "Name a new column with --label-column.",
        )
    layout.table.check_writable(layout.label, [])
    numbers = {blank[lot] for lot in drawn}
    fingerprints = [fingerprint(text) for number, text, _ in layout.rows() if number in numbers]
    return layout.table.excerpt(layout.label, numbers), fingerprints
