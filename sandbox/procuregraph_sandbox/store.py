"""What the sellers remember over a restart: who they are, and how they answered each payment."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from fastapi import Response

from procuregraph_sandbox.catalogue import Offer

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS offers (id TEXT PRIMARY KEY, offer TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS payments (
    key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, status INTEGER, headers TEXT, body BLOB
);
"""


@dataclass(frozen=True)
class SeenPayment:
    fingerprint: str
    reply: Response | None


class Store:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.executescript(SCHEMA)

    def add_offer(self, offer: Offer) -> None:
        """Keep an offer, unless one has its id already."""
        self._db.execute(
            "INSERT OR IGNORE INTO offers VALUES (?, ?)", (offer.id, offer.model_dump_json())
        )

    def offers(self) -> list[Offer]:
        rows = self._db.execute("SELECT offer FROM offers ORDER BY rowid")
        return [Offer.model_validate_json(offer) for (offer,) in rows]

    def add_payment(self, key: str, fingerprint: str) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO payments (key, fingerprint) VALUES (?, ?)", (key, fingerprint)
        )

    def keep_reply(self, key: str, reply: Response) -> None:
        self._db.execute(
            "UPDATE payments SET status = ?, headers = ?, body = ? WHERE key = ?",
            (reply.status_code, json.dumps(dict(reply.headers)), reply.body, key),
        )

    def payment(self, key: str) -> SeenPayment | None:
        row = self._db.execute(
            "SELECT fingerprint, status, headers, body FROM payments WHERE key = ?", (key,)
        ).fetchone()
        if row is None:
            return None
        fingerprint, status, headers, body = row
        reply = Response(body, status, json.loads(headers)) if status else None
        return SeenPayment(fingerprint, reply)
