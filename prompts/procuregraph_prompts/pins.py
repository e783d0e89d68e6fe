"""The shipped prompts, each held to the version and SHA-256 in pins.toml."""

import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from procuregraph_prompts.role import Role

FOLDER = Path(__file__).parent


class BrokenPin(Exception):
    pass


@dataclass(frozen=True)
class Prompt:
    version: str
    text: str

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


@cache
def pinned(folder: Path) -> dict[str, Prompt]:
    pins = tomllib.loads((folder / "pins.toml").read_text("utf-8"))
    prompts = {}
    for name in sorted({*pins, *(file.stem for file in (folder / "text").glob("*.md"))}):
        file = folder / "text" / f"{name}.md"
        if name not in pins or not file.exists():
            raise BrokenPin(f"The prompt {name} needs both {file} and an entry in pins.toml.")
        prompts[name] = Prompt(f"{name}@{pins[name]['version']}", file.read_text("utf-8"))
        if prompts[name].sha256 != pins[name]["sha256"]:
            raise BrokenPin(
                f"{file} is not the pinned {prompts[name].version}. Restore it, or raise its "
                f"version in pins.toml and pin {prompts[name].sha256}."
            )
    return prompts


def instructions(role: str) -> Prompt:
    return pinned(FOLDER)[role]


def frame(role: Role[Any, Any]) -> str:
    """What code adds to every role's instructions. Some servers never show a model its schema."""
    return (
        f"\n{pinned(FOLDER)['security'].text}\n# Output\n\n"
        "Answer with one JSON object that fits this schema, and nothing else.\n\n"
        f"{orjson.dumps(role.schema()).decode()}\n"
    )


def shipped(role: Role[Any, Any]) -> Prompt:
    own = instructions(role.name)
    return Prompt(own.version, own.text + frame(role))
