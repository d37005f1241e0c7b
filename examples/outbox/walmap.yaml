version: 1
name: outbox

postgres:
  url: ${DATABASE_URL}
kafka:
  brokers: ${KAFKA_BROKERS}
registry:
  url: ${REGISTRY_URL}

http: ${WALMAP_HTTP:-127.0.0.1:9464}
