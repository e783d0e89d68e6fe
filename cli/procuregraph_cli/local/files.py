"""Private files and folders."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def open_private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def write_json(path: Path, value: object) -> None:
    write_private(path, json.dumps(value, indent=2))


def write_private(path: Path, text: str) -> None:
    """Replace a private file whole, so that neither a reader nor a crash sees half of it."""
    draft = path.with_suffix(".new")
    with open(draft, "w", encoding="utf-8", opener=open_private) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def shortcut(folder: Path) -> Iterator[tuple[int, Path]]:
    """A descriptor of `folder`, and a path that leads there for any process that holds it.

    On Linux the path is short, and needs no permission on the folders above. Elsewhere it is the
    ordinary path.
    """
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        path = Path(f"/proc/self/fd/{descriptor}")
        yield descriptor, path if path.exists() else folder.absolute()
    finally:
        os.close(descriptor)
