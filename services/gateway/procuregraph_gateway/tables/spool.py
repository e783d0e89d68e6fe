"""Keeps a file, or its texts, on disk, so that memory does not grow with the length of its rows."""

import hashlib
import io
import os
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, BinaryIO

BLOCK_BYTES = 2**20


class Spool:
    """Bytes in a temporary file. It has no name, so even a killed process leaves nothing behind."""

    def __init__(self, pieces: Iterable[bytes] = ()) -> None:
        self._file = tempfile.TemporaryFile(buffering=BLOCK_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.writelines(pieces)

    def __len__(self) -> int:
        return self._file.tell()

    def __bytes__(self) -> bytes:
        return self.read(0, len(self))

    def write(self, piece: bytes) -> None:
        self._file.write(piece)

    def read(self, start: int, size: int) -> bytes:
        self._file.flush()
        return os.pread(self._file.fileno(), size, start)

    def blocks(self) -> Iterator[bytes]:
        return (self.read(start, BLOCK_BYTES) for start in range(0, len(self), BLOCK_BYTES))

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for block in self.blocks():
            digest.update(block)
        return digest.hexdigest()

    def open(self) -> BinaryIO:
        """Each reader has a position of its own."""
        return io.BufferedReader(_Reader(self), BLOCK_BYTES)


class _Reader(io.RawIOBase):
    def __init__(self, spool: Spool) -> None:
        self._spool, self._position = spool, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: len(self._spool)}
        self._position = max(0, origin[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        piece = self._spool.read(self._position, len(buffer))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


class Texts(Sequence[str]):
    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._spool, self._edges = Spool(), array("Q", [0])
        for text in texts:
            self.append(text)

    def append(self, text: str) -> None:
        encoded = text.encode()
        self._spool.write(encoded)
        self._edges.append(self._edges[-1] + len(encoded))

    def __len__(self) -> int:
        return len(self._edges) - 1

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        start, end = self._edges[at : at + 2]
        return self._spool.read(start, end - start).decode()

    def __iter__(self) -> Iterator[str]:
        reader = self._spool.open()
        return (reader.read(end - start).decode() for start, end in pairwise(self._edges))


class Numbering:
    """Appends each different text to `texts` once. It remembers only their digests."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._positions: dict[int, int] = {}

    def position_of(self, text: str) -> int:
        digest = int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())
        count = len(self._positions)
        position = self._positions.setdefault(digest, count)
        if position == count:
            self._texts.append(text)
        return position
