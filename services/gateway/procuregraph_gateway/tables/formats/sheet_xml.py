"""Writes text cells into a worksheet's XML.

Loading a workbook with openpyxl and saving it would drop charts, images and the results of
formulas, and stamp the time on it. Changing only the cells concerned keeps all of that.
"""

import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import escape

from openpyxl.utils import column_index_from_string, get_column_letter

_ROW = re.compile(rb"<((?:\w+:)?)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(rb"<((?:\w+:)?)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_ROW_NUMBER = re.compile(rb"""\br=["']([0-9]+)""")
_COLUMN_LETTERS = re.compile(rb"""\br=["']([A-Z]+)""")
_STYLE = re.compile(rb"""\ss=["'][0-9]+["']""")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")
_LAST_COLUMN = re.compile(rb"""(<(?:\w+:)?dimension ref=["'][A-Z]+[0-9]+:)([A-Z]+)""")
_LAST_VALUE = re.compile(rb"(?:v|is)></(?:\w+:)?c>(?:<[^<>]*/>)*</(?:\w+:)?row>")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_VALUE = re.compile(rb"<(?:\w+:)?[vt](?:\s[^>]*)?(?<!/)>\s*[^<\s]")


def count_rows_with_values(xml: bytes) -> int:
    """A quick lower bound, to refuse a sheet that is too long without parsing it."""
    return sum(1 for _ in _LAST_VALUE.finditer(xml))


def first_blank_formula(xml: bytes, column: int) -> int | None:
    """The first row where this column (from 1) holds a formula that shows nothing."""
    if _FORMULA.search(xml):
        for number, row in _rows(xml):
            for index, cell in _cells(row[3] or b""):
                if index == column and _FORMULA.search(cell[0]) and not _VALUE.search(cell[0]):
                    return number
    return None


def with_cells(xml: bytes, column: int, values: Mapping[int, str]) -> Iterator[bytes]:
    """The sheet in pieces, with a text cell in this column (from 1) of the given rows."""
    copied = 0
    if (last := _LAST_COLUMN.search(xml, 0, 4096)) and _index(last[2]) < column:
        yield xml[: last.end(1)] + get_column_letter(column).encode()
        copied = last.end()
    for number, row in _rows(xml):
        if number not in values:
            continue
        prefix, attributes, body = row.groups(b"")
        start = end = 0
        style = b""
        for index, cell in _cells(body):
            if index < column:
                start = end = cell.end()
            elif index == column:
                start, end = cell.span()
                style = b"".join(_STYLE.findall(cell[2]))
        reference = f"{get_column_letter(column)}{number}".encode()
        # An inline string is never evaluated, whatever it starts with.
        new = b'<%bc r="%b"%b t="inlineStr"><%bis><%bt>%b</%bt></%bis></%bc>' % (
            *(prefix, reference, style, prefix, prefix),
            *(escape(values[number]).encode("ascii", "xmlcharrefreplace"), prefix, prefix, prefix),
        )
        yield xml[copied : row.start()] + b"<%brow%b>%b</%brow>" % (
            *(prefix, _SPANS.sub(b"", attributes)),
            *(body[:start] + new + body[end:], prefix),
        )
        copied = row.end()
    yield xml[copied:]


def _rows(xml: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    number = 0
    for row in _ROW.finditer(xml):
        stated = _ROW_NUMBER.search(row[2])
        number = int(stated[1]) if stated else number + 1
        yield number, row


def _cells(row: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    index = 0
    for cell in _CELL.finditer(row):
        stated = _COLUMN_LETTERS.search(cell[2])
        index = _index(stated[1]) if stated else index + 1
        yield index, cell


def _index(letters: bytes) -> int:
    return column_index_from_string(letters.decode())
