"""Where the programs that the local stack runs are on this machine."""

import os
import shutil
from pathlib import Path

import platformdirs

from procuregraph_cli.commands import Failed

HOMEBREW_PREFIXES = (Path("/opt/homebrew"), Path("/usr/local"), Path("/home/linuxbrew/.linuxbrew"))


class MissingProgram(Failed):
    """Installing the program would help."""


def tools_folder() -> Path:
    """Filled by `doctor --install`, and shared by all of this user's installs and homes."""
    return platformdirs.user_data_path("procuregraph-tools")


def find(name: str) -> Path:
    """The path of nats-server, anvil, postgres, or one of PostgreSQL's tools such as pg_dump."""
    if name == "nats-server":
        folders = [Path("/usr/sbin"), *(prefix / "bin" for prefix in HOMEBREW_PREFIXES)]
        return _search(name, folders)
    if name == "anvil":
        return _anvil()
    # The tools come from beside the server, because one of another version may refuse its data.
    server = _search("postgres", _postgres_folders()).resolve()
    if not server.with_name(name).exists():
        raise MissingProgram(f"{name} is not beside {server}. Run `procuregraph doctor --install`.")
    return server.with_name(name)


def setting(name: str) -> str:
    """The setting that says where a program is, in place of the search."""
    return "PROCUREGRAPH_" + name.upper().replace("-", "_")


def _search(name: str, folders: list[Path]) -> Path:
    if chosen := os.environ.get(setting(name)):
        if not (found := shutil.which(chosen)):
            raise Failed(f"{setting(name)} is {chosen}, which is not a program. Fix or unset it.")
    elif not (found := shutil.which(name, path=_search_path(folders))):
        raise MissingProgram(f"{name} is not installed. Run `procuregraph doctor --install`.")
    return Path(found).absolute()


def _search_path(folders: list[Path]) -> str:
    return os.pathsep.join([*os.get_exec_path(), *map(str, folders)])


def _postgres_folders() -> list[Path]:
    """Debian's and Homebrew's versioned folders, the newest first."""
    folders = list(Path("/usr/lib/postgresql").glob("[1-9][0-9]/bin"))
    for prefix in HOMEBREW_PREFIXES:
        folders += prefix.glob("opt/postgresql@[1-9][0-9]/bin")
    return sorted(folders, key=lambda folder: folder.parent.name[-2:], reverse=True)


def _anvil() -> Path:
    folders = [
        *tools_folder().glob("node_modules/@foundry-rs/anvil-*/bin"),
        Path.home() / ".foundry/bin",
        *(prefix / "bin" for prefix in HOMEBREW_PREFIXES),
    ]
    found = _search("anvil", folders)
    # npm puts a Node wrapper on PATH. Signals must reach anvil itself, or it cannot save its chain.
    package = found.resolve().parent
    if package.parent.name == "@foundry-rs":
        nested = package.glob("node_modules/@foundry-rs/anvil-*/bin/anvil")
        return next(nested, None) or next(package.parent.glob("anvil-*/bin/anvil"), found)
    return found
