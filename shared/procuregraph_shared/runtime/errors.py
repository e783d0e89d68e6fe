"""How an error is named in logs, traces and parked messages."""

import traceback
from pathlib import Path

import asyncpg

from procuregraph_shared.runtime.step import Refusal


def describe(error: BaseException) -> str:
    """Name an error and where it arose, but not its text, which may quote rows or secrets."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "procuregraph_" in frame.filename] or frames
    places = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in reversed(ours[-3:]))
    code = getattr(error, "constraint_name", None)
    if isinstance(error, Refusal | asyncpg.SyntaxOrAccessError):  # These quote only our own names.
        code = error.args[0]
    return f"{type(error).__name__}{f' ({code})' if code else ''} at {places}"
