"""JSON documents in SQLite, so that cards, charges and orders outlive the process."""

import sqlite3
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)


def connect(folder: Path) -> sqlite3.Connection:
    folder.mkdir(parents=True, exist_ok=True)
    # The server's thread may not be the one that built it, but it is the only one that uses it.
    db = sqlite3.connect(folder / "cards.sqlite", isolation_level=None, check_same_thread=False)
    db.executescript("""
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = NORMAL;
        CREATE TABLE IF NOT EXISTS document (kind, id, owner, json, UNIQUE (kind, id));
        CREATE INDEX IF NOT EXISTS by_owner ON document (kind, owner);
    """)
    return db


class Table(Generic[M]):
    def __init__(self, db: sqlite3.Connection, kind: str, model: type[M]) -> None:
        self._db, self._kind, self._model = db, kind, model

    def get(self, key: str) -> M | None:
        return next(iter(self._select("AND id = ?", key)), None)

    def all(self, owner: str | None = None) -> list[M]:
        """List documents, oldest first."""
        return self._select("") if owner is None else self._select("AND owner = ?", owner)

    def put(self, key: str, document: M, owner: str = "") -> None:
        self._db.execute(
            "INSERT INTO document VALUES (?, ?, ?, ?) "
            "ON CONFLICT (kind, id) DO UPDATE SET json = excluded.json",
            (self._kind, key, owner, document.model_dump_json()),
        )

    def delete(self, key: str) -> None:
        self._db.execute("DELETE FROM document WHERE kind = ? AND id = ?", (self._kind, key))

    def _select(self, condition: str, *values: str) -> list[M]:
        rows = self._db.execute(
            f"SELECT json FROM document WHERE kind = ? {condition} ORDER BY rowid",
            (self._kind, *values),
        )
        return [self._model.model_validate_json(text) for (text,) in rows]


class Cell(Generic[M]):
    """One document that always exists, and is changed field by field."""

    def __init__(self, db: sqlite3.Connection, kind: str, initial: M) -> None:
        self._table = Table(db, kind, type(initial))
        self.value = self._table.get("") or initial
        self._table.put("", self.value)

    def set(self, **changes: object) -> M:
        self.value = self.value.model_validate(self.value.model_dump() | changes)
        self._table.put("", self.value)
        return self.value
