"""CSV and its relatives. Labels are spliced into the original text, so nothing else changes."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from ..header import HEAD_ROWS, Row, extent, find_header, known_names
from ..inputs import (
    MAX_LABELS,
    MAX_LINE_CHARS,
    MAX_ROWS,
    BadFile,
    File,
    cell_too_long,
    empty,
    too_many_rows,
)
from .table import AddedColumn, LabelColumn, Table, as_decimal
from .text import BOM, Text

_DELIMITERS = ",;\t|"
# A spreadsheet would run these. It leaves "-1" and a bare "+" alone.
_FORMULA = re.compile(r"(?![+-]?[0-9]+(?:\.[0-9]+)?$|[+-]+$)[=+@-]")
# Any delimiter is quoted: the program that opens the file may assume another one.
_NEEDS_QUOTES = re.compile(f'[{_DELIMITERS}"\r\n]')


def unescaped(label: str) -> str:
    """The label behind the apostrophe that keeps a spreadsheet from running it."""
    return label[1:] if label.startswith("'") and _FORMULA.match(label, 1) else label


class Delimited(Table):
    header_row: int

    def __init__(self, file: File, wanted: Collection[str]) -> None:
        self.name = file.name
        self._text = Text(file)
        self.warnings = self._text.warnings()
        heads = {delimiter: self._head(delimiter) for delimiter in _DELIMITERS}
        readable = [delimiter for delimiter, head in heads.items() if head]
        if not readable:
            for _ in self._records(","):  # Raises the reason, if there is one.
                pass
            raise empty(self.name)
        self._delimiter = max(readable, key=lambda delimiter: _fit(heads[delimiter], wanted))
        self.header_row, self.header = find_header(heads[self._delimiter], wanted)

    def rows(self) -> Iterator[Row]:
        width = len(self.header)
        for number, cells, _ in islice(self._records(self._delimiter), self.header_row, None):
            if len(cells) > width and extent(cells) > width:
                raise BadFile.at(
                    self.name,
                    f"it has {len(cells)} cells but the header, row {self.header_row}, has {width}."
                    f" Put double quotes around text that contains {self._delimiter!r}.",
                    number,
                )
            yield number, cells

    def filled(
        self, column: LabelColumn, labels: Mapping[int, str], added: Sequence[AddedColumn] = ()
    ) -> Iterator[bytes]:
        return self._text.pieces(raw for _, raw in self._rewritten(column, labels, added))

    def excerpt(self, column: LabelColumn, numbers: Collection[int]) -> bytes:
        return self._text.encode(
            raw
            for number, raw in self._rewritten(column, {}, ())
            if number <= self.header_row or number in numbers
        )

    def check_writable(self, column: LabelColumn, labels: Collection[str]) -> list[str]:
        for label in (column.name, *labels):
            try:
                self._text.encode([label])
            except UnicodeEncodeError:
                raise BadFile.at(
                    self.name,
                    f"its encoding, {self._text.encoding}, cannot hold {label!r}. "
                    "Save the file as CSV in UTF-8.",
                ) from None
        if any(map(_FORMULA.match, labels)):
            return [
                f"{self.name}: labels that start with =, +, - or @ are written after an "
                "apostrophe, so that a spreadsheet does not run them as formulas."
            ]
        return []

    def _head(self, delimiter: str) -> list[Row]:
        head: list[Row] = []
        # A delimiter that is not the file's may well trip over its quotes.
        with suppress(BadFile):
            rows = ((n, cells) for n, cells, _ in self._records(delimiter) if extent(cells))
            head.extend(islice(rows, HEAD_ROWS))
        return head

    def _records(self, delimiter: str) -> Iterator[tuple[int, list[str], str]]:
        """Each record's number, its cells, and the text that they were read from."""
        raw, number = "", 1

        def lines() -> Iterator[str]:
            nonlocal raw
            for line in self._text.lines():
                first = not raw
                raw += line
                if len(raw) > MAX_LINE_CHARS:
                    problem = f"it has more than {MAX_LINE_CHARS:,} characters. Shorten it."
                    raise BadFile.at(self.name, problem, number)
                yield line.removeprefix(BOM) if first else line

        try:
            for cells in csv.reader(
                lines(), delimiter=delimiter, skipinitialspace=True, strict=True
            ):
                yield number, cells, raw
                raw, number = "", number + 1
                if number > 3 * MAX_ROWS:  # Blank rows do not count, but they must end.
                    raise too_many_rows(self.name)
        except csv.Error as error:
            if "field limit" in str(error) and raw.count("\n") < 100:
                raise cell_too_long(self.name, number) from None
            raise BadFile.at(
                self.name,
                "a quote is not closed at the end of its cell. Put the whole cell in double "
                'quotes, and write each quote inside it twice ("").',
                number,
            ) from None

    def _rewritten(
        self, column: LabelColumn, labels: Mapping[int, str], added: Sequence[AddedColumn]
    ) -> Iterator[tuple[int, str]]:
        width, delimiter = len(self.header), self._delimiter
        if column.index == width:
            added, labels = [AddedColumn(column.name, labels), *added], {}
        names = "".join(delimiter + _as_cell(new.name) for new in added)
        lookups = [new.cells.get for new in added]
        as_cell = lru_cache(MAX_LABELS)(_as_cell)
        for number, cells, raw in self._records(delimiter):
            # The end of the row goes first, so that `cells` still tells where the label stands.
            if added and cells and number >= self.header_row:
                tail = ""
                for lookup in lookups:
                    tail += delimiter + as_cell(lookup(number))
                if cells == self.header:
                    tail = names
                if len(cells) == width:  # Nearly every row, so it is spared a call.
                    body = raw.rstrip("\r\n")
                    raw = f"{body}{tail}{raw.removeprefix(body)}"
                else:
                    raw = self._spliced(raw, cells, width, width + len(added), tail[1:])
                    cells += [""] * (width - len(cells))
            if number in labels:
                label = as_cell(labels[number])
                raw = self._spliced(raw, cells, column.index, column.index + 1, label)
            yield number, raw

    def _spliced(self, raw: str, cells: list[str], first: int, stop: int, text: str) -> str:
        """The record with this text in place of `cells[first:stop]`."""
        if first >= len(cells):
            body = raw.rstrip("\r\n")
            return body + self._delimiter * (first + 1 - len(cells)) + text + raw[len(body) :]
        start = end = 1 if raw[0] == BOM else 0
        for position, cell in enumerate(cells[:stop]):
            if position == first:
                start = end
            while (opening := raw[end : end + 1]) == " ":
                end += 1
            end += len(cell) + (cell.count('"') + 2 if opening == '"' else 0) + 1
        return raw[:start] + text + raw[end - 1 :]  # The last delimiter stays.


def _fit(head: list[Row], wanted: Collection[str]) -> tuple[int, bool, int]:
    """How much these rows look like a table: known names, several columns, even rows."""
    number, header = find_header(head, wanted)
    even = sum(1 for n, cells in head if n >= number and len(cells) == len(header))
    several = len(header) > 1 and (number == head[0][0] or 5 * even >= 4 * len(head))
    return known_names(header, wanted), several, even


def _as_cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else as_decimal(value)
    if _FORMULA.match(value):
        value = "'" + value
    if _NEEDS_QUOTES.search(value):
        return '"' + value.replace('"', '""') + '"'
    return value
