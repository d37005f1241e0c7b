"""Adds up the shop's orders by day in a SQLite file, and counts each once however often it is delivered."""

import os
import sqlite3
import sys

from confluent_kafka import Consumer, KafkaException, Message
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

TOPIC = "shop.orders"
TABLES = """
    CREATE TABLE IF NOT EXISTS handled_events (id BLOB PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS revenue (day TEXT PRIMARY KEY, cents INTEGER NOT NULL);
"""
ADD = """
    INSERT INTO revenue VALUES (?, ?) ON CONFLICT (day) DO UPDATE SET cents = cents + excluded.cents RETURNING cents
"""


def handle(db: sqlite3.Connection, decode: AvroDeserializer, message: Message) -> str:
    headers = dict(message.headers() or [])
    if headers.get("ce_type") != b"shop.orders.v1.OrderPlaced":
        return "another contract"
    order = decode(message.value(), SerializationContext(TOPIC, MessageField.VALUE))
    assert isinstance(order, dict)
    with db:  # one transaction for the id and the effect
        if not db.execute("INSERT OR IGNORE INTO handled_events VALUES (?)", [headers["ce_id"]]).rowcount:
            return f"order {order['order_id']}: seen before"
        [(cents,)] = db.execute(ADD, [order["placed_on"].isoformat(), int(order["total"] * 100)])
    return f"order {order['order_id']}: {order['placed_on']} is at {cents} cents"


def main(file: str) -> None:
    db = sqlite3.connect(file)
    db.executescript(TABLES)
    decode = AvroDeserializer(SchemaRegistryClient({"url": os.environ["REGISTRY_URL"]}))
    consumer = Consumer(
        {
            "bootstrap.servers": os.environ["KAFKA_BROKERS"],
            "group.id": os.environ.get("KAFKA_GROUP", "revenue-python"),
            "isolation.level": "read_committed",
            "auto.offset.reset": "earliest",
            "enable.auto.offset.store": False,
        }
    )
    consumer.subscribe([TOPIC])
    while True:
        if (message := consumer.poll(1)) is None:
            continue
        if message.error():
            raise KafkaException(message.error())
        print(handle(db, decode, message), flush=True)
        consumer.store_offsets(message)  # only now may the offset be committed


if __name__ == "__main__":
    main(*sys.argv[1:])
