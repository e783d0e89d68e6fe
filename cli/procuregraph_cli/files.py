"""Checks on the user's files that need no server, made before anything is spent."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from procuregraph.files import write_atomically
from procuregraph_cli.commands import BadInput, Failed

BYTES_MAX = 256 * 2**20

_SIGNATURES = {b"PK\x03\x04": ".xlsx", b"PAR1\x15": ".parquet", b'{"': ".jsonl"}
_SAME_FORMAT = {".ndjson": ".jsonl", ".json": ".jsonl"}
_DELIMITED = (".csv", ".tsv")
_FORMATS = (*_DELIMITED, *_SIGNATURES.values(), ".xls", ".xlsm", ".ods", ".gz", ".zip", ".pdf")


def check_input(path: Path) -> bytes:
    """Returns the file's first bytes."""
    if not path.is_file():
        raise BadInput(f"{path} is not an ordinary file. Save the rows in one, and pass that.")
    if path.stat().st_size > BYTES_MAX:
        raise BadInput(f"{path} is larger than 256 MB. Split it, or remove unused columns.")
    with path.open("rb") as file:
        if head := file.read(8):
            return head
    raise BadInput(f"{path} is empty. It needs a header row and rows of text below it.")


def check_output(out: Path, inputs: Iterable[Path | None] = ()) -> None:
    try:
        if out.exists():
            if not out.is_file():
                raise BadInput(f"--out {out} is not an ordinary file. Name one.")
            if any(each and out.samefile(each) for each in inputs):
                raise BadInput(f"--out {out} would overwrite an input. Name another file.")
            out.open("ab").close()
        tempfile.TemporaryFile(dir=out.resolve().parent).close()
    except OSError as error:
        raise BadInput(
            f"--out {out} cannot be written: {error.strerror}. Name a file in a folder that "
            "exists and that you can write to."
        ) from None


def check_format(out: Path, source: str, head: bytes) -> None:
    """The output has its source's format, so its name must not promise another."""
    signed = (suffix for signature, suffix in _SIGNATURES.items() if head.startswith(signature))
    actual, promised = next(signed, _format(Path(source))), _format(out)
    if promised and promised not in ((actual,) if actual else _DELIMITED):
        raise BadInput(
            f"--out {out} would not hold what its name says, because the output keeps the format "
            f"of {source}. Name it {out.with_suffix(actual or '.csv')}."
        )


def _format(path: Path) -> str | None:
    suffix = _SAME_FORMAT.get(path.suffix.lower(), path.suffix.lower())
    return suffix if suffix in _FORMATS else None


def save(out: Path, content: bytes, remedy: str = "") -> None:
    try:
        write_atomically(out, content)
    except OSError as error:
        raise Failed(f"{out} could not be written: {error.strerror}. {remedy}".strip()) from None
