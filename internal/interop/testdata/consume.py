"""Prints the first COUNT committed events of a topic as JSON lines, read as any Confluent client reads them."""

import json
import sys

from confluent_kafka import Consumer, KafkaException
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext


def main(brokers: str, registry: str, topic: str, count: str) -> None:
    decode = AvroDeserializer(SchemaRegistryClient({"url": registry}))
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": "python", "auto.offset.reset": "earliest"})
    consumer.subscribe([topic])
    for message in consumer.consume(int(count), timeout=120):
        if message.error():
            raise KafkaException(message.error())
        value = decode(message.value(), SerializationContext(topic, MessageField.VALUE))
        print(json.dumps(value, default=str))
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
