"""Reads JetStream with the calls that the `nats` program makes."""

from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy

from procuregraph_gateway.feed import HASH, SEQ, STREAM, subject_of
from tests.support.waiting import eventually


async def history(client, stream, subject):
    """As `nats sub SUBJECT --all --terminate-at-end`: a pull consumer with no acknowledgements."""
    jetstream = client.jetstream()
    config = ConsumerConfig(
        filter_subject=subject, deliver_policy=DeliverPolicy.ALL, ack_policy=AckPolicy.NONE
    )
    consumer = await jetstream.add_consumer(stream, config)
    pull = await jetstream.pull_subscribe_bind(consumer.name, stream)
    messages = []
    while len(messages) < consumer.num_pending:
        messages += await pull.fetch(consumer.num_pending - len(messages))
    await pull.unsubscribe()
    return messages


def as_events(messages):
    return [(int(m.headers[SEQ]), m.data.decode(), m.headers[HASH]) for m in messages]


async def fed(client, run_id):
    return as_events(await history(client, STREAM, subject_of(run_id)))


async def ledger(db, run_id):
    query = "SELECT seq, body, encode(hash, 'hex') FROM runtime.ledger WHERE run_id::text = $1"
    return sorted(map(tuple, await db.fetch(query, str(run_id))))


async def until_fed(db):
    behind = """
        SELECT bool_and(last_seq = coalesce(seq, 0))
        FROM runtime.runs LEFT JOIN gateway.feed_positions ON run_id = id
    """
    await eventually(lambda: db.fetchval(behind))
