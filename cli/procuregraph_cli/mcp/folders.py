"""The only places where the tools read and write."""

from collections.abc import Iterable
from pathlib import Path

from procuregraph_cli import files
from procuregraph_cli.commands import BadInput


class Folders:
    def __init__(self, roots: Iterable[Path]) -> None:
        self.roots = [root.resolve() for root in roots]

    def to_read(self, name: str) -> Path:
        path = self._inside(name)
        if not path.exists():
            raise BadInput(f"There is no file {path}. Check its name.")
        files.check_input(path)
        return path

    def to_write(self, name: str, overwrite: bool) -> Path:
        path = self._inside(name)
        if path.exists() and not (overwrite and path.is_file()):
            raise BadInput(f"{path} exists. Name a new file, or set overwrite to replace a file.")
        return path

    def _inside(self, name: str) -> Path:
        """Links are followed first, so one that leads out of the folders is refused."""
        try:
            path = (self.roots[0] / name).resolve()
        except (ValueError, RuntimeError):
            raise BadInput(f"{name!r} is not a usable path. Check it.") from None
        if not any(path.is_relative_to(root) for root in self.roots):
            allowed = ", ".join(map(str, self.roots))
            raise BadInput(f"{name} is outside the folders that the operator allows: {allowed}.")
        return path
