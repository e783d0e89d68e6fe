"""The folder in which a market keeps its state."""

import fcntl
import json
import os
import secrets
from pathlib import Path
from typing import IO


class MarketError(Exception):
    """The market cannot run. The message is one line that names the cause and the remedy."""


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read and that nobody sees half-written."""
    draft = path.with_suffix(".draft")
    draft.touch(0o600)
    draft.write_text(text)
    draft.replace(path)


def try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def load_keys(folder: Path) -> dict[str, str]:
    """The private keys of the buyer and the facilitator, made on first use."""
    path = folder / "keys.json"
    if not path.exists():
        keys = {name: f"0x{secrets.token_hex(32)}" for name in ("buyer", "facilitator")}
        keys["buyer"] = os.environ.get("PROCUREGRAPH_SANDBOX_WALLET_KEY") or keys["buyer"]
        write_private(path, json.dumps(keys))
    return dict(json.loads(path.read_text()))
