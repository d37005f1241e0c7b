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

http: ${WALMAP_HTTP:-127.0.0.1:9464}
state_dir: ${WALMAP_STATE:-.walmap}
