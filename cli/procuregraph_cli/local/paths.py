"""A way into a folder that does not go through its parents."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
