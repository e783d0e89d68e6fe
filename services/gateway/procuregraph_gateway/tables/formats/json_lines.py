"""JSON Lines. Labels are spliced into the original lines, so other values keep their spelling."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..cells import as_text, name_key
from ..header import Row
from ..inputs import MAX_COLUMNS, MAX_ROWS, BadFile, File, empty, too_many_rows
from .table import AddedColumn, LabelColumn, Table, as_decimal
from .text import BOM, Text

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[\s,:]*")
_LITERAL = re.compile(r"true|false|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


class JsonLines(Table):
    def __init__(self, file: File) -> None:
        self.name = file.name
        self._text = Text(file)
        self.warnings = self._text.warnings()
        self._encoder = json.JSONEncoder(ensure_ascii=not self._text.encoding.startswith("utf"))
        self.header = []
        self._index: dict[str, int] = {}  # Every spelling of a key, to its column.
        self._quoted: set[int] = set()  # Columns that hold strings.
        self._literal: set[int] = set()  # Columns that hold numbers or booleans.
        columns: dict[str, int] = {}
        for count, (number, record) in enumerate(self._records(), 1):
            if count > MAX_ROWS:
                raise too_many_rows(self.name)
            for key, value in record.items():
                if key not in self._index:
                    if len(self._index) == MAX_COLUMNS:
                        problem = f"there are more than {MAX_COLUMNS:,} keys. Remove unused ones."
                        raise BadFile.at(self.name, problem, number)
                    index = columns.setdefault(name_key(key), len(self.header))
                    # Two spellings in one object are two columns.
                    if index == len(self.header) or self.header[index] in record:
                        index = len(self.header)
                        self.header.append(key)
                    self._index[key] = index
                if as_text(value).strip():
                    kind = self._quoted if isinstance(value, str) else self._literal
                    kind.add(self._index[key])
        if not self.header:
            raise empty(self.name)

    def rows(self) -> Iterator[Row]:
        for number, record in self._records():
            cells = [""] * len(self.header)
            for key, value in record.items():
                cells[self._index[key]] = as_text(value)
            yield number, cells

    def filled(
        self, column: LabelColumn, labels: Mapping[int, str], added: Sequence[AddedColumn] = ()
    ) -> Iterator[bytes]:
        return self._text.pieces(self._rewritten(column, labels, added))

    def excerpt(self, column: LabelColumn, numbers: Collection[int]) -> bytes:
        return self._text.encode(
            self._spliced(line, column, "")
            for number, line in enumerate(self._text.lines(), 1)
            if number in numbers
        )

    def _records(self) -> Iterator[tuple[int, dict[str, object]]]:
        for number, line in enumerate(self._text.lines(), 1):
            if number > 3 * MAX_ROWS:  # Blank lines do not count, but they must end.
                raise too_many_rows(self.name)
            if line := line.removeprefix(BOM).strip():
                try:
                    record = _DECODER.decode(line)
                except (ValueError, RecursionError):
                    record = None
                if not isinstance(record, dict):
                    raise BadFile.at(
                        self.name,
                        'the line is not a JSON object. Write one, like {"text": "..."}, '
                        "on each line, with no array around them.",
                        number,
                    )
                yield number, record

    def _rewritten(
        self, column: LabelColumn, labels: Mapping[int, str], added: Sequence[AddedColumn]
    ) -> Iterator[str]:
        if column.index == len(self.header):
            added, labels = [AddedColumn(column.name, labels), *added], {}
        keyed = [(self._encoded(new.name), new.cells) for new in added]
        for number, line in enumerate(self._text.lines(), 1):
            if number in labels:
                line = self._spliced(line, column, labels[number])
            if keyed and "{" in line:
                members = [f"{key}: {self._encoded(cells.get(number))}" for key, cells in keyed]
                line = _appended(line, ", ".join(members))
            yield line

    def _spliced(self, line: str, column: LabelColumn, label: str) -> str:
        value = self._encoded(label)
        numeric = column.index in self._literal and column.index not in self._quoted
        if label and numeric and _LITERAL.fullmatch(label):
            value = label
        spans = [] if column.index == len(self.header) else list(_value_spans(line))
        # Of a repeated key, the last is the one that counts.
        for key, start, end in reversed(spans):
            if self._index[key] == column.index:
                return line[:start] + value + line[end:]
        return _appended(line, f"{self._encoded(column.name)}: {value}")

    def _encoded(self, value: str | float | None) -> str:
        if isinstance(value, str):
            return self._encoder.encode(value)
        return "null" if value is None else as_decimal(value)


def _appended(line: str, members: str) -> str:
    end = line.rindex("}")
    comma = "" if line[:end].rstrip().endswith("{") else ", "
    return f"{line[:end]}{comma}{members}{line[end:]}"


def _value_spans(line: str) -> Iterator[tuple[str, int, int]]:
    """Where each value of a valid object stands in its line."""

    def skip(position: int) -> int:
        gap = _PUNCTUATION.match(line, position)
        return gap.end() if gap else position

    position = skip(line.index("{") + 1)
    while line[position] != "}":
        key, position = _DECODER.raw_decode(line, position)
        start = skip(position)
        _, end = _DECODER.raw_decode(line, start)
        yield key, start, end
        position = skip(end)
