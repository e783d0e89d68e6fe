"""A text file, line by line, and the way back to its encoding."""

import codecs
import io
from collections.abc import Iterable, Iterator
from functools import partial

import charset_normalizer

from ..inputs import MAX_LINE_CHARS, BadFile, File
from ..spool import BLOCK_BYTES

BOM = "\ufeff"

# cp1250 and cp1254 are left out: they win ties with the far commoner cp1252, and turn £ into Ł.
_USUAL_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "big5", "cp949"),
]


class Text:
    def __init__(self, file: File) -> None:
        self._file = file
        # Valid UTF-8 is no accident, and a guess takes a file with few accents for a code page.
        self.encoding = "utf_8" if _is_utf_8(file) else _guess_encoding(file)

    def lines(self) -> Iterator[str]:
        """Lines with their endings. The first starts with the byte-order mark, if there is one."""
        stream = io.TextIOWrapper(self._file.open(), self.encoding, newline="")
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_CHARS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARS:
                raise BadFile.at(
                    self._file.name,
                    f"line {number} has more than {MAX_LINE_CHARS:,} characters. "
                    "Give each row a line of its own, and shorten the longest.",
                )
            yield line

    def warnings(self) -> list[str]:
        if self.encoding.startswith("utf"):
            return []
        return [
            f"{self._file.name}: its encoding was guessed to be {self.encoding}. "
            'If accents look wrong, save it as "CSV UTF-8", with a byte-order mark.'
        ]

    def pieces(self, texts: Iterable[str]) -> Iterator[bytes]:
        return (text.encode(self.encoding) for text in texts)

    def encode(self, texts: Iterable[str]) -> bytes:
        return b"".join(self.pieces(texts))


def _is_utf_8(file: File) -> bool:
    if b"\0" in file.open().read(BLOCK_BYTES):  # UTF-16 can be valid UTF-8 too.
        return False
    stream = io.TextIOWrapper(file.open(), "utf_8", newline="")
    try:
        while stream.read(BLOCK_BYTES):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _guess_encoding(file: File) -> str:
    content = bytes(file.content)
    match = charset_normalizer.from_bytes(
        content,
        steps=20,
        cp_isolation=_USUAL_ENCODINGS,
        preemptive_behaviour=False,  # A row may well quote "charset=...".
    ).best()
    if match is None:
        raise BadFile.at(file.name, "it is not text, xlsx or Parquet. Save it as CSV in UTF-8.")
    if match.encoding in ("utf_16", "utf_32"):
        # Naming the byte order keeps it, and its mark, when the file is written back.
        return match.encoding + ("_le" if content.startswith(codecs.BOM_LE) else "_be")
    return match.encoding
