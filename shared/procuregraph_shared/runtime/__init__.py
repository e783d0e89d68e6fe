"""An actor runtime on PostgreSQL and JetStream. It knows nothing about procurement.

A *run* is one walk through a topology, and the unit of ordering. A *step* handles one message of
a run: its handler reads what it needs and returns `Effects`, which the runtime commits in one
transaction together with the mark that the message is handled. JetStream only hurries messages
along; whatever it loses, repeats or invents, the stored messages decide what happens.
"""

from procuregraph_shared.runtime.database import Database
from procuregraph_shared.runtime.effects import (
    NOTHING,
    Effects,
    call,
    insert,
    procedure,
    record,
    send,
    sql,
    update,
)
from procuregraph_shared.runtime.group_read import GroupRead
from procuregraph_shared.runtime.step import Handler, Interrupted, Refusal, Step

__all__ = [
    "NOTHING",
    "Database",
    "Effects",
    "GroupRead",
    "Handler",
    "Interrupted",
    "Refusal",
    "Step",
    "call",
    "insert",
    "procedure",
    "record",
    "send",
    "sql",
    "update",
]
