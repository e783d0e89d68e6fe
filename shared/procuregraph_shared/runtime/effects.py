"""What a step wants to happen, as a value. Add effects together; they apply in that order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import wraps
from typing import Any, LiteralString, ParamSpec
from uuid import UUID

from procuregraph_shared.runtime.ledger import Fact
from procuregraph_shared.runtime.topology import Message

P = ParamSpec("P")

_SQL_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "bigint",
    str: "text",
    UUID: "uuid",
    datetime: "timestamptz",
}


@dataclass(frozen=True)
class Send:
    node: str
    message: Message
    after: timedelta


@dataclass(frozen=True)
class Write:
    """One SQL statement, run as the service's own role with `arguments` as the jsonb `$1`."""

    sql: str
    arguments: Any


@dataclass(frozen=True)
class Effects:
    facts: tuple[Fact, ...] = ()
    writes: tuple[Write, ...] = ()
    sends: tuple[Send, ...] = ()
    on_refusal: "Callable[[str], Effects] | None" = None

    def __add__(self, other: "Effects") -> "Effects":
        return Effects(
            self.facts + other.facts,
            self.writes + other.writes,
            self.sends + other.sends,
            other.on_refusal or self.on_refusal,
        )

    def if_refused(self, instead: "Callable[[str], Effects]") -> "Effects":
        """If a write calls `runtime.refuse(code)`, commit `instead(code)` and none of this."""
        return replace(self, on_refusal=instead)


NOTHING = Effects()


def record(*facts: Fact) -> Effects:
    return Effects(facts=facts)


def send(node: str, message: Message, *, after: timedelta = timedelta()) -> Effects:
    return Effects(sends=(Send(node, message, after),))


def sql(statement: LiteralString, **arguments: Any) -> Effects:
    return Effects(writes=(Write(statement, arguments),))


def insert(table: LiteralString, *rows: Mapping[str, Any]) -> Effects:
    if not rows:
        return NOTHING
    columns = ", ".join(rows[0])
    statement = (
        f"INSERT INTO {table} ({columns}) "
        f"SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, $1)"
    )
    return Effects(writes=(Write(statement, rows),))


def update(table: LiteralString, id: UUID, **values: Any) -> Effects:
    assignments = ", ".join(f"{column} = changed.{column}" for column in values)
    statement = (
        f"UPDATE {table} AS stored SET {assignments} "
        f"FROM jsonb_populate_record(NULL::{table}, $1) AS changed WHERE stored.id = changed.id"
    )
    return Effects(writes=(Write(statement, {"id": id, **values}),))


def call(function: LiteralString, **arguments: Any) -> Effects:
    named = ", ".join(f"{name} => {_argument(name, value)}" for name, value in arguments.items())
    return Effects(writes=(Write(f"SELECT {function}({named})", arguments),))


def procedure(schema: LiteralString) -> Callable[[Callable[P, None]], Callable[P, Effects]]:
    """Turns a signature into a call of the SQL function that has the same name and arguments."""

    def declare(signature: Callable[P, None]) -> Callable[P, Effects]:
        @wraps(signature)
        def calling(*_: P.args, **arguments: P.kwargs) -> Effects:
            return call(f"{schema}.{signature.__name__}", **arguments)

        return calling

    return declare


def _argument(name: str, value: object) -> str:
    if value is None:
        return "NULL"
    for python_type, sql_type in _SQL_TYPES.items():
        if isinstance(value, python_type):
            return f"($1->>'{name}')::{sql_type}"
    return f"$1->'{name}'"
