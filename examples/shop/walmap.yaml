version: 1
name: shop

postgres:
  url: ${DATABASE_URL}
kafka:
  brokers: ${KAFKA_BROKERS}
registry:
  url: ${REGISTRY_URL}

topics:
  shop.orders:
    partitions: 6
