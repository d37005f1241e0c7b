version: 1
name: bank
postgres: {url: "${DATABASE_URL}"}
kafka: {brokers: "${KAFKA_BROKERS}"}
registry: {url: "${REGISTRY_URL}"}
topics:
  changes: {partitions: 4}
  documents: {partitions: 2}
  loaded: {partitions: 1}
state_dir: ${STATE_DIR}
http: false
